"""On Debian with its own sudo, killall, pkill and pidof, beside a getty."""

import pytest

from conftest import create_machine
from console import FILES, VT
from rig import wait_until
from screens import STILL, wait_for_image, wait_for_text

SUDOERS = {"/etc/sudoers": "Defaults use_pty,!fqdn\nuser ALL=(ALL) NOPASSWD: ALL\n"}


@pytest.fixture(scope="module")
def machine():
    with create_machine(systemd=True, files=FILES | SUDOERS, append=f"systemd.mask=autovt@tty{VT}.service") as booted:
        yield booted


@pytest.mark.parametrize("kill", ["killall -9 barecube", "killall -9 /usr/local/bin/barecube", "pkill -9 barecube",
                                  "pkill -9 -f 'barecub[e]'", "kill -9 $(pidof barecube)"])
def test_killing_by_name_spares_the_restore_process(machine, console, kill):
    console.start(f"barecube {STILL} --lock")
    wait_for_image(machine)
    machine.run(kill)
    assert console.wait_for_exit() == 137
    console.assert_works()


def switch_away_and_back(machine, vt):
    wait_for_image(machine)
    assert machine.get_vt_state(vt) == "graphics process keys"
    machine.key("ctrl-alt-f2")
    wait_until(lambda: machine.get_active_vt() == 2, "the switch")
    wait_for_text(machine)
    machine.run(f"chvt {vt}")
    wait_for_image(machine)


def test_under_sudo(machine, console):
    console.start(f"sudo /usr/local/bin/barecube {STILL}")
    switch_away_and_back(machine, VT)
    machine.key("q")
    assert console.wait_for_exit() == 0
    console.assert_works()


def start_remotely(machine, user):
    """On a pseudo-terminal in a session of its own, as sshd starts a command. Keys go to /tmp/keys."""
    machine.run("chvt 1; rm -f keys; mkfifo keys")
    return machine.start(f"""setpriv --reuid {user} --regid {user} --init-groups \
        script -qec "barecube {STILL}" /dev/null <>/tmp/keys""")


def test_root_on_a_remote_terminal_acquires_the_gettys_vt(machine):
    job = start_remotely(machine, "root")
    switch_away_and_back(machine, 1)
    machine.write("/tmp/keys", "q")
    assert job.wait() == 0
    assert machine.get_vt_state(1) == "text auto keys"
    wait_for_text(machine)


def test_a_user_on_a_remote_terminal_needs_no_vt(machine):
    job = start_remotely(machine, "user")
    wait_for_image(machine)
    machine.write("/tmp/keys", "\003")
    assert job.wait() == 0
    wait_for_text(machine)
