"""--animation, --animation-speed, --bounds and --info."""

import json

import numpy
import pytest

from harness import needs, run, wait_until
from model_files import Gltf

pytestmark = needs("gltf")

STILL = ["--spin", "0,0,0", "--angles", "0,0,0", "--shading", "unlit", "--antialias", "1", "--projection", "ortho",
         "--distance", "3.2"]
SIZE = "96x96"


def write_slider(directory):
    """A triangle one unit wide. "Right" slides it 8 units in 2 seconds, and "Up" likewise."""
    gltf = Gltf()
    mesh = gltf.mesh(numpy.array([[0, 0, 0], [1, 0, 0], [0, 1, 0]], "f4"), None)
    gltf.add("nodes", name="Slider \"1\"", mesh=mesh)
    times = gltf.accessor(numpy.array([0, 2], "f4"))
    for name, end in [("Right", [8, 0, 0]), ("Up", [0, 8, 0])]:
        sampler = {"input": times, "output": gltf.accessor(numpy.array([[0, 0, 0], end], "f4"))}
        gltf.add("animations", name=name, samplers=[sampler],
                 channels=[{"sampler": 0, "target": {"node": 0, "path": "translation"}}])
    path = directory / "slider.glb"
    path.write_bytes(gltf.encode())
    return path


def get_corner(image):
    """The triangle's right angle, in pixels from the image's center, with y upward."""
    rows, columns = image.any(axis=2).nonzero()
    return numpy.array([columns.min() - 48, 47 - rows.max()])


@pytest.mark.parametrize("options, expected", [
    ("--frames 1", (0, 0)),
    ("--frames 6", (2, 0)),
    ("--frames 26", (2, 0)),
    ("--frames 6 --animation Up", (0, 2)),
    ("--frames 6 --animation 1 --animation-speed 3", (0, 6)),
    ("--frames 6 --animation-speed -1", (6, 0)),
    ("--frames 6 --animation none", (0, 0)),
    ("--frames 2 --fps 0.00000005 --animation-speed 1.00000004", (3.2, 0)),
])
def test_frame_n_shows_time_n_over_fps(tmp_path, render, options, expected):
    image = render(write_slider(tmp_path), *STILL, "--bounds", "0,0,0,10", "--fps", "10", *options.split(), size=SIZE)
    pixels_per_unit = 48 / numpy.tan(numpy.radians(20)) / 3.2 / 10
    assert abs(get_corner(image) - numpy.array(expected) * pixels_per_unit).max() <= 1


def test_the_fit_covers_the_clip_and_stays_constant(tmp_path, render):
    first, last = (render(write_slider(tmp_path), *STILL, "--fps", "1.001", "--frames", frames, size=SIZE)
                   for frames in (1, 3))
    assert get_corner(first)[0] == -41 and get_corner(last)[0] == 32
    assert abs(int(first.any(axis=2).sum()) - int(last.any(axis=2).sum())) < 10


def test_info_describes_the_model(tmp_path):
    path = write_slider(tmp_path)
    slider, cube = map(json.loads, run("--info", "--animation", "auto", path, "cube").stdout.splitlines())
    assert slider["size"] == pytest.approx([9, 1, 0], abs=1e-6)
    assert slider["center"] == pytest.approx([4.5, 0.5, 0], abs=1e-6)
    assert (slider["model"], slider["triangles"], slider["variants"]) == (str(path), 1, [])
    assert slider["nodes"] == [{"name": 'Slider "1"', "parent": None}]
    assert slider["clips"] == [{"name": "Right", "duration": 2, "playing": True},
                               {"name": "Up", "duration": 2, "playing": False}]
    assert (cube["min"], cube["triangles"], cube["clips"]) == (pytest.approx([-1, -1, -1], abs=1e-6), 12, [])
    assert "missing.stl" in run("--info", "missing.stl", "cube", status=1).stderr


def test_invalid_values_name_their_cause(tmp_path):
    result = run("--output", "memory", "--animation", "Left", write_slider(tmp_path), status=1)
    assert 'no animation "Left"; the model has "Right", "Up"' in result.stderr
    assert "R above 0" in run("--bounds", "0,0,0,0", status=2).stderr


def test_an_animation_draws_frames_without_a_spin_until_it_is_paused(tmp_path, start):
    running = start(write_slider(tmp_path), *STILL)
    first = running.status()["frames"]
    wait_until(lambda: running.status()["frames"] > first + 3)
    running.request("pause")
    running.request("set", "text=paused")
    paused = running.status()["frames"]
    running.request("set", "text=still paused")
    assert running.status()["frames"] == paused + 1
