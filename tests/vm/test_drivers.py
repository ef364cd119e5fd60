"""Drivers that come late, replace one another, or are unbound while they show the image."""

import pytest

from console import CONTROL, FILES, Console, get_status
from rig import KERNELS, SCREEN_SIZE, wait_until
from screens import STILL, wait_for_image

pytestmark = pytest.mark.parametrize("kernel", KERNELS)


def rebind(machine, driver):
    device = machine.run(f"""cd /sys/bus/pci/drivers/{driver}
        for device in 0000:*; do [ "$(cut -c1-4 $device/class)" != 0x03 ] || echo $device; done""").strip()
    machine.run(f"echo {device} >/sys/bus/pci/drivers/{driver}/unbind")
    wait_until(lambda: not get_status(machine)["visible"], "the loss to be noticed")
    machine.run(f"echo {device} >/sys/bus/pci/drivers/{driver}/bind")
    wait_until(lambda: get_status(machine)["visible"], "the card's return")


def test_a_card_that_is_late_and_then_rebound(boot, kernel):
    machine = boot(display="none", kernel=kernel, files=FILES, spare_modules=["bochs"])
    console = Console(machine, "root", has_framebuffer=False)
    assert "no DRM card" in machine.run("barecube >/dev/null", status=1)
    console.start("barecube --frames 2 --stats 2>/tmp/why")
    assert console.wait_for_exit() == 0
    assert "drawing in the terminal" in machine.run("cat /tmp/why")

    console.start(f"clear; barecube {STILL} {CONTROL} --service")
    assert not get_status(machine)["visible"]
    machine.load_module("bochs")
    wait_for_image(machine)
    rebind(machine, "bochs-drm")
    wait_for_image(machine)
    machine.run("killall barecube")
    console.assert_works()


@pytest.mark.full_matrix
def test_a_card_is_rebound_between_two_flips(boot, kernel):
    machine = boot(display="cirrus", kernel=kernel, files=FILES)
    console = Console(machine, "root")
    console.start(f"barecube --math fixed {CONTROL}")
    wait_until(lambda: get_status(machine)["frames"] > 2, "frames")
    rebind(machine, "cirrus")
    frames = get_status(machine)["frames"]
    wait_until(lambda: get_status(machine)["frames"] > frames + 2, "frames")
    machine.key("q")
    console.assert_works()


@pytest.mark.parametrize("firmware", ["efifb", "simpledrm"])
def test_the_native_driver_replaces_the_firmwares(boot, kernel, firmware):
    machine = boot(display=firmware, kernel=kernel, files=FILES, spare_modules=["bochs"])
    console = Console(machine, "root")
    console.start(f"barecube {STILL} {CONTROL}")
    wait_for_image(machine)
    machine.load_module("bochs")
    wait_until(lambda: [screen["name"] for screen in get_status(machine)["screens"]] == ["Virtual-1"], "the new card")
    wait_for_image(machine)
    machine.key("q")
    console.assert_works()


def test_as_the_first_process_with_nothing_mounted_but_dev(boot, kernel):
    init = f"""#!/bin/sh
        busybox mkdir -p /dev; busybox mount -t devtmpfs dev /dev; sh /modules/load
        exec /usr/local/bin/barecube {STILL}"""
    wait_for_image(boot(kernel=kernel, files={"/init": init}), size=SCREEN_SIZE)
