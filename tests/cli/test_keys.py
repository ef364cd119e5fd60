"""Keys, typed into a pseudo-terminal."""

import numpy
import pytest

from harness import DEFAULT_SHADING, TIMEOUT_SECONDS, wait_until

UP, DOWN, RIGHT, LEFT = "\x1b[A", "\x1b[B", "\x1b[C", "\x1b[D"
STILL = ("--spin", "0,0,0")


def capture_after_keys(running, keys):
    """Pausing comes last, to tell when the keys have been taken."""
    running.press(keys + " ")
    wait_until(lambda: running.status()["paused"])
    running.request("set", "text", "")
    return running.quit()


@pytest.mark.parametrize("keys, options", [
    (RIGHT * 3 + UP, ["--angles", "15,45,0"]), (LEFT + DOWN * 2, ["--angles", "30,25,0"]), ("-", ["--distance", "3.6"]),
    ("+", ["--fov", 40 / 1.125]), ("s", ["--shading", "smooth" if DEFAULT_SHADING == "pbr" else "flat"]),
    ("S" * (7 if DEFAULT_SHADING == "pbr" else 6), []), ("pp", ["--preset", "vector", "--distance", "3.2"]),
    ("sp", ["--preset", "ascii", "--distance", "3.2"]), ("p" * 6, []), (UP + "+xr", []), ("??ff", []),
])
def test_keys_give_the_same_image_as_options(start_on_terminal, keys, options):
    pressed = capture_after_keys(start_on_terminal(*STILL, "cube"), keys)
    expected = capture_after_keys(start_on_terminal(*STILL, "cube", *options), "")
    assert numpy.abs(pressed.astype(int) - expected).mean() < 0.02


@pytest.mark.parametrize("options, hidden", [(["cube", "cube"], []), (["--service"], ["quit", "previous"])])
def test_the_key_list_omits_keys_without_effect(start_on_terminal, options, hidden):
    running = start_on_terminal(*STILL, "--size", "200x50", *options)
    running.press("? ")
    wait_until(lambda: running.status()["paused"])
    running.request("set", "text", "END")
    wait_until(lambda: b"END" in running.output)
    assert b"shading" in running.output
    assert [word for word in ("quit", "previous") if word.encode() not in running.output] == hidden


def test_axes_stop_and_start(start_on_terminal):
    running = start_on_terminal(*STILL)
    running.press("z")
    wait_until(lambda: running.status()["frames"] > 5)
    assert not numpy.array_equal(capture_after_keys(running, "z"), capture_after_keys(start_on_terminal(*STILL), ""))


def test_stepping_through_models(start_on_terminal):
    running = start_on_terminal("--interval", 9999, "cube", "rgb-cube", "triangle")
    for key, model in ("n", "rgb-cube"), ("b", "cube"), ("b", "triangle"), ("m", "cube"):
        running.press(key)
        wait_until(lambda: running.status()["model"] == model)


@pytest.mark.parametrize("key", ["q", "\x1b", "\x03"])
def test_keys_that_quit(start_on_terminal, key):
    running = start_on_terminal()
    running.press(key)
    assert running.process.wait(TIMEOUT_SECONDS) == 0


def test_no_key_ends_a_service(start_on_terminal):
    running = start_on_terminal("--service")
    running.press("q\x03\x1a\x1c ")
    wait_until(lambda: running.status()["paused"])
    running.quit()


@pytest.mark.parametrize("option, undo", [("--lock", "lock=no"), ("--no-keys", "keys=yes")])
def test_keys_can_be_disabled(start_on_terminal, option, undo):
    running = start_on_terminal(option)
    running.press("q\x03\x1as")
    frames = running.status()["frames"]
    wait_until(lambda: running.status()["frames"] > frames + 10)
    running.request("set", undo)
    running.press(" ")
    assert wait_until(lambda: (status := running.status())["paused"] and status)["shading"] == DEFAULT_SHADING
