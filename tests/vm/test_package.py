"""The package that `make deb` leaves beside the program, in a guest that has only what it depends on."""

import re

import pytest

from rig import Guest, Machine
from rig.cache import run_shell
from screens import BARECUBE, is_black, is_text, wait_for_image, wait_for_screen, wait_for_text
from services import STILL_CONFIG


def has_colored_pixels(shot):
    return not is_black(shot) and not is_text(shot) and (shot.max(axis=2) - shot.min(axis=2) > 30).mean() > 0.05


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    work = tmp_path_factory.mktemp("package")
    package = max(BARECUBE.parent.glob("barecube_*.deb"), key=lambda path: path.stat().st_mtime)
    run_shell(f"""dpkg-deb --raw-extract '{package}' tree
        cc tree/usr/share/doc/barecube/examples/own_screen.c -Itree/usr/include tree/usr/lib/*/libbarecube.so \
            -o own_screen
        sed -i 's/^Version: .*/&+1/' tree/DEBIAN/control
        dpkg-deb --root-owner-group -Znone --build tree newer.deb""", work)
    depends = re.findall(r"(?:^|, )([^ ,]+)", run_shell(f"dpkg-deb --field '{package}' Depends").strip())
    files = {"/srv/first.deb": package, "/srv/newer.deb": work / "newer.deb", "/srv/own_screen": work / "own_screen"}
    with Machine(Guest(systemd=True, packages=depends, files=files)) as guest:
        yield guest


def check_screen_example(machine):
    machine.write("/dev/tty9", "A console with no getty to take the keys\n")
    machine.run("chvt 9")
    job = machine.start("/srv/own_screen", vt=9)
    wait_for_screen(machine, has_colored_pixels, "the cube")
    first = machine.screenshot()
    wait_for_screen(machine, lambda shot: has_colored_pixels(shot) and (shot != first).any(), "it to turn")
    machine.key("q")
    assert job.wait() == 0, job.output
    wait_for_text(machine)
    machine.run("chvt 1")


def check_default_kiosk(machine):
    """It animates at the full rate, and must stop on SIGTERM. After TimeoutStopSec=, the result would be timeout."""
    machine.run("systemctl enable --now barecube")
    wait_for_screen(machine, has_colored_pixels, "the cube")
    assert machine.run("systemctl stop barecube; systemctl show --value -p Result barecube") == "success\n"
    wait_for_text(machine)


def check_upgrade(machine):
    machine.write("/etc/barecube.conf", STILL_CONFIG)
    query = "systemctl show --property MainPID barecube"
    old_pid = machine.run(f"systemctl start barecube; {query}")
    machine.run("dpkg --install /srv/newer.deb; systemctl is-enabled barecube; systemctl is-active barecube")
    assert machine.run(query) != old_pid
    assert machine.read("/etc/barecube.conf").decode() == STILL_CONFIG
    wait_for_image(machine)


def test_install_start_upgrade_and_purge(machine):
    machine.run("dpkg --install /srv/first.deb; ! systemctl is-active barecube")
    assert "not found" not in machine.run("ldd /usr/bin/barecube /usr/libexec/barecube-assimp")
    check_screen_example(machine)
    check_default_kiosk(machine)
    check_upgrade(machine)
    machine.run("dpkg --purge barecube")
    wait_for_text(machine)
    assert machine.run("find /etc /usr/bin /usr/include /usr/libexec /usr/lib/systemd -name '*barecube*'") == ""
