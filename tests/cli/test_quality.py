"""--quality auto in the running command. tests/unit/test_quality.c tests the controller."""

import numpy

from harness import read_image, stats, wait_until

# No machine meets this rate, and the model fills the frame, so a lower resolution saves time.
OVERLOADED = ("--fps", 1000000, "--size", "320x240", "--distance", 2, "--text", "Sharp", "--threads", 1, "rgb-cube")


def wait_until_reduced(running):
    wait_until(lambda: running.status()["quality_level"] > 0)


def test_a_model_that_stops_is_drawn_at_full_quality(start, render, tmp_path):
    running = start(*OVERLOADED)
    wait_until_reduced(running)
    running.request("pause")
    assert running.status()["quality"] == "full"
    running.request("resume")
    wait_until_reduced(running)
    running.request("set", "spin=0,0,0", "angles=20,30,0")
    running.ctl("screenshot", tmp_path / "still.ppm")
    assert numpy.array_equal(read_image(tmp_path / "still.ppm"), render(*OVERLOADED))


def test_the_saved_frame_has_full_quality(start, render):
    running = start(*OVERLOADED, "--spin", "0,0.00001,0")
    wait_until_reduced(running)
    assert abs(running.quit().astype(int) - render(*OVERLOADED)).mean() < 0.02


def test_quality_full_and_fixed_step_runs_are_never_reduced(start):
    running = start(*OVERLOADED, "--quality", "full")
    assert wait_until(lambda: (status := running.status())["frames"] > 20 and status)["quality"] == "full"
    assert stats(*OVERLOADED, "--frames", 20)["quality_level"] == 0
