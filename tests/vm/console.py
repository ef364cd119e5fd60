"""A login on a VT, with a shell that never resets the terminal."""

import json
from pathlib import Path
from typing import Any

from rig import Machine, wait_until
from screens import wait_for_text

VT = 3
FILES = {"/usr/local/bin/dash": Path("/bin/dash")}
CONTROL = "--control /tmp/control"


class Console:
    def __init__(self, machine: Machine, user: str = "user", has_framebuffer: bool = True) -> None:
        self.machine = machine
        self.prompts = 0
        machine.run(f"chown {user} /dev/tty{VT}; chvt {VT}; printf '\\033c' >/dev/tty{VT}")
        self.shell = machine.start(f"busybox su {user} -c 'PATH=/usr/local/bin:$PATH exec dash -i >&0 2>&0'", vt=VT)
        self.settings = machine.run(f"stty -g </dev/tty{VT}").strip()
        self.assert_works(check_screen=has_framebuffer)

    def enter(self, command: str) -> None:
        self.machine.type(VT, f"{command}\n")

    def start(self, command: str) -> None:
        self.machine.run("rm -f /tmp/status /tmp/control")
        self.enter(f"{command}; echo $? >/tmp/status")

    def wait_for_exit(self) -> int:
        """Return the exit status of the last start()."""
        return int(self.machine.wait_until("[ -s /tmp/status ]; cat /tmp/status"))

    def assert_works(self, check_screen: bool = True) -> None:
        """Assert text mode, the original termios, and that the shell receives keys."""
        machine = self.machine
        machine.wait_until(f"""[ "$(vtctl state /dev/tty{VT})" = 'text auto keys' ]
            read active </sys/class/tty/tty0/active; [ $active = tty{VT} ]
            [ $(stty -g </dev/tty{VT}) = {self.settings} ]""")
        self.prompts += 1
        word = f"z{self.prompts}"
        machine.key(*word, "ret")
        wait_until(lambda: f" {word}: not found" in machine.read_vt_text(VT), "the shell's answer")
        if check_screen and machine.guest.display not in ("vkms", "vfb"):
            wait_for_text(machine)

    def log_out(self) -> None:
        self.machine.run(f"killall -9 barecube || true; kill -9 {self.shell.pid}")
        self.shell.wait()
        self.machine.wait_until("! pidof barecube console-guard")


def get_status(machine: Machine) -> Any:
    return json.loads(machine.wait_until(f"[ -S /tmp/control ]; barecube ctl {CONTROL} status"))


def wait_until_asleep(machine: Machine, pid: str = "$(pidof barecube)") -> None:
    """Until no thread of the program has been woken for a second and a half."""
    machine.wait_until(f"""wakeups() {{ grep -h ctxt_switches /proc/{pid}/task/*/status; }}
        before=$(wakeups); sleep 1.5; [ "$before" = "$(wakeups)" ]""")


def measure_footprint(machine: Machine) -> tuple[int, int, int]:
    """The program's descriptor count, and the bytes of its address space outside and inside malloc()'s heap."""
    descriptor_count, *mappings = machine.run("cd /proc/$(pidof barecube); ls fd | wc -l; cat maps").splitlines()
    sizes = {False: 0, True: 0}
    for mapping in mappings:
        start, end = (int(address, 16) for address in mapping.split()[0].split("-"))
        sizes[mapping.endswith("[heap]")] += end - start
    return int(descriptor_count), sizes[False], sizes[True]
