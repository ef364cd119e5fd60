"""Runs the executable that $BARECUBE names."""

import functools
import json
import os
import re
import signal
import socket
import subprocess
import time
from pathlib import Path

import numpy
import pytest
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = str(Path(os.environ.get("BARECUBE", ROOT / "build/barecube")).resolve())
HAS_FLOAT = os.environ.get("BARECUBE_MATH", "float") == "float"
SOAK_SCALE = int(os.environ.get("SOAK_SCALE", 1))
TIMEOUT_SECONDS = 120  # only a failing test waits this long

# barecube keeps inherited SIG_IGN dispositions, which nohup or a shell's & would set for these signals.
for signal_number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTSTP):
    if signal.getsignal(signal_number) == signal.SIG_IGN:
        signal.signal(signal_number, signal.SIG_DFL)


def has_feature(name):
    return name in os.environ.get("BARECUBE_FEATURES", name).split()


DEFAULT_SHADING = "pbr" if HAS_FLOAT and has_feature("pbr") else "smooth"


@functools.cache
def is_sanitized():
    return bool(re.search(rb"__[at]san_init", Path(PROGRAM).read_bytes()))


def needs(feature):
    """Skips a test if the feature is disabled in the build."""
    return pytest.mark.skipif(not has_feature(feature), reason=f"built without {feature}")


def command(*arguments):
    return [PROGRAM, *(argument if isinstance(argument, bytes) else str(argument) for argument in arguments)]


def run(*arguments, status=0, **run_arguments):
    """Runs to completion, checks the exit status, and returns the result with its output decoded."""
    result = subprocess.run(command(*arguments), stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8",
                            timeout=TIMEOUT_SECONDS, **run_arguments)
    assert result.returncode == status, result.stderr
    return result


def with_fixed_distance(options):
    """Makes the camera independent of the model and its motion, unless the options set a distance."""
    return options if {"--preset", "--distance"} & set(map(str, options)) else ("--distance", 3.2, *options)


def stats(*options):
    return json.loads(run("--output", "memory", "--stats", *options).stdout)


def read_image(path):
    with Image.open(path) as image:
        return numpy.asarray(image.convert("RGB"))


def write_fan(path, triangles):
    """Writes a flat OBJ model that its triangle count identifies."""
    vertices = "".join(f"v {i} {i * i / triangles} 0\n" for i in range(triangles + 2))
    path.write_text(vertices + "".join(f"f 1 {i + 2} {i + 3}\n" for i in range(triangles)))
    return path


def wait_until(condition):
    """Polls the condition, and returns its first true value."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, f"condition still false after {TIMEOUT_SECONDS} s"
        time.sleep(0.01)
    return value


def is_listening(path):
    """The socket file exists from bind(), but accepts connections only from listen()."""
    with socket.socket(socket.AF_UNIX) as connection:
        return connection.connect_ex(str(path)) == 0


class Running:
    """A barecube process that renders to memory and listens on a control socket."""

    def __init__(self, directory, options, popen_arguments, control=None):
        directory.mkdir()
        self.socket = control or directory / "control"
        self.log, self.image_path = directory / "log", directory / "last.ppm"
        arguments = command("--output", "memory", "--size", "320x240", "--control", self.socket,
                            "--save", self.image_path, *options)
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(arguments, **{"stdin": subprocess.DEVNULL, "stderr": log} | popen_arguments)

    def wait_until_ready(self):
        def is_ready():
            assert self.process.poll() is None, self.read_log()
            try:
                return self.status()["state"] != "Loading"
            except (FileNotFoundError, ConnectionRefusedError):
                return False

        wait_until(is_ready)

    def ctl(self, *words, **run_arguments):
        return run("ctl", "--control", self.socket, *words, **run_arguments)

    def connect(self):
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(str(self.socket))
            connection.settimeout(TIMEOUT_SECONDS)
            return connection.dup()

    def send(self, *words):
        """Sends a request without spawning barecube ctl, and returns the connection for read_reply()."""
        connection = self.connect()
        connection.sendall(b"".join(os.fsencode(str(word)) + b"\0" for word in words))
        connection.shutdown(socket.SHUT_WR)
        return connection

    def request(self, *words):
        result, text = read_reply(self.send(*words))
        assert result == "ok", text
        return text

    def status(self):
        return json.loads(self.request("status"))

    def read_log(self):
        return self.log.read_text(encoding="utf-8")

    def quit(self):
        """Stops the process, and returns its last frame."""
        self.request("quit")
        assert self.process.wait(TIMEOUT_SECONDS) == 0, self.read_log()
        return read_image(self.image_path)

    def get_resource_usage(self):
        """Returns the resident set size in KiB and the number of open file descriptors."""
        proc = Path("/proc") / str(self.process.pid)
        fields = dict(line.split(":", 1) for line in (proc / "status").read_text().splitlines())
        return int(fields["VmRSS"].split()[0]), len(os.listdir(proc / "fd"))

    def count_wakeups(self):
        """Returns the main thread's voluntary context switches."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(r"^voluntary_ctxt_switches:\s*(\d+)", status, re.MULTILINE)[1])

    def get_cpu_seconds(self):
        """Returns the user and system time of all threads."""
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def close(self):
        self.process.kill()
        self.process.wait()


def read_reply(connection):
    with connection, connection.makefile(encoding="utf-8") as reply:
        return reply.readline().strip(), reply.read()
