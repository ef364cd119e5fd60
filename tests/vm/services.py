"""The systemd units for a guest, and queries of a running instance."""

import json
import re
from pathlib import Path
from typing import Any

import numpy

from rig import Job, Machine, wait_until
from rig.images import build_guest_tool
from screens import STILL, render_reference, wait_for_screen, wait_for_text

ROOT = Path(__file__).resolve().parents[2]
# As screens.STILL. The low rate leaves some of the emulated CPU to the tests.
STILL_CONFIG = "math = fixed\ndistance = 3.2\nspin = 0,0,0\nbackground = #203040\nfps = 10\n"
TRIANGLE = ("solid\nfacet normal 0 0 0\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 0 1\nendloop\nendfacet\n"
            "endsolid\n")
DISPLAY_MANAGER = {"/etc/systemd/system/display-manager.service": "[Service]\nExecStart=/bin/sleep infinity\n"}
KIOSK_VT = 11
KIOSK_PID = "$(systemctl show --value -p MainPID barecube)"


def get_unit_files() -> dict[str, Path | str]:
    """The units and their configuration, where `make install` puts them."""
    files: dict[str, Path | str] = {f"/etc/{path.name}": path for path in ROOT.glob("systemd/*.conf")}
    for path in ROOT.glob("systemd/*.in"):
        text = path.read_text().replace("@BINDIR@", "/usr/local/bin").replace("@SYSCONFDIR@", "/etc")
        files[f"/usr/local/lib/systemd/system/{path.stem}"] = text
    return files


def read_recipe(heading: str, block: int = 0) -> str:
    """A block of commands from the manual."""
    manual = "".join((ROOT / f"docs/{page}.md").read_text() for page in ("kiosk", "splash"))
    section = manual.split(f"# {heading}\n")[1]
    return re.findall(r"```sh\n(.*?)```", section, re.DOTALL)[block]


def get_status(machine: Machine, socket: str = "/run/barecube/control") -> dict[str, Any]:
    return json.loads(machine.run(f"barecube ctl --control {socket} status"))


def wait_for_vt_state(machine: Machine, vt: int, state: str) -> None:
    """Polls, because the query fails during the hangup that starts each getty and ends each session."""
    machine.wait_until(f"[ \"$(vtctl state /dev/tty{vt})\" = '{state}' ]")


def wait_for_login_prompt(machine: Machine) -> None:
    wait_until(lambda: "login:" in machine.read_vt_text(1), "the login prompt")
    wait_for_text(machine)
    wait_for_vt_state(machine, 1, "text auto keys")
    machine.wait_until("grep -qx tty1 /sys/class/tty/tty0/active")


def wait_for_view(machine: Machine, options: str) -> None:
    """As wait_for_image(), for a view that was reached by steps and so may differ in its last bits."""
    def matches(shot: numpy.ndarray) -> bool:
        return bool((shot != render_reference(f"{STILL} {options}", *shot.shape[1::-1])).any(axis=2).mean() < 0.001)

    wait_for_screen(machine, matches, f"the view of {options}")


def list_open_input_devices(machine: Machine, pid: int | str) -> list[str]:
    return sorted(machine.run(f"""for node in $(ls -l /proc/{pid}/fd | grep -o '/input/event[0-9]*$'); do
        cat /sys/class$node/device/name; done""").splitlines())


def wait_for_input_device(machine: Machine, pid: int | str, name: str, socket: str = "/run/barecube/control") -> None:
    """Setting a device up drops its events. The same thread answers ctl, so an answer means that it is done."""
    wait_until(lambda: name in list_open_input_devices(machine, pid), f"{name} to be opened")
    get_status(machine, socket)


class TouchScreen:
    """Needs the module uinput, and files() in the guest."""

    @staticmethod
    def files() -> dict[str, Path | str]:
        return {"/usr/local/bin/touchscreen": build_guest_tool("touchscreen")}

    def __init__(self, machine: Machine, reader: int | str, protocol_a_name: str = "") -> None:
        """Plug it in, and wait until the process reader has opened it."""
        self.machine = machine
        machine.run("[ -p /run/fingers ] || mkfifo /run/fingers")
        self.job: Job = machine.start(f"touchscreen {protocol_a_name} <>/run/fingers")
        wait_for_input_device(machine, reader, protocol_a_name or "touchscreen")

    def touch(self, *steps: tuple[int, int, int]) -> None:
        """Each step is a finger and its position from 0 to 1000; an x of -1 lifts it."""
        self.machine.write("/run/fingers", "".join("%d %d %d\n" % step for step in steps))
