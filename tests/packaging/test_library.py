"""The installed library, from a client program's side."""

import hashlib
import re

import numpy
import pytest
from PIL import Image

from shell import PROJECT, run, list_symbols

STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]
HEADERS = sorted(path.name for path in (PROJECT / "include/barecube").iterdir())
EXAMPLES = sorted(path.stem for path in (PROJECT / "docs/examples").glob("*.c"))
# SHA-256 of the examples as version 1.0.0 shipped them.
VERSION_1_EXAMPLES = {
    "into_buffer": "5b3bcf3e439b08830e4e8637c2563d1f807da273ef4434c68eebdca1fb8f1d1a",
    "own_meshes": "a254ac941b0d8e4708f060c398148d75db60026657b445909b855595dd49342d",
    "own_screen": "258ab34be35b3251b9ebf0f454aeca675f86ebd097572e3ec60b82bdaf7d9693",
}


def query_pkg_config(prefix, *options):
    return run("pkg-config", *options, "barecube", PKG_CONFIG_PATH=f"{prefix}/lib/pkgconfig").split()


def build_program(prefix, source, directory, *options, compiler="gcc"):
    program = directory / source.stem
    run(compiler, *STRICT, *options, source, *query_pkg_config(prefix, "--cflags", "--libs"),
        f"-Wl,-rpath,{prefix}/lib", "-o", program)
    return program


def get_example_path(prefix, name):
    return prefix / "share/doc/barecube/examples" / f"{name}.c"


def read_pixels(path):
    return numpy.asarray(Image.open(path).convert("RGB")).astype(int)


def test_exactly_the_declared_functions_are_exported(prefix):
    text = "".join(path.read_text() for path in (prefix / "include/barecube").iterdir())
    declared = set(re.findall(r"^BC_API [^(]*?(\w+)\(", text, re.MULTILINE))
    symbols = list_symbols(prefix / "lib/libbarecube.so", "--dynamic", "--defined-only")
    assert {name for name, kind in symbols if kind != "A"} == declared, "see packaging/libbarecube.map"


def test_every_exported_function_has_a_symbol_version(prefix):
    table = run("nm", "--dynamic", "--defined-only", prefix / "lib/libbarecube.so")
    functions = re.findall(r" T (\S+)", table)
    assert functions and all(re.fullmatch(r"bc_\w+@@BARECUBE_2\.\d+", name) for name in functions)


def test_the_archive_defines_only_bc_names(prefix):
    names = {name for name, _ in list_symbols(prefix / "lib/libbarecube.a", "--extern-only", "--defined-only")}
    assert names and {name for name in names if not name.startswith("bc_")} == set()


def test_the_only_global_state_is_janssons_saved_allocator(prefix):
    """That one, in src/import/gltf/json.c, is the exception that docs/library.md states."""
    table = run("objdump", "--syms", prefix / "lib/libbarecube.a")
    assert re.findall(r" O \.(?:data(?!\.rel\.ro)|bss)\S*\s+\w+ (.*)", table) == ["host"]


def test_the_library_neither_exits_nor_prints_nor_links_assimp(prefix):
    library = prefix / "lib/libbarecube.so"
    used = {name for name, _ in list_symbols(library, "--dynamic", "--undefined-only")}
    assert used & {"exit", "abort", "printf", "puts", "perror", "stdout", "stderr", "__assert_fail"} == set()
    assert "assimp" not in run("ldd", library) + run("ldd", prefix / "bin/barecube")
    assert "soname: [libbarecube.so.2]" in run("readelf", "--dynamic", library)


@pytest.mark.parametrize("header", HEADERS)
@pytest.mark.parametrize("compiler", [
    "gcc -xc -std=c23", "gcc -xc -std=c99", "clang-22 -xc", "g++ -xc++ -std=c++23", "g++ -xc++ -std=c++11",
    "clang++-22 -xc++"])
def test_each_header_is_self_contained(prefix, header, compiler):
    run(*compiler.split(), *STRICT, *query_pkg_config(prefix, "--cflags"), "-fsyntax-only",
        "-include", f"barecube/{header}", "/dev/null")


def test_a_cpp_program_links_and_sees_the_packaged_version(prefix, tmp_path):
    source = tmp_path / "version.cpp"
    source.write_text("#include <barecube/barecube.h>\n#include <cstdio>\nint main() { std::puts(bc_version()); }\n")
    program = build_program(prefix, source, tmp_path, compiler="g++")
    assert run(program).split() == query_pkg_config(prefix, "--modversion")


@pytest.mark.parametrize("name", VERSION_1_EXAMPLES)
def test_the_version_1_examples_are_unchanged(prefix, name):
    """The tests below compile and run them, which shows source compatibility only while they stay as they were."""
    assert hashlib.sha256(get_example_path(prefix, name).read_bytes()).hexdigest() == VERSION_1_EXAMPLES[name]


@pytest.mark.parametrize("name", EXAMPLES)
def test_each_example_builds_against_the_installation(prefix, tmp_path, name):
    program = build_program(prefix, get_example_path(prefix, name), tmp_path)
    assert f"libbarecube.so.2 => {prefix}/lib/" in run("ldd", program)


def test_the_buffer_example_draws_and_reports_damage(prefix, tmp_path):
    program = build_program(prefix, get_example_path(prefix, "into_buffer"), tmp_path)
    report = run(program, "cube", tmp_path / "cube.png")
    first, *_, last = [tuple(map(int, re.findall(r"\d+", line))) for line in report.splitlines()]
    assert first == (320, 240, 0, 0)
    width, height, x, y = last
    assert width < 320
    drawn = abs(read_pixels(tmp_path / "cube.png") - (0x20, 0x28, 0x30)).max(axis=2) > 12
    assert drawn.sum() == drawn[y:y + height, x:x + width].sum() > 10000


def test_the_touch_example_marks_the_picked_point_over_its_interface(prefix, tmp_path):
    program = build_program(prefix, get_example_path(prefix, "touch_a_part"), tmp_path)
    assert run(program, "cube", tmp_path / "touch.ppm").strip() == "touched object 0"
    pixels = read_pixels(tmp_path / "touch.ppm")
    assert [tuple(pixels[0, x]) for x in (0, 16)] == [(0xa0,) * 3, (0x60,) * 3]
    rows, columns = (pixels == (255, 255, 0)).all(axis=2).nonzero()
    assert (len(rows), columns.mean(), rows.mean()) == (25, 211, 119)


def test_the_buffer_example_links_the_archive_through_pkg_config(prefix, tmp_path):
    flags = ["-l:libbarecube.a" if flag == "-lbarecube" else flag
             for flag in query_pkg_config(prefix, "--static", "--cflags", "--libs")]
    run("gcc", get_example_path(prefix, "into_buffer"), *flags, "-o", tmp_path / "program")
    assert "libbarecube" not in run("ldd", tmp_path / "program")
    assert "missing.stl" in run(tmp_path / "program", "missing.stl", tmp_path / "unused.ppm", status=1)


def test_the_mesh_example_needs_no_fpu_and_shows_each_pyramid(prefix, tmp_path):
    program = build_program(prefix, get_example_path(prefix, "own_meshes"), tmp_path, "-mgeneral-regs-only")
    run(program, tmp_path / "ring.ppm")
    hues = (read_pixels(tmp_path / "ring.ppm") > 0) @ (4, 2, 1)
    assert numpy.bincount(hues.ravel(), minlength=8).min() > 500


def count_pixels_by_hue(path):
    """Counts the saturated red, green and blue pixels."""
    pixels = read_pixels(path).astype(int)
    return [int((2 * pixels[..., k] - pixels.sum(axis=2) > 20).sum()) for k in range(3)]


def test_the_robot_arm_example_keeps_its_links_apart(prefix, tmp_path):
    link = tmp_path / "link.obj"
    link.write_text("v -0.005 0 0\nv 0.005 0 0\nv 0.005 0 0.04\nv -0.005 0 0.04\nf 1 2 3 4\n")
    program = build_program(prefix, get_example_path(prefix, "robot_arm"), tmp_path)
    run(program, tmp_path / "arm.png", *[link] * 4)
    orange, _, blue = count_pixels_by_hue(tmp_path / "arm.png")
    assert min(orange, blue) > 1000


def test_the_node_example_tints_a_node(prefix, tmp_path):
    program = build_program(prefix, get_example_path(prefix, "posed_nodes"), tmp_path)
    run(program, tmp_path / "posed.png", PROJECT / "tests/data/animated.gltf", "Flag", "Wood")
    red, _, blue = count_pixels_by_hue(tmp_path / "posed.png")
    assert min(red, blue) > 1000


def test_the_surface_example_draws_a_saddle_and_its_axes(prefix, tmp_path):
    run(build_program(prefix, get_example_path(prefix, "live_surface"), tmp_path), tmp_path / "surface.png")
    assert min(count_pixels_by_hue(tmp_path / "surface.png")) > 20
    assert len(numpy.unique(read_pixels(tmp_path / "surface.png")[140:170, 110:140, 0])) > 10


def test_the_screen_example_reports_a_missing_model(prefix, tmp_path):
    """With a model it would take over the host's display, so tests/vm runs that case."""
    program = build_program(prefix, get_example_path(prefix, "own_screen"), tmp_path)
    assert "missing.stl" in run(program, "missing.stl", status=1)
