"""mk/abi.py accepts the compatible changes to a small library, and rejects the others."""

import sys

import pytest

from shell import PROJECT, run

HEADER = """#include <barecube/base.h>
enum mode { MODE_A, MODE_B };
struct options { int width, height; enum mode mode; void *data; BC_RESERVED(4); };
struct job { struct options options; int priority; };
struct handle;
"""
SOURCE = """#include "include/handle.h"
#include "src/handle.h"
BC_API int start(struct handle *handle, const struct job *job, int flags) { return handle->state + job->priority; }
BC_API void stop(void) {}
"""
PRIVATE_HEADER = "struct handle { int state; };\n"


def run_abi_tool(directory, action, old="", new="", status=0):
    """Builds the library with one text replacement, and runs the tool on it."""
    files = {"include/handle.h": HEADER, "src/handle.h": PRIVATE_HEADER, "library.c": SOURCE}
    assert old in "".join(files.values())
    for name, text in files.items():
        (directory / name).parent.mkdir(exist_ok=True)
        (directory / name).write_text(text.replace(old, new))
    run("gcc", "-g", "-shared", "-fPIC", "-fvisibility=hidden", f"-I{PROJECT}/include", "library.c", "-o",
        "library.so", cwd=directory)
    return run(sys.executable, PROJECT / "mk/abi.py", action, "library.so", "include", "baseline.abi", cwd=directory,
               status=status)


@pytest.mark.parametrize("old, new", [
    ("", ""),
    ("BC_RESERVED(4)", "int64_t timeout; BC_RESERVED(3)"),
    ("BC_RESERVED(4)", "int x, y; const char *name; BC_RESERVED(2)"),
    ("BC_RESERVED(4)", "int64_t corners[4]"),
    ("MODE_B", "MODE_B, MODE_C"),
    ("BC_API void stop", "BC_API void pause(void) {}\nBC_API void stop"),
    ("int state;", "double time; int state;"),
])
def test_a_compatible_change_passes(tmp_path, old, new):
    run_abi_tool(tmp_path, "update")
    assert "is compatible" in run_abi_tool(tmp_path, "check", old, new)


@pytest.mark.parametrize("old, new", [
    ("BC_RESERVED(4)", "int64_t timeout; BC_RESERVED(4)"),
    ("BC_RESERVED(4)", "BC_RESERVED(3)"),
    ("void *data; BC_RESERVED(4)", "int64_t timeout; void *data; BC_RESERVED(3)"),
    ("int width, height", "int height, width"),
    ("int width, height", "int width; short height"),
    ("int priority;", "int priority; void *data;"),
    ("MODE_A, MODE_B", "MODE_A, MODE_C, MODE_B"),
    ("int flags", "int flags, int count"),
    ("BC_API void stop(void) {}", ""),
])
def test_an_incompatible_change_fails(tmp_path, old, new):
    run_abi_tool(tmp_path, "update")
    assert "breaks the ABI" in run_abi_tool(tmp_path, "check", old, new, status=1)
