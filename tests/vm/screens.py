"""Expected screen contents: frames from the memory backend on the host, and console text."""

import functools
import os
import shlex
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy
from PIL import Image

from rig import Machine, wait_until
from rig.machine import Pixels

BARECUBE = Path(os.environ.get("BARECUBE", "build/barecube")).absolute()

# Fixed point gives the same bytes in the guest as on the host, whose CPU is another.
STILL = "--math fixed --distance 3.2 --spin 0,0,0 --background=#203040"


@functools.cache
def render_reference(options: str, width: int, height: int) -> Pixels:
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "frame.ppm")
        subprocess.run([BARECUBE, *shlex.split(options), "--output", "memory", "--size", f"{width}x{height}",
                        "--save", path], check=True, stdout=subprocess.DEVNULL)
        with Image.open(path) as image:
            return numpy.array(image)


def images_equal(shot: Pixels, expected: Pixels, bits: tuple[int, int, int] = (8, 8, 8)) -> bool:
    """Compare the bits that a format holds, since QEMU widens a channel in its own way."""
    if shot.shape != expected.shape:
        return False
    difference = shot ^ expected
    return all(difference[..., channel].max() >> (8 - bit_count) == 0 for channel, bit_count in enumerate(bits))


def is_black(shot: Pixels) -> bool:
    return not shot.any()


def is_text(shot: Pixels) -> bool:
    """Light gray on black, with more pixels than a cursor."""
    foreground = shot[(shot[..., 0] | shot[..., 1] | shot[..., 2]) > 0]
    has_text_area = 100 < len(foreground) < shot.size // 9
    return has_text_area and bool(foreground.min() > 100) and bool(numpy.ptp(foreground, axis=1).max() < 16)


def wait_for_screen(machine: Machine, condition: Callable[[Pixels], bool], what: str, head: int = 0) -> None:
    """On a failure, the screenshot is left beside the program."""
    try:
        wait_until(lambda: condition(machine.screenshot(head)), what)
    except TimeoutError as error:
        path = BARECUBE.parent / f"failed-{machine.guest.display}-{machine.guest.kernel}.png"
        Image.fromarray(machine.screenshot(head)).save(path)
        jobs = machine.try_run("tail -n 5 /run/jobs/*.log | grep -B1 '^[^=]' | tail -n 20")[1]
        raise AssertionError(f"{error}; see {path}\n{jobs}") from None


def wait_for_image(machine: Machine, options: str = STILL, size: tuple[int, int] | None = None, head: int = 0,
                   bits: tuple[int, int, int] = (8, 8, 8)) -> None:
    """Until the screen equals the memory frame of these options, in the given size or else in its own."""
    def matches(shot: Pixels) -> bool:
        return images_equal(shot, render_reference(options, *(size or shot.shape[1::-1])), bits)

    wait_for_screen(machine, matches, f"the image of {options}", head)


def wait_for_text(machine: Machine) -> None:
    wait_for_screen(machine, is_text, "the console's text")
