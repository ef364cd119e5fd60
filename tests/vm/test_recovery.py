"""Exits, signals, VT switches and hotplugs. On virtio, with one boot for each kernel."""

import pytest

from conftest import create_machine
from console import CONTROL, FILES, VT, get_status, measure_footprint, wait_until_asleep
from harness import SOAK_SCALE
from rig import KERNELS, SCREEN_SIZE, wait_until
from screens import STILL, images_equal, render_reference, wait_for_image, wait_for_screen, wait_for_text

NEXT = f"{STILL} --angles 0,0,0"
# glibc's heap grows in steps of at least this size. Its end also moves by less, with the order of allocations.
MALLOC_TOP_PAD = 128 * 1024


@pytest.fixture(scope="module", params=KERNELS)
def machine(request):
    with create_machine(kernel=request.param, files=FILES) as booted:
        booted.run("echo some text on the first console >/dev/tty1")
        yield booted


def start_viewer(console, options=""):
    console.start(f"barecube {STILL} {CONTROL} {options}")
    wait_for_image(console.machine)


@pytest.mark.parametrize("key", ["esc", "ctrl-c"])
def test_a_key_ends_it(machine, console, key):
    start_viewer(console)
    machine.key("f1", "up", "alt-q", key)
    assert console.wait_for_exit() == 0
    console.assert_works()


@pytest.mark.parametrize("kill, expected", [
    ("kill -TERM $pid", 0), ("kill -HUP $pid", 0), ("kill -SEGV $pid", 139), ("kill -ABRT $pid", 134),
    ("kill -9 $pid", 137), ("kill -9 -$pid", 137), ("kill -9 $(pidof barecube)", 137),
])
def test_a_signal_leaves_a_working_console(machine, console, kill, expected):
    start_viewer(console, "--lock")
    machine.run(f"pid=$(pidof barecube); {kill}")
    assert console.wait_for_exit() == expected
    console.assert_works()


def test_the_console_returns_when_the_killed_program_led_its_session(machine):
    """The kernel then hangs up the VT, which also invalidates the restore process's descriptor."""
    machine.run("chown user /dev/tty4; chvt 1")
    job = machine.start(f"su user -c 'exec barecube {STILL} --lock'", vt=4)
    wait_for_image(machine)
    job.stop("KILL")
    wait_until(lambda: machine.get_vt_state(4) == "text auto keys" and machine.get_active_vt() == 1, "VT 1")
    wait_for_text(machine)


def test_ctrl_z_gives_the_console_back_until_fg(machine, console):
    start_viewer(console)
    machine.key("ctrl-z")
    console.assert_works()
    console.enter("bg")
    console.assert_works()
    console.start("fg")
    wait_for_image(machine)
    machine.key("q")
    assert console.wait_for_exit() == 0
    console.assert_works()


def test_a_lock_stops_every_key_but_not_chvt(machine, console):
    start_viewer(console, "--lock")
    machine.key("q", "esc", "ctrl-c", "ctrl-z", "ctrl-alt-f1", "ctrl-alt-delete")
    wait_until_asleep(machine)
    assert get_status(machine)["visible"] and machine.get_active_vt() == VT
    machine.run("chvt 1")
    wait_for_text(machine)


def test_restore_resets_what_another_program_left(machine, console):
    machine.run(f"vtctl wreck /dev/tty{VT}")
    assert machine.get_vt_state(VT) == "graphics auto no-keys"
    machine.run("barecube --restore")
    console.assert_works()


@pytest.mark.full_matrix
def test_switching_works_while_a_model_loads(machine, console):
    machine.run("""printf 'v 0 0 0\\nv 1 0 0\\nv 0 1 0\\n' >large.obj; yes 'f 1 2 3' | head -n 1000 >faces
        for i in 1 2 3 4 5 6 7 8 9 10 11 12 13; do cat faces faces >more; mv more faces; done
        cat faces >>large.obj; rm faces; echo f 1 2 9 >>large.obj""")
    # The last line is invalid, so each load fails late and the next argument is tried.
    console.start(f"barecube {CONTROL} $(yes /tmp/large.obj | head -n 1000)")
    wait_until(lambda: "graphics" in machine.get_vt_state(VT), "graphics mode")
    machine.run(f"chvt 1; chvt {VT}; chvt 1")
    assert get_status(machine)["loading"]
    machine.run("killall barecube")
    assert console.wait_for_exit() == 0
    machine.run("rm large.obj")
    assert machine.get_vt_state(VT) == "text auto keys"


def test_errors_name_the_cause_and_the_remedy(machine, console):
    assert "usermod -aG video" in machine.run("su guest -c barecube >/dev/null", status=1)
    assert "Virtual-1, Virtual-2 (disconnected)" in machine.run("barecube --connector HDMI-A-1 >/dev/null", status=2)
    assert "640x480@" in machine.run("barecube --size 123x45 >/dev/null", status=2)
    assert "as over SSH" in machine.run("su user -c 'barecube --lock' >/dev/null", status=1)
    start_viewer(console)
    pid = machine.run("pidof barecube").strip()
    assert f"in use by barecube (pid {pid})" in machine.run("barecube >/dev/null", status=1)
    assert "hidden behind another program" in machine.run("barecube --output fbdev", status=1)
    listing = machine.run("barecube --list")
    assert all(part in listing for part in ("virtio_gpu", "Virtual-1: connected", "xrgb8888", "/dev/fb0"))
    wait_for_image(machine)
    assert machine.get_vt_state(VT) == "graphics process keys"


def test_it_sleeps_when_still_hidden_off_or_unplugged(machine, console):
    start_viewer(console)
    wait_until_asleep(machine)
    machine.run(f"barecube ctl {CONTROL} set spin 0,30,0; chvt 1")
    wait_until_asleep(machine)
    machine.run(f"chvt {VT}; barecube ctl {CONTROL} screen off")
    wait_until_asleep(machine)
    machine.run(f"barecube ctl {CONTROL} screen on; echo off >/sys/class/drm/card0-Virtual-1/status")
    try:
        wait_until(lambda: "no monitor" in get_status(machine)["state"], "the loss of the monitor")
        wait_until_asleep(machine)
    finally:
        machine.run("echo detect >/sys/class/drm/card0-Virtual-1/status")
    wait_until(lambda: get_status(machine)["visible"], "the monitor")


def count_active_crtcs(machine):
    return machine.run("cat /sys/kernel/debug/dri/0/state").count("\tactive=1")


@pytest.mark.full_matrix
def test_a_powered_off_screen_stays_off_while_its_monitor_drops_hotplug(machine, console):
    start_viewer(console)
    machine.run(f"barecube ctl {CONTROL} screen off")
    for status, screen_count in [("off", 0), ("detect", 1)] * 2:
        machine.run(f"cd /sys/class/drm; echo {status} >card0-Virtual-1/status; echo change >card0/uevent")
        wait_until(lambda: len(get_status(machine)["screens"]) == screen_count, "the hotplug")
        assert machine.run("awk '$1 == \"barecube\" { print $4 }' /sys/kernel/debug/dri/0/clients") == "y\n"
        assert count_active_crtcs(machine) == 0
    machine.run(f"barecube ctl {CONTROL} screen on")
    wait_for_image(machine)


def test_selecting_one_of_two_screens_disables_the_other(machine, console):
    start_viewer(console)
    machine.plug(640, 480, head=1)
    try:
        wait_for_image(machine, size=(640, 480), head=1)
        assert count_active_crtcs(machine) == 2
        machine.run(f"barecube ctl {CONTROL} set connector Virtual-2")
        assert count_active_crtcs(machine) == 1
        machine.run(f"barecube ctl {CONTROL} screen off")
        assert count_active_crtcs(machine) == 0
    finally:
        machine.plug(0, 0, head=1)
    machine.key("q")
    assert console.wait_for_exit() == 0
    console.assert_works()


def test_monitors_come_go_and_change(machine, console):
    console.start(f"barecube {STILL} --size 1024x768 --connector virtual-1")
    wait_for_image(machine, size=(1024, 768))
    machine.key("q")
    assert console.wait_for_exit() == 0
    start_viewer(console)
    machine.plug(800, 600, head=1)
    wait_for_image(machine, size=(800, 600), head=1)
    machine.plug(1000, 600)
    wait_for_image(machine, size=(1000, 600))
    machine.plug(0, 0, head=1)
    machine.plug(*SCREEN_SIZE)
    wait_for_image(machine, size=SCREEN_SIZE)
    machine.key("q")
    assert console.wait_for_exit() == 0
    console.assert_works()


@pytest.mark.full_matrix
def test_many_switches_and_hotplugs_leave_it_the_same_size(machine, console):
    def cycle(switches, hotplugs):
        machine.run(f"for i in $(seq {switches // 2}); do chvt 1; chvt {VT}; usleep 20000; done",
                    timeout=600 * SOAK_SCALE)
        for count in [2, 1] * (hotplugs // 2):
            machine.plug(*((320, 240) if count == 2 else (0, 0)), head=1)
            wait_until(lambda: len(get_status(machine)["screens"]) == count, "the hotplug")
        wait_for_image(machine)
        wait_until_asleep(machine)
        return measure_footprint(machine)

    start_viewer(console)
    *before, heap_before = cycle(10, 4)
    *after, heap_after = cycle(40 * SOAK_SCALE, 10 * SOAK_SCALE)
    assert after == before and heap_after - heap_before < MALLOC_TOP_PAD


def watch_hand_over(machine, has_ended):
    def is_over(shot):
        before, after = (images_equal(shot, render_reference(options, *shot.shape[1::-1])) for options in (STILL, NEXT))
        assert before or after, "neither program's image is on the screen"
        return after and has_ended()

    wait_for_screen(machine, is_over, "the hand-over")
    assert is_over(machine.screenshot())


def test_a_hand_over_shows_nothing_but_the_two_images(machine, console):
    first = machine.start(f"barecube {STILL} {CONTROL} --keep-timeout 600 --vt 5")
    wait_for_image(machine)
    machine.run(f"barecube ctl {CONTROL} quit --keep")
    successor = machine.start(f"barecube {NEXT} --vt 6")
    watch_hand_over(machine, lambda: not first.is_running)
    assert first.wait() == 0
    assert successor.stop() == 0
    assert machine.get_vt_state(5) == machine.get_vt_state(6) == "text auto keys"


def test_text_returns_after_a_successor_that_could_not_take_the_vt(machine, console):
    start_viewer(console, "--keep-timeout 600")
    machine.run(f"barecube ctl {CONTROL} quit --keep")
    successor = machine.start(f"su user -c 'exec barecube {NEXT}'")
    watch_hand_over(machine, lambda: machine.succeeds("[ -s /tmp/status ]"))
    assert console.wait_for_exit() == 0
    assert successor.stop() == 0
    console.assert_works()
