"""Keys and an absolute pointer on a VT, and what is answered while a model loads."""

import pytest

from conftest import create_machine
from rig import wait_until
from screens import STILL, wait_for_image, wait_for_screen, wait_for_text
from services import get_status, list_open_input_devices, wait_for_input_device, wait_for_view


@pytest.fixture(scope="module")
def guest():
    with create_machine(pointer="tablet") as machine:
        yield machine


def test_a_tablet_and_its_wheel_follow_the_rotation(guest):
    job = guest.start(f"barecube {STILL} --rotate 90 --control /tmp/control", vt=2)
    wait_for_input_device(guest, job.pid, "QEMU Virtio Tablet", "/tmp/control")
    guest.hold("btn-wheel-up", True)
    guest.hold("btn-wheel-up", False)
    wait_for_view(guest, f"--rotate 90 --fov {40 / 1.125}")
    guest.move(16000, 0)
    guest.hold("btn-left", True)
    guest.move(16000, 32767)
    wait_for_view(guest, f"--rotate 90 --fov {40 / 1.125} --angles 20,210,0")
    guest.hold("btn-left", False)
    guest.run("barecube ctl --control /tmp/control set pointer no")
    wait_until(lambda: not list_open_input_devices(guest, job.pid), "the tablet to be closed")
    guest.key("q")
    assert job.wait() == 0


def test_another_mode_while_running_and_a_wrong_one(guest):
    job = guest.start(f"barecube {STILL} --control /tmp/control", vt=2)
    guest.wait_until("barecube ctl --control /tmp/control set size 800x600")
    wait_for_image(guest, size=(800, 600))
    assert "640x480" in guest.run("barecube ctl --control /tmp/control set size 641x480", status=1)
    guest.key("up")
    wait_for_view(guest, "--angles 15,30,0")
    # The session's end hangs up the VT once, which can fail the first query.
    command = "vtctl state /dev/tty2"
    state = guest.run(f"barecube ctl --control /tmp/control quit; {command} 2>/dev/null || {command}")
    assert state == "text auto keys\n"
    assert job.wait() == 0


@pytest.mark.full_matrix
def test_a_slow_load_shows_its_progress_yields_the_console_and_ends_on_a_key(guest):
    guest.run("""echo Some text to come back to >/dev/tty1; chvt 1; cd /tmp
        printf 'v 0 0 0\\nv 1 0 0\\nv 0 1 0\\nf -3 -2 -1\\n' >slow.obj
        for i in $(seq 17); do cat slow.obj slow.obj >twice; mv twice slow.obj; done
        echo f 1 2 99999999 >>slow.obj""")
    # The last line is invalid, so each load fails late and the next argument is tried.
    job = guest.start(f"barecube {STILL} --control /tmp/control $(yes /tmp/slow.obj | head -n 1000)", vt=2)
    wait_for_screen(guest, lambda shot: tuple(shot[-1, 0]) == (0x20, 0x30, 0x40) and (shot != shot[-1, 0]).any(),
                    "the progress")
    guest.run("chvt 1; chvt 2")
    assert get_status(guest, "/tmp/control")["model"] is None
    guest.key("q")
    assert job.wait() == 0 and all(line.endswith("skipped") for line in job.output.splitlines())
    wait_for_text(guest)
