"""A running guest: its shell, its screen, its keyboard and its pointer."""

import base64
import ctypes
import gzip
import itertools
import re
import shlex
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy
from numpy.typing import NDArray
from PIL import Image

from .guest import Guest, prepare_guest
from .monitor import Monitor, request_size

# Only a failing test waits this long, however loaded the host is.
TIMEOUT_SECONDS = 300.0
BOOT_TIMEOUT_SECONDS = 600.0
# With -icount, QEMU 7.2 can lose a wakeup, and then stops an idle guest's clock until its main loop handles another
# event. Any monitor command is one.
WAKE_INTERVAL_SECONDS = 0.5
PR_SET_PDEATHSIG = 1

Pixels = NDArray[numpy.uint8]
Result = TypeVar("Result")


def wait_until(condition: Callable[[], Result], description: str, timeout: float = TIMEOUT_SECONDS) -> Result:
    """Return the condition's first true result."""
    start = time.monotonic()
    while not (result := condition()):
        elapsed = time.monotonic() - start
        if elapsed > timeout:
            raise TimeoutError(f"timed out after {timeout:g} s waiting for {description}")
        time.sleep(min(0.1 + elapsed / 3, 1))  # polling takes CPU time from the guest
    return result


def set_parent_death_signal() -> None:
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


class Job:
    """A command that runs in the guest's background."""

    def __init__(self, machine: "Machine", name: str, command: str) -> None:
        self.machine = machine
        self.path = f"/run/jobs/{name}"
        script = shlex.quote(f"echo $$ >{self.path}.pid; exec {command}")
        self.pid = int(machine.run(f"""
            (set +e; sh -c {script}; echo $? >{self.path}.status) >{self.path}.log 2>&1 &
            until [ -s {self.path}.pid ]; do usleep 5000; done; cat {self.path}.pid"""))

    @property
    def output(self) -> str:
        return self.machine.run(f"cat {self.path}.log")

    @property
    def is_running(self) -> bool:
        return not self.machine.succeeds(f"[ -s {self.path}.status ]")

    def wait(self) -> int:
        return int(self.machine.wait_until(f"[ -s {self.path}.status ]; cat {self.path}.status"))

    def stop(self, signal_name: str = "TERM") -> int:
        self.machine.run(f"kill -{signal_name} {self.pid}")
        return self.wait()


class Machine:
    """Boots on construction. Screenshots work immediately; run() waits until the boot has finished."""

    def __init__(self, guest: Guest) -> None:
        self.guest = guest
        self._temporary_directory = tempfile.TemporaryDirectory(prefix="barecube-vm")
        self._work_directory = Path(self._temporary_directory.name)
        self._job_ids = itertools.count()
        self._received = b""
        self._is_up = False
        self._is_script_running = False
        command = self._prepare(self._work_directory)
        (self._port, self._qmp), qemu_sockets = zip(socket.socketpair(), socket.socketpair())
        for name, end in zip(("agent", "qmp"), qemu_sockets):
            command += ["-chardev", f"socket,id={name},fd={end.fileno()}"]
        command += ["-serial", "chardev:agent", "-mon", "qmp,mode=control"]
        self._qemu = subprocess.Popen(command, stdin=subprocess.DEVNULL, preexec_fn=set_parent_death_signal,
                                      pass_fds=[end.fileno() for end in qemu_sockets])
        for end in qemu_sockets:
            end.close()
        self._qmp.settimeout(BOOT_TIMEOUT_SECONDS)
        self.monitor = Monitor(self._qmp)

    def _prepare(self, work_directory: Path) -> list[str]:
        """Return QEMU's command line."""
        return prepare_guest(self.guest, work_directory)

    def __enter__(self) -> "Machine":
        return self

    def __exit__(self, *_: Any) -> None:
        self._qemu.kill()
        self._qemu.wait()
        self.monitor.stream.close()
        self._qmp.close()
        self._port.close()
        self._temporary_directory.cleanup()

    @property
    def kernel_log(self) -> str:
        return (self._work_directory / "log").read_text(errors="replace")

    def _receive(self, mark: bytes, timeout: float) -> tuple[str, bytes]:
        deadline = time.monotonic() + timeout
        while not (end := re.search(b"\036(%s)\036" % mark, self._received)):
            self._port.settimeout(WAKE_INTERVAL_SECONDS)
            try:
                data = self._port.recv(65536)
            except TimeoutError:
                if time.monotonic() < deadline:
                    self.monitor.call("query-status")
                    continue
                data = b""
            if not data:
                raise RuntimeError(f"no response from the guest:\n{self._received!r}\n{self.kernel_log[-3000:]}")
            self._received += data
        output, self._received = self._received[:end.start()], self._received[end.end():]
        return output.decode(errors="replace"), end[1]

    def try_run(self, script: str, timeout: float = TIMEOUT_SECONDS) -> tuple[int, str]:
        """Run a script as root under sh -e, with no terminal. Return its status and all that it printed."""
        if not self._is_up:
            self._receive(b"ready", BOOT_TIMEOUT_SECONDS)
            self._is_up = True
        if self._is_script_running:  # an earlier call timed out, and its reply comes first
            self._receive(rb"\d+", timeout)
        self._is_script_running = True
        self._port.settimeout(timeout)
        self._port.sendall(script.replace("\\", "\\\\").replace("\n", "\\n").encode() + b"\n")
        output, status = self._receive(rb"\d+", timeout)
        self._is_script_running = False
        return int(status), output

    def run(self, script: str, status: int = 0, timeout: float = TIMEOUT_SECONDS) -> str:
        """The same for a script that must end with the given status."""
        actual, output = self.try_run(script, timeout)
        if actual != status:
            raise AssertionError(f"status {actual}, not {status}, from: {script}\n{output}")
        return output

    def succeeds(self, script: str) -> bool:
        return self.try_run(script)[0] == 0

    def wait_until(self, script: str, timeout: float = TIMEOUT_SECONDS) -> str:
        """Repeat the script until it succeeds. Return the output of that run."""
        def try_once() -> list[str]:
            status, output = self.try_run(script)
            return [] if status else [output]

        return wait_until(try_once, script, timeout)[0]

    def start(self, command: str, vt: int | None = None) -> Job:
        """Start one command, if vt is given in a session of its own on that VT."""
        on_vt = f"setsid -c {command} <>/dev/tty{vt}"
        return Job(self, str(next(self._job_ids)), on_vt if vt else command)

    def read(self, path: str) -> bytes:
        return gzip.decompress(base64.b64decode(self.run(f"gzip -1 <{shlex.quote(path)} | base64")))

    def write(self, path: str, text: str) -> None:
        self.run(f"printf %s {shlex.quote(text)} >{shlex.quote(path)}")

    def load_module(self, name: str) -> None:
        self.run(f"sh -e /modules/load-{name}")

    def get_vt_state(self, vt: int) -> str:
        """Such as "text auto keys" or "graphics process no-keys". A hang-up, as a getty makes, may fail one query."""
        return self.run(f"vtctl state /dev/tty{vt} 2>/dev/null || vtctl state /dev/tty{vt}").strip()

    def read_vt_text(self, vt: int) -> str:
        return self.run(f"tr -s ' ' </dev/vcs{vt}")

    def get_active_vt(self) -> int:
        return int(self.run("cat /sys/class/tty/tty0/active").removeprefix("tty"))

    def type(self, vt: int, text: str) -> None:
        """Put text in a VT's input queue, bypassing the keyboard."""
        self.run(f"vtctl type /dev/tty{vt} {shlex.quote(text)}")

    def screenshot(self, head: int = 0) -> Pixels:
        """Rows of RGB pixels."""
        self.monitor.call("screendump", filename=str(self._work_directory / "screen.ppm"), device="gpu", head=head)
        with Image.open(self._work_directory / "screen.ppm") as image:
            return numpy.array(image)

    def key(self, *chords: str) -> None:
        """Press and release keys by QEMU's names, such as "q", "ret" or "ctrl-alt-f2"."""
        for chord in chords:
            names = chord.split("-")
            for name in names:
                self.hold(name, True)
            for name in reversed(names):
                self.hold(name, False)
            if self._is_up:
                self.run(":")  # the keyboard's queue is short, so let the guest empty it

    def hold(self, name: str, down: bool) -> None:
        """Press or release a key, or a button such as "btn-left" or "btn-wheel-up"."""
        if name.startswith("btn-"):
            self.monitor.send_input("btn", {"down": down, "button": name.removeprefix("btn-")})
        else:
            self.monitor.send_input("key", {"down": down, "key": {"type": "qcode", "data": name}})

    def move(self, x: int, y: int) -> None:
        """A relative mouse motion, or a tablet position from 0 to 32767."""
        kind = "rel" if self.guest.pointer == "mouse" else "abs"
        self.monitor.send_input(kind, {"axis": "x", "value": x}, {"axis": "y", "value": y})

    def plug(self, width: int, height: int, head: int = 0) -> None:
        """Connect a monitor of that size to one of virtio's outputs; 0 by 0 unplugs the second."""
        request_size(self._work_directory / f"vnc{head}", width, height)
        # The driver asks for the sizes and then clears the event, so it would lose one that came in between.
        wait_until(lambda: not self.monitor.has_pending_hotplug(), "the driver to handle the hotplug")
