"""Fails each allocation and thread creation in turn, inside other libraries too. Each failure must result in the
correct image, a warning or a one-line error, with no leak."""

import os
import re
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from gcode_files import make_tube
from harness import TIMEOUT_SECONDS, PROGRAM, ROOT
from knot import write_knot

BUILD = Path(PROGRAM).parent
MODELS = ROOT / "tests/data/awkward"
IN_MEMORY = [PROGRAM, "--output", "memory", "--size", "200x150", "--threads", "3"]
# Without a limit, a load that happens to be slow reads the cgroup's files, which allocates.
DETERMINISTIC = [*IN_MEMORY, "--max-memory", "1G"]
IMAGE_NAME = "image.png"
# How Debian 12's libraries mishandle their own allocation failures, which a caller cannot detect or prevent.
KNOWN_LIBRARY_BUGS = {
    "libharfbuzz": "a different image",  # it substitutes empty objects, and Raqm does not expose their status
    "libraqm": "status -",  # raqm_layout() dereferences the null pointer
    "libwebp": "status -",  # the lossless decoder frees an uninitialized pointer
}


@dataclass
class Outcome:
    status: int
    messages: list[str]
    image: bytes | None
    request_count: int = 0
    leaks: tuple[int, ...] = ()  # blocks, pages and descriptors
    caller: str = ""  # the object that made the failed request


def read_outcome(work_directory):
    image, report, caller = work_directory / IMAGE_NAME, work_directory / "report", work_directory / "caller"
    outcome = Outcome(os.waitstatus_to_exitcode(int((work_directory / "status").read_text())),
                      (work_directory / "messages").read_text().splitlines(),
                      image.read_bytes() if image.exists() else None)
    if report.exists():
        outcome.request_count, *leaks = map(int, report.read_text().split())
        outcome.leaks = tuple(leaks)
    if caller.exists():
        outcome.caller = Path(caller.read_text()).name.partition(".")[0]
    return outcome


def run_with_failures(directory, command, fail_indices):
    """Runs the command once for each index in the range, and returns the outcomes."""
    work_directories = [directory / str(index) for index in fail_indices]
    for work_directory in work_directories:
        work_directory.mkdir(exist_ok=True)
    environment = {"LD_PRELOAD": str(BUILD / "tests/failing_allocator.so"), "MALLOC_PERTURB_": "165",
                   "FIRST_INDEX": str(fail_indices[0]), "LAST_INDEX": str(fail_indices[-1])}
    subprocess.run(list(map(str, command)), cwd=directory, env=environment, stdin=subprocess.DEVNULL,
                   stdout=subprocess.PIPE, check=True, timeout=TIMEOUT_SECONDS + len(fail_indices))
    return list(map(read_outcome, work_directories))


def run_without_failure(directory, command):
    return run_with_failures(directory, command, range(1))[0]


def find_defect(outcome, baseline):
    if outcome.status not in (0, 1):
        return f"status {outcome.status} {outcome.messages}"
    if any(outcome.leaks):
        return f"leaked {outcome.leaks} after {outcome.messages}"
    if outcome.status == 1 and not re.search("memory|start a thread", "".join(outcome.messages[-1:]), re.IGNORECASE):
        return f"the error does not name the cause: {outcome.messages}"
    if outcome.status == 0 and outcome.image != baseline.image and outcome.messages == baseline.messages:
        return "a different image, and no warning"
    return None


def fail_each_request(directory, *command):
    baseline = run_without_failure(directory, command)
    assert (baseline.status, baseline.leaks) == (0, (0, 0, 0)), baseline.messages
    assert baseline.image
    outcomes = run_with_failures(directory, command, range(1, baseline.request_count + 1))
    assert any(outcome.status == 1 for outcome in outcomes)
    defects = [f"request {index}, from {outcome.caller}: {defect}" for index, outcome in enumerate(outcomes, 1)
               if (defect := find_defect(outcome, baseline))
               and not defect.startswith(KNOWN_LIBRARY_BUGS.get(outcome.caller, ()))]
    if defects:
        pytest.fail("\n".join(defects), pytrace=False)


@pytest.mark.parametrize("options", [
    "cube", "rgb-cube --math fixed --shading wire --frames 3", "--preset ascii --rotate 90 --format rgb565",
    "--text Größe --progress 40", "cube triangle --interval 1 --fps 1 --frames 3 --stats",
    "--output terminal --size 40x20 --frames 1", f"--config '{ROOT}/systemd/barecube.conf' --control socket --frames 2",
])
def test_the_command(tmp_path, options):
    fail_each_request(tmp_path, *IN_MEMORY, "--spin", "0,0,0", "--save", IMAGE_NAME, *shlex.split(options))


@pytest.mark.parametrize("name", [
    "stl-ascii.stl", "stl-zero-normals.stl", "obj-concave-ngon.obj", "ply-big-endian.ply", "ply-point-cloud.ply",
    "3mf-production-parts.3mf", "glb-quantized.glb", "glb-webp.glb", "dae-z-up.dae", "../draco/packed.glb",
    "../animated.gltf",
])
def test_each_importer(tmp_path, name):
    fail_each_request(tmp_path, *IN_MEMORY, "--save", IMAGE_NAME, MODELS / name)


def test_gcode(tmp_path):
    (tmp_path / "tube.gcode").write_text(make_tube(4))
    fail_each_request(tmp_path, *IN_MEMORY, "--save", IMAGE_NAME, "--progress", 50, tmp_path / "tube.gcode")


@pytest.mark.parametrize("texture, opacity", [("png", 1), ("jpg", 0.5), ("tga", 1)])
def test_a_textured_model(tmp_path, texture, opacity):
    model = write_knot(tmp_path / "knot.obj", texture=texture, opacity=opacity)
    fail_each_request(tmp_path, *IN_MEMORY, "--save", IMAGE_NAME, model)


@pytest.mark.parametrize("example", ["into_buffer cube", "own_meshes", "live_surface"])
def test_the_library_through_its_examples(tmp_path, example):
    name, *arguments = example.split()
    fail_each_request(tmp_path, BUILD / "docs/examples" / name, *arguments, IMAGE_NAME)


@pytest.mark.parametrize("math", ["float", "fixed"])
def test_an_animated_frame_allocates_nothing(tmp_path, math):
    command = [*DETERMINISTIC, ROOT / "tests/data/animated.gltf", "--math", math, "--fps", "10", "--frames"]
    short, long = (run_without_failure(tmp_path, [*command, frames]) for frames in (3, 30))
    assert (short.status, long.status) == (0, 0)
    assert long.request_count == short.request_count > 0


@pytest.mark.parametrize("math", ["float", "fixed"])
@pytest.mark.parametrize("options", [
    "", "--shading smooth", "--shading wire", "--shading ascii", "--antialias 1 --rotate 270 --format rgb565",
    "--distance 0.6 --fov 120", "--position 2,0,0 --pivot -2,0,0", "--text Steady --progress 50",
    "--output terminal --size 60x30 --fps 240",
])
@pytest.mark.parametrize("opacity", [1, 0.5])
def test_a_steady_frame_allocates_nothing(tmp_path, opacity, options, math):
    model = write_knot(tmp_path / "knot.obj", opacity=opacity)
    command = [*DETERMINISTIC, model, "--math", math, "--spin", "170,310,50", *options.split(), "--frames"]
    short, long = (run_without_failure(tmp_path, [*command, frames]) for frames in (3, 60))
    assert (short.status, long.status) == (0, 0)
    assert long.request_count == short.request_count > 0
