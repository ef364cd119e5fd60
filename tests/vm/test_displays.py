"""Each display and kernel: the image, VT switches, and the console after exit."""

import hashlib
import itertools
import json
import zlib
from pathlib import Path

import numpy
import pytest

from console import CONTROL, FILES, VT, Console, get_status, wait_until_asleep
from rig import KERNELS, wait_until
from screens import STILL, is_black, render_reference, wait_for_image, wait_for_screen, wait_for_text

DRM = ["bochs", "virtio", "cirrus", "qxl", "simpledrm", "vkms"]
FBDEV = ["vesafb8", "vesafb15", "vesafb16", "vesafb24", "vesafb32", "efifb", "cirrusfb", "vfb"]
BITS = {"rgb332": (3, 3, 2), "xrgb1555": (5, 5, 5), "rgb565": (5, 6, 5), "rgb888": (8, 8, 8), "xrgb8888": (8, 8, 8)}
FORMATS = {"cirrus": "rgb565", "vesafb8": "rgb332", "vesafb15": "xrgb1555", "vesafb16": "rgb565", "cirrusfb": "rgb565"}
# Not simpledrm's rgb888, whose red and blue Linux 6.1 swaps as it converts them.
OTHER_FORMATS = {("cirrus", "6.1"): "rgb888", ("cirrus", "6.12"): "rgb888", ("simpledrm", "6.1"): "rgb565"}


def vkms_crc_matches(machine, options):
    """vkms has no screen, only a checksum of each frame as 16-bit ARGB."""
    image = render_reference(options, 640, 480).astype("<u2") * 257
    pixels = numpy.dstack([numpy.full(image.shape[:2], 0xFFFF, "<u2"), image])
    expected = zlib.crc32(pixels.tobytes(), 0xFFFFFFFF) ^ 0xFFFFFFFF
    line = machine.run("cd /sys/kernel/debug/dri/0/crtc-0/crc; echo auto >control; head -n 2 data | tail -n 1")
    return int(line.split()[1], 16) == expected


def vfb_memory_matches(machine, options):
    """vfb has only its memory, in which red comes first."""
    pixels = numpy.dstack([render_reference(options, 800, 600), numpy.full((600, 800), 0xFF, numpy.uint8)]).tobytes()
    return hashlib.md5(pixels).hexdigest() in machine.run("dd if=/dev/fb0 bs=32000 count=60 status=none | md5sum")


def expect_image(machine, options, pixels=None):
    display = machine.guest.display
    pixels = pixels or FORMATS.get(display, "xrgb8888")
    if display in ("vkms", "vfb"):
        matches = vkms_crc_matches if display == "vkms" else vfb_memory_matches
        wait_until(lambda: matches(machine, options), "the image")
    else:
        wait_for_image(machine, f"{options} --format {pixels}", bits=BITS[pixels])


def check_motion_leaves_no_trace(machine):
    """After many partial updates, the screen still equals a frame drawn fresh."""
    frames = get_status(machine)["frames"]
    machine.run(f"barecube ctl {CONTROL} set spin 90,200,0")
    wait_until(lambda: get_status(machine)["frames"] > frames + 6, "frames")
    machine.run(f"barecube ctl {CONTROL} set spin=0,0,0 angles=50,10,5 distance=5")
    expect_image(machine, f"{STILL} --angles 50,10,5 --distance 5")


def check_flips_follow_vblank(machine):
    stats = json.loads(machine.run("barecube triangle --distance 99 --fps 999 --frames 61 --stats"))
    assert stats["flips"] == 61
    assert stats["frame_ms_mean"] > 15


def check_user_without_vt(machine):
    """As over SSH. On fbdev the console's cursor would blink through the image."""
    machine.run(f"printf '\\033[?25l' >/dev/tty{VT}")
    for signal in ("TERM", "KILL"):
        job = machine.start(f"su user -c 'exec barecube {STILL}'")
        expect_image(machine, STILL)
        job.stop(signal)
        wait_for_text(machine)


def check_other_formats(machine, console):
    if pixels := OTHER_FORMATS.get((machine.guest.display, machine.guest.kernel)):
        console.start(f"barecube {STILL} --format {pixels}")
        expect_image(machine, STILL, pixels)
        machine.key("q")
        assert console.wait_for_exit() == 0


def check_emulated_framebuffer(machine, console):
    console.start(f"barecube {STILL} --output fbdev")
    expect_image(machine, STILL)
    machine.key("q")
    assert console.wait_for_exit() == 0


@pytest.mark.full_matrix
def test_an_animation_plays_on_a_vt_and_space_pauses_it(boot):
    machine = boot(files={**FILES, "/srv/animated.gltf": Path(__file__).parents[1] / "data/animated.gltf"})
    console = Console(machine)
    console.start(f"barecube {STILL} {CONTROL} /srv/animated.gltf")
    poses = set()

    def has_shown_three_poses(shot):
        if tuple(shot[0, 0]) == (0x20, 0x30, 0x40):
            poses.add(shot.tobytes())
        return len(poses) >= 3

    wait_for_screen(machine, has_shown_three_poses, "three poses")
    machine.key("spc")
    wait_until_asleep(machine)
    machine.key("q")
    assert console.wait_for_exit() == 0


@pytest.mark.full_matrix
def test_a_fixed_palette_is_rejected_by_name(boot):
    """Linux 6.12 no longer lets anyone set the palette of QEMU's VESA mode."""
    machine = boot(display="vesafb8", kernel="6.12")
    assert "palette is unchangeable" in machine.run("dmesg")
    assert "its pixels are from a fixed" in machine.run("barecube >/dev/null", status=1)


@pytest.mark.parametrize("display, kernel", [pair for pair in itertools.product(DRM + FBDEV, KERNELS)
                                             if pair != ("vesafb8", "6.12")])
def test_display(boot, display, kernel):
    machine = boot(display=display, kernel=kernel, files=FILES, append="video=640x480" if display == "vkms" else "")
    has_screenshots = display not in ("vkms", "vfb")
    console = Console(machine)
    machine.run("echo some text on the first console >/dev/tty1")

    console.start(f"barecube {STILL} {CONTROL}")
    expect_image(machine, STILL)
    assert get_status(machine)["output"] == ("drm" if display in DRM else "fbdev")
    machine.key("ctrl-alt-f1")
    wait_until(lambda: machine.get_active_vt() == 1, "the switch")
    if has_screenshots:
        wait_for_text(machine)
    machine.run(f"chvt {VT}")
    expect_image(machine, STILL)
    if has_screenshots:
        machine.run(f"barecube ctl {CONTROL} screen off")
        wait_for_screen(machine, lambda shot: is_black(shot) or display == "virtio" and not shot[0, 0].any(), "black")
        machine.run(f"barecube ctl {CONTROL} screen on")
    check_motion_leaves_no_trace(machine)
    machine.key("q")
    assert console.wait_for_exit() == 0
    console.assert_works()

    console.start(f"barecube {STILL} --rotate 90 --lock")
    expect_image(machine, f"{STILL} --rotate 90")
    machine.run("killall -9 barecube")
    console.assert_works()

    if has_screenshots:
        check_user_without_vt(machine)
    check_other_formats(machine, console)
    if display == "vkms":
        check_flips_follow_vblank(machine)
    elif display in DRM:
        check_emulated_framebuffer(machine, console)
        console.assert_works()
