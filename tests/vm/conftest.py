"""Tests on real kernels. The program under test is $BARECUBE."""

import contextlib
import os
from collections.abc import Callable, Iterator
from typing import Any

import pytest

from console import Console
from rig import KERNELS, Guest, Machine
from screens import BARECUBE

# Without VM_MATRIX=full, tests that are parametrized by kernel or firmware run with these values only.
DEFAULT_KERNEL = "6.1"
DEFAULT_FIRMWARE = "simpledrm"
# Both kernels, with page flips, DirtyFB, real vblank, a 16-bit format, and fbdev with and without panning.
# test_drivers.py covers bochs.
DEFAULT_DISPLAYS = {("virtio", "6.12"), ("vkms", "6.1"), ("vesafb24", "6.1"), ("cirrusfb", "6.12")}


def is_in_default_matrix(item: pytest.Item) -> bool:
    parameters = item.callspec.params if hasattr(item, "callspec") else {}
    if item.get_closest_marker("full_matrix"):
        return False
    if item.name.startswith("test_display["):
        return (parameters["display"], parameters["kernel"]) in DEFAULT_DISPLAYS
    kernel = parameters.get("kernel", parameters.get("machine"))
    return kernel not in set(KERNELS) - {DEFAULT_KERNEL} and parameters.get("firmware") in (None, DEFAULT_FIRMWARE)


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    matrix = os.environ.get("VM_MATRIX", "default")
    if matrix not in ("default", "full"):
        raise pytest.UsageError(f'VM_MATRIX must be default or full, not "{matrix}"')
    if matrix == "default":
        config.hook.pytest_deselected(items=[item for item in items if not is_in_default_matrix(item)])
        items[:] = filter(is_in_default_matrix, items)


def create_machine(**guest: Any) -> Machine:
    """Takes the fields of a Guest. The program is /usr/local/bin/barecube."""
    files = {"/usr/local/bin/barecube": BARECUBE, **guest.pop("files", {})}
    return Machine(Guest(files=files, **guest))


@pytest.fixture
def boot() -> Iterator[Callable[..., Machine]]:
    """create_machine() for one test."""
    with contextlib.ExitStack() as machines:
        yield lambda **guest: machines.enter_context(create_machine(**guest))


@pytest.fixture
def console(machine: Machine) -> Iterator[Console]:
    """A shell on a VT of the module's own machine."""
    session = Console(machine)
    yield session
    session.log_out()
