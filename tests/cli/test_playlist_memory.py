"""A playlist under a --max-memory that holds one model but not two."""

import re
from pathlib import Path

import numpy
import pytest
from PIL import Image

from harness import is_sanitized, needs, read_image, wait_until

pytestmark = [needs("png"), pytest.mark.skipif(is_sanitized(), reason="sanitizers multiply the resident size")]

TEXTURE_SIZE = 3072
TEXTURE_MIB = TEXTURE_SIZE**2 * 4 * 4 // 3 >> 20  # with its mip levels
# Close enough to resolve single texels, so that a dropped mip level shows.
OPTIONS = ("--spin", "0,0,0", "--angles", "0,0,0", "--fov", 0.5, "--distance", 3, "--shading", "unlit",
           "--interval", 9999, "--fps", 5, "--threads", 1)


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    directory = tmp_path_factory.mktemp("textured")
    for index, name in enumerate("ab"):
        stripes = numpy.tile(numpy.array([[0, 255]], numpy.uint8), (TEXTURE_SIZE, TEXTURE_SIZE // 2))
        Image.fromarray(stripes.T if index else stripes).save(directory / f"{name}.png", compress_level=1)
        (directory / f"{name}.mtl").write_text(f"newmtl m\nKd 1 1 1\nmap_Kd {name}.png\n")
        (directory / f"{name}.obj").write_text(f"mtllib {name}.mtl\nusemtl m\nv -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\n"
                                               "vt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nf 1/1 2/2 3/3 4/4\n")
    return [directory / "a.obj", directory / "b.obj"]


def get_peak_mib(running):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{running.process.pid}/status").read_text())[1]) / 1024


@pytest.fixture
def budget_mib(start):
    return int(get_peak_mib(start(*OPTIONS)) + 1.7 * TEXTURE_MIB)


@pytest.fixture
def oversized(tmp_path):
    path = tmp_path / "oversized.stl"
    triangle_count = 2_000_000
    with path.open("wb") as file:
        file.write(bytes(80) + triangle_count.to_bytes(4, "little"))
        file.truncate(84 + 50 * triangle_count)
    return path


def take_screenshot(running):
    path = running.log.with_name("shot.ppm")
    running.ctl("screenshot", path)
    return read_image(path)


def test_each_model_gets_the_whole_budget(start, render, models, budget_mib):
    expected = [render(*OPTIONS, model) for model in models]
    assert expected[0].std() > 50
    running = start(*OPTIONS, "--max-memory", f"{budget_mib}M", *models)
    for verb, index in ("next", 1), ("reload", 1), ("previous", 0):
        frame_count = running.status()["frames"]
        running.request(verb)
        assert numpy.array_equal(take_screenshot(running), expected[index])
        assert running.status()["frames"] == frame_count + 1
    assert get_peak_mib(running) <= budget_mib and running.read_log() == ""


def test_the_last_frame_stays_up_while_the_model_is_freed(start, models, budget_mib, oversized, endless_models):
    running = start(*OPTIONS, "--max-memory", f"{budget_mib}M", models[0])
    before = take_screenshot(running)
    with running.send("set", "model", oversized, *endless_models):
        wait_until(lambda: running.status()["triangles"] == 0)
        with running.send("set", "text", "Not drawn yet"):
            assert numpy.array_equal(take_screenshot(running), before)


def test_a_model_that_cannot_fit_is_named_and_the_old_one_returns(start, models, budget_mib, oversized):
    running = start(*OPTIONS, "--max-memory", f"{budget_mib}M", models[0])
    before = take_screenshot(running)
    message = running.ctl("set", "model", oversized, status=1).stderr
    assert "oversized.stl" in message and len(re.findall(r"[\d.]+ MiB", message)) >= 2
    wait_until(lambda: running.status()["triangles"] == 2)
    assert numpy.array_equal(take_screenshot(running), before)
    running.request("set", "model", oversized, models[1])
    assert running.status()["model"] == str(models[1]) and "oversized.stl" in running.read_log()
