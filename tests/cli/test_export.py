"""--save: alpha, sequences, pipes, thumbnails and the freedesktop thumbnailer."""

import configparser
import shlex
import subprocess

import numpy as np
import pytest
from PIL import Image

import harness
from harness import read_image, write_fan

SMALL = ("--size", "96x64", "--distance", 3.2)


@harness.needs("png")
def test_a_transparent_png_composites_like_a_rendered_background(render, tmp_path):
    options = ("--antialias", 4, "--shading", "flat", "--text", "Hi")
    harness.run(*SMALL, "--output", "memory", "--background", "transparent", "--save", tmp_path / "a.png", *options)
    with Image.open(tmp_path / "a.png") as image:
        pixels = np.asarray(image).astype(float)
    alpha = pixels[..., 3:] / 255
    assert alpha[0, 0] == 0 and alpha[32, 48] == 1 and len(np.unique(alpha[:40])) == 5
    assert abs(pixels[..., :3] * alpha - render(*options, size="96x64")).max() <= 2
    on_white = render(*options, "--background", "white", size="96x64")
    assert abs(pixels[..., :3] * alpha + 255 * (1 - alpha) - on_white)[:35].max() <= 3


def test_a_numbered_name_saves_every_frame(render, tmp_path):
    directory = tmp_path / "100%done"
    directory.mkdir()
    harness.run(*SMALL, "--output", "memory", "--frames", 3, "--fps", 2, "--save", directory / "5%-%04d.ppm")
    assert sorted(path.name for path in directory.iterdir()) == [f"5%-000{index}.ppm" for index in range(3)]
    assert (read_image(directory / "5%-0002.ppm") == render("--frames", 3, "--fps", 2, size="96x64")).all()


def test_a_dash_streams_a_seamless_turntable(render):
    command = harness.command(*SMALL, "--frames", 5, "--fps", 1, "--spin", "0,90,0", "--save", "-")
    stream = subprocess.run(command, capture_output=True, check=True, timeout=harness.TIMEOUT_SECONDS).stdout
    header = b"P6\n96 64\n255\n"
    frames = np.frombuffer(stream, np.uint8).reshape(5, -1)
    assert (frames[:, :len(header)] == list(header)).all()
    assert (frames[0] == frames[4]).all() and (frames[0] != frames[1]).any()
    assert (frames[0, len(header):] == render(size="96x64").ravel()).all()


def test_a_closed_pipe_ends_the_stream_quietly():
    with subprocess.Popen(harness.command(*SMALL, "--frames", 10 ** 9, "--save", "-"), stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE) as process:
        process.stdout.read(100)
        process.stdout.close()
        assert process.wait(harness.TIMEOUT_SECONDS) == 0 and process.stderr.read() == b""


@pytest.mark.parametrize("option", [("--stats",), ("--output", "terminal")])
def test_nothing_else_may_share_the_stream(option):
    assert option[0] in harness.run("--save", "-", *option, status=2).stderr


def test_a_failed_frame_ends_the_sequence(tmp_path):
    result = harness.run(*SMALL, "--output", "memory", "--frames", 9, "--save", tmp_path / "no/%d.ppm", status=1)
    assert result.stderr.count("\n") == 1 and "no/0.ppm" in result.stderr


def test_each_model_gets_a_thumbnail_despite_a_bad_one(render, tmp_path):
    models, output = tmp_path / "models", tmp_path / "output"
    models.mkdir()
    output.mkdir()
    write_fan(models / "a.obj", 3)
    (models / "b.obj").write_text("f 1 2 3\n")
    write_fan(models / "c %s.obj", 9)
    (models / "c %s.conf").write_text("background = navy,teal\n")
    result = harness.run(models, "--size", 64, "--save", output / "%s.ppm", status=1)
    assert "b.obj" in result.stderr and "1 of 3 models failed" in result.stderr
    assert sorted(path.name for path in output.iterdir()) == ["a.obj.ppm", "c %s.obj.ppm"]
    for name, background in ("a.obj", "black"), ("c %s.obj", "navy,teal"):
        expected = render(models / name, "--distance", "auto", "--spin", "0,0,0", "--background", background, size="64")
        assert (read_image(output / f"{name}.ppm") == expected).all()


def test_a_thumbnail_does_not_overwrite_another_of_the_same_run(tmp_path):
    assert "already holds" in harness.run("cube", "cube", *SMALL, "--save", tmp_path / "%s.ppm", status=1).stderr


@harness.needs("png")
def test_the_thumbnailer_entry_runs(tmp_path):
    entry = configparser.ConfigParser(interpolation=None)
    entry.read(harness.ROOT / "packaging/barecube.thumbnailer.in")
    fields = {"%s": 128, "%i": write_fan(tmp_path / "a model.obj", 5), "%o": tmp_path / "thumbnail.png"}
    harness.run(*(fields.get(word, word) for word in shlex.split(entry["Thumbnailer Entry"]["Exec"])[1:]))
    with Image.open(tmp_path / "thumbnail.png") as image:
        left, top, right, bottom = image.getchannel("A").getbbox()
        assert image.size == (128, 128) and 116 <= max(right - left, bottom - top) <= 120
