"""Fixtures for tests of the command. The helpers themselves are in harness.py."""

import contextlib
import fcntl
import itertools
import os
import pty
import math
import shutil
import tempfile
import termios
import threading
from pathlib import Path

import pytest

import harness
import model_files


def pytest_addoption(parser):
    parser.addoption("--max-cases", type=int, metavar="N", help="run at most N cases of each parametrized test")


def pytest_collection_modifyitems(config, items):
    """Reduces the suite for the builds that repeat it. Every test function that is not marked slow still runs."""
    if harness.is_sanitized():
        for item in items:
            if item.get_closest_marker("slow"):
                item.add_marker(pytest.mark.skip(reason="too slow under a sanitizer"))
    if max_cases := config.getoption("--max-cases"):
        selected = []
        for _, group in itertools.groupby(items, lambda item: item.nodeid.partition("[")[0]):
            cases = list(group)
            selected += cases[::math.ceil(len(cases) / max_cases)]
        config.hook.pytest_deselected(items=[item for item in items if item not in selected])
        items[:] = selected


@pytest.fixture
def render(tmp_path):
    """render(*options) renders to memory and returns the last frame as rows of RGB bytes."""
    frame_indices = itertools.count()

    def render_frame(*options, size="320x240"):
        path = tmp_path / f"frame-{next(frame_indices)}.ppm"
        harness.run("--output", "memory", "--size", size, "--save", path, *harness.with_fixed_distance(options))
        return harness.read_image(path)

    return render_frame


@pytest.fixture
def workspace(tmp_path, render):
    """A model_files.Workspace, for tests that write their own models."""
    return model_files.Workspace(tmp_path, render)


@pytest.fixture
def socket_directory():
    """A directory whose path fits in sockaddr_un, which tmp_path may not."""
    directory = Path(tempfile.mkdtemp(prefix="barecube-", dir="/tmp"))
    yield directory
    shutil.rmtree(directory)


@pytest.fixture
def start(socket_directory):
    """start(*options) returns a harness.Running that has finished loading."""
    started = []

    def start_process(*options, control=None, **popen_arguments):
        options = harness.with_fixed_distance(options)
        started.append(harness.Running(socket_directory / str(len(started)), options, popen_arguments, control))
        started[-1].wait_until_ready()
        return started[-1]

    yield start_process
    for running in started:
        running.close()


def read_output(master, output):
    with contextlib.suppress(OSError):
        while data := os.read(master, 65536):
            output += data


@pytest.fixture
def start_on_terminal(start):
    """Starts a process on a terminal, and gives it press(keys) and its output so far."""
    masters = []

    def start_process(*options):
        master, terminal = pty.openpty()
        masters.append(master)
        output = bytearray()
        threading.Thread(target=read_output, args=[os.dup(master), output], daemon=True).start()
        running = start("--output", "terminal", "--size", "80x40", *options, stdin=terminal, stdout=terminal,
                        start_new_session=True, preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))
        os.close(terminal)
        running.output = output
        running.press = lambda keys: os.write(master, keys.encode())
        return running

    yield start_process
    for master in masters:
        os.close(master)


@pytest.fixture
def endless_models(socket_directory):
    """A large file with an error on its last line, listed so often that loading lasts until the file is replaced."""
    path = socket_directory / "e.obj"
    path.write_text("v 0.1 0.2 0.3\n" * 500_000 + "f 1 2 9999999\n")
    return [path] * 2000
