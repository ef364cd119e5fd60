"""Fixed point draws the same bytes on every CPU, with every instruction set and thread count.

`make test-cross` builds the ARM programs and passes the commands that run them."""

import json
import os
import shlex
import subprocess

import pytest

from gcode_files import make_scribble, make_tube
from harness import TIMEOUT_SECONDS, PROGRAM, ROOT, read_image
from knot import write_knot

BASELINE_X86_64 = ["qemu-x86_64", "-cpu", "qemu64", PROGRAM]
ARM64, ARMV7, ARMV5 = (shlex.split(os.environ[f"BARECUBE_{cpu}"]) for cpu in ("ARM64", "ARMV7", "ARMV5"))
HOST_CPU_FLAGS = open("/proc/cpuinfo").read().split()
# Each is a command, an instruction set and a thread count.
X86_64_CONFIGURATIONS = [
    ([PROGRAM], "scalar", 1),
    ([PROGRAM], "sse2", 7),
    ([PROGRAM] if "avx2" in HOST_CPU_FLAGS else ["qemu-x86_64", "-cpu", "max", PROGRAM], "avx2", 2),
    *([([PROGRAM], "avx512", 2)] if "avx512vl" in HOST_CPU_FLAGS else []),  # QEMU does not emulate it
]
ARM_CONFIGURATIONS = [(ARM64, "neon", 3), (ARMV5, "scalar", 2), (ARMV7, "neon", 2)]
# ARMv7 is built without FreeType and the optional importers; ARMv5 covers them on a 32-bit CPU.
ARM_CONFIGURATIONS_WITH_FEATURES = ARM_CONFIGURATIONS[:2]
MATRIX = os.environ.get("CROSS_MATRIX", "default")
assert MATRIX in ("default", "full"), f'CROSS_MATRIX must be default or full, not "{MATRIX}"'
SHADINGS = ["smooth", "flat", "unlit", "wire", "area", "ascii"]
OPTIONS = [
    *(f"--preset {name} --frames 9 --fps 2" for name in ("ascii", "vector", "outline", "barycentric", "facets")),
    *(f"--format {name}" for name in ("rgb565", "xrgb1555", "rgb888", "xbgr8888")),
    *(f"--rotate {degrees}" for degrees in (90, 180, 270)),
    "--projection ortho --up z",
    "--distance 0.55 --fov 150",
    "--distance 0.55 --fov 150 --shading wire",
    "--distance 200 --fov 0.6",
    "--distance 40",
    "--tumble --spin 311,-127,59 --frames 4 --fps 1",
    "--pivot 0.4,-0.2,0.1 --position 0.9,0.5,1.5 --frames 3 --fps 1",
    "--color #ff8000 --background #123456",
    "--size 8192x24 --fov 0.4",
    "--size 3x701 --fov 1",
]
FILES = """3mf-item-transforms.3mf 3mf-production-parts.3mf glb-color-ushort.glb glb-mirrored-node.glb
    glb-quantized.glb glb-texture-transform.glb glb-webp.glb obj-color-0-255.obj obj-concave-ngon.obj
    obj-georeferenced.obj obj-inverted-winding.obj ply-big-endian.ply ply-point-cloud.ply stl-ascii.stl
    stl-zero-normals.stl""".split()


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    directory = tmp_path_factory.mktemp("models")
    return {
        "cube": "cube",
        "rgb-cube": "rgb-cube",
        "knot": write_knot(directory / "knot.obj"),
        "dense": write_knot(directory / "dense.obj", rings=400, sides=40, texture="jpg"),
        "glass": write_knot(directory / "glass.obj", opacity=0.6),
    }


def render_frame(program, path, *options):
    """Returns the image and the statistics."""
    arguments = ["--output", "memory", "--size", "333x251", "--antialias", 4, "--save", path, "--stats", *options]
    result = subprocess.run([*program, *map(str, arguments)], capture_output=True, text=True, timeout=TIMEOUT_SECONDS)
    assert (result.returncode, result.stderr) == (0, ""), program
    return read_image(path), json.loads(result.stdout)


def select_arm_configurations(case_index):
    """Emulation is slow, so consecutive cases use the ARM CPUs in rotation unless CROSS_MATRIX=full."""
    return ARM_CONFIGURATIONS if MATRIX == "full" else [ARM_CONFIGURATIONS[case_index % len(ARM_CONFIGURATIONS)]]


def assert_same_on_every_cpu(directory, *options, arm_configurations=ARM_CONFIGURATIONS_WITH_FEATURES):
    expected = None
    for program, simd, threads in X86_64_CONFIGURATIONS + arm_configurations:
        image, stats = render_frame(program, directory / "frame.ppm", *options, "--math", "fixed", "--simd", simd,
                                    "--threads", threads)
        assert (stats["math"], stats["simd"], stats["threads"]) == ("fixed", simd, threads)
        expected = image if expected is None else expected
        assert (image != expected).any(axis=2).sum() == 0, f"{program[0]} with {simd}"
    assert (expected != expected[0, 0]).any(), "the image is blank"


@pytest.mark.parametrize("model, shading, case_index", [
    (model, shading, row + column)  # every model and shading occurs with each sample count and ARM CPU
    for row, model in enumerate(["cube", "rgb-cube", "knot", "dense", "glass"])
    for column, shading in enumerate(SHADINGS)])
def test_shadings(tmp_path, models, model, shading, case_index):
    assert_same_on_every_cpu(tmp_path, models[model], "--shading", shading, "--antialias", 1 if case_index % 2 else 4,
                             arm_configurations=select_arm_configurations(case_index))


@pytest.mark.parametrize("case_index, options", list(enumerate(OPTIONS)))
def test_options(tmp_path, models, case_index, options):
    assert_same_on_every_cpu(tmp_path, models["rgb-cube" if case_index % 2 else "knot"], *shlex.split(options),
                             arm_configurations=select_arm_configurations(case_index))


@pytest.mark.parametrize("name", FILES)
def test_files(tmp_path, name):
    assert_same_on_every_cpu(tmp_path, ROOT / "tests/data/awkward" / name)


@pytest.mark.parametrize("shading", ["smooth", "flat"])
def test_an_animation(tmp_path, shading):
    assert_same_on_every_cpu(tmp_path, ROOT / "tests/data/animated.gltf", "--shading", shading, "--fps", 0.75,
                             "--frames", 2)


def test_the_overlay(tmp_path):
    assert_same_on_every_cpu(tmp_path, "--text", "Größe 42", "--progress", 37)


@pytest.mark.parametrize("text", [make_tube(), make_scribble(0)], ids=["triangles", "impostors"])
def test_gcode(tmp_path, text):
    path = tmp_path / "print.gcode"
    path.write_text(text)
    assert_same_on_every_cpu(tmp_path, path, "--progress", 60)


@pytest.mark.parametrize("math", ["float", "fixed"])
@pytest.mark.parametrize("shading", SHADINGS)
def test_the_default_build_runs_on_the_oldest_x86_64(tmp_path, models, math, shading):
    options = [models["glass" if shading == "flat" else "knot"], "--math", math, "--shading", shading]
    image, stats = render_frame(BASELINE_X86_64, tmp_path / "old.ppm", *options)
    assert stats["simd"] == "sse2"
    native, _ = render_frame([PROGRAM], tmp_path / "native.ppm", *options)
    assert image.any() and (image == native).all()


@pytest.mark.parametrize("program", [BASELINE_X86_64, ARM64, ARMV7], ids=["sse2", "arm64", "armv7"])
def test_pbr_differs_between_cpus_only_by_rounding(tmp_path, models, program):
    expected, _ = render_frame([PROGRAM], tmp_path / "native.ppm", models["knot"], "--shading", "pbr")
    image, _ = render_frame(program, tmp_path / "frame.ppm", models["knot"], "--shading", "pbr")
    assert expected.any() and (abs(image.astype(int) - expected).max(axis=2) > 3).mean() < 0.001


def test_an_armv7_without_neon_selects_the_scalar_kernel(tmp_path):
    without_neon = [word.replace("cortex-a8", "cortex-a8,neon=off") for word in ARMV7]
    assert render_frame(ARMV7, tmp_path / "frame.ppm", "--math", "fixed")[1]["simd"] == "neon"
    assert render_frame(without_neon, tmp_path / "frame.ppm", "--math", "fixed")[1]["simd"] == "scalar"
