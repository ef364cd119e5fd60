"""The build's variables, and the minimal builds."""

import json
import os
import re

import pytest

from shell import MINIMAL, make, run

OBJECT = "src/base/message.o"
UNOPTIMIZED = "CFLAGS=-O0 -Dalways_inline=unused"  # the fastest to compile


def test_every_feature_is_found_once_deps_has_run(clone):
    commands = make(clone, "--dry-run")
    assert "features: drm png " in commands and "disabled:" not in commands


def test_a_feature_that_is_not_found_is_disabled_and_named(clone):
    commands = make(clone, "--dry-run", "PKG_CONFIG=false")
    assert re.search(r"disabled: drm \(libdrm-dev\) png \(libpng-dev\)", commands)
    assert "-DBC_HAVE_DRM" not in commands


@pytest.mark.parametrize("variables, expected_message", [
    (["FEATURES=png", "PKG_CONFIG=false"], "png (libpng-dev)"),
    (["FEATURES=meshopt", "LDFLAGS=-static"], "as a static library"),
    (["FEATURES=pgn"], "Choose from: drm png"),
    (["install", "PREFIX=~/.local"], "must be an absolute path"),
    (["clean", "BUILD=my build"], "without whitespace"),
    (["FEATURES=pbr", "MATH=fixed"], "pbr, which cannot be built with MATH=fixed"),
    (["MATH=double"], "float or fixed"),
    (["CC=no-such-compiler"], "make deps"),
    (["CC=gcc -U__GNUC__ -D__GNUC__=15"], "needs GCC 16 or Clang 22"),
    (["CC=arm-linux-gnueabi-gcc -U__GNUC__ -D__GNUC__=11"], "needs GCC 12 or later"),
])
def test_a_build_that_is_impossible_stops_with_the_cause(clone, variables, expected_message):
    assert expected_message in make(clone, *variables, status=2)


@pytest.mark.parametrize("change", [
    "CFLAGS=-O1", "CPPFLAGS=-DNAME='\"it\"'", "CC=clang-22", "FEATURES=png", "MATH=fixed"])
def test_objects_are_rebuilt_when_a_setting_changes_and_only_then(clone, tmp_path, change):
    goal = [f"BUILD={tmp_path}", tmp_path / OBJECT]
    make(clone, *goal)
    make(clone, "--question", *goal)
    make(clone, "--question", *goal, change, status=1)
    make(clone, *goal, change)
    make(clone, "--question", *goal, change)


def test_a_default_compiler_that_is_too_old_is_skipped(clone, tmp_path):
    (tmp_path / "cc").write_text('#!/bin/sh\nexec gcc -U__GNUC__ -D__GNUC__=15 "$@"\n')
    (tmp_path / "cc").chmod(0o755)
    commands = make(clone, "--dry-run", f"BUILD={tmp_path}/build", PATH=f"{tmp_path}:{os.environ['PATH']}")
    assert set(re.findall(r"&& +(\S+) -std=gnu23 ", commands)) in ({"gcc-16"}, {"clang-22"})


def test_deps_explains_that_apt_has_no_supported_compiler(clone, tmp_path):
    """The stubs make every package look installed, and every compiler too old and absent from apt's lists."""
    stubs = {"dpkg-query": "echo install ok installed", "apt-cache": ":", "apt-get": "exit 100",
             **dict.fromkeys(["cc", "gcc-16", "clang-22"], "exit 1")}
    for name, script in stubs.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    output = make(clone, "deps", "run", PATH=f"{tmp_path}:{os.environ['PATH']}", status=2)
    assert "needs GCC 16 or Clang 22" in output and "neither gcc-16 nor clang-22" in output


def test_a_disabled_features_directories_are_not_compiled(clone):
    assert "src/display/drm/" in make(clone, "--dry-run", "FEATURES=drm")
    assert "src/display/drm/" not in make(clone, "--dry-run", "FEATURES=png")


def test_the_compilation_database_has_a_working_command_for_every_source(clone, tmp_path):
    make(clone, f"BUILD={tmp_path}", "CPPFLAGS=-DNAME='\"a\\\\b\"'", "compile_commands.json")
    entries = {entry["file"]: entry for entry in json.loads((clone / "compile_commands.json").read_text())}
    assert set(entries) >= {str(path.relative_to(clone)) for path in clone.glob("src/**/*.c")}
    entry = entries[max(name for name in entries if name.startswith("src/render/kernel/"))]
    assert '#define NAME "a\\\\b"' in run("sh", "-c", f"{entry['command']} -E -dM", cwd=entry["directory"])


def test_the_users_flags_add_to_ours(clone, tmp_path):
    commands = make(clone, "--dry-run", f"BUILD={tmp_path}", "CFLAGS=-g", "CPPFLAGS=-DMINE", "LDFLAGS=-Wl,-z,now")
    compiles = [line for line in commands.splitlines() if " -c -o " in line]
    links = [line for line in commands.splitlines() if " LINK " in line]
    assert compiles and all(re.search(r"-O2 .*-ffp-contract=off .*-DMINE -g ", line) for line in compiles)
    assert links and all(re.search(r"--as-needed.* -g -Wl,-z,now ", line) for line in links)


@pytest.mark.parametrize("compiler", ["gcc", "clang-22", "aarch64-linux-gnu-gcc", "arm-linux-gnueabi-gcc"])
def test_a_fixed_point_build_rejects_floating_point_in_the_frame_loop(clone, tmp_path, compiler):
    check = ["MATH=fixed", "FEATURES=", f"CC={compiler}", f"BUILD={tmp_path}", tmp_path / "integer/routines"]
    source = tmp_path / "half.c"
    source.write_text("int half(int n) { return n / 2; }\n")
    make(clone, *check, f"per_frame_sources={source}")
    source = tmp_path / "float_half.c"
    source.write_text("int half(int n) { return n * 0.5; }\n")
    output = make(clone, *check, f"per_frame_sources={source}", status=2)
    assert re.search("floating.point|SSE", output)


def renders_the_cube(*command):
    return json.loads(run(*command, "--output", "memory", "--size", "64x64", "--stats"))["triangles"] == 12


def test_the_initramfs_build_is_one_small_stripped_file(clone, tmp_path):
    make(clone, "FEATURES=drm", "LDFLAGS=-static", "CFLAGS=-O2", f"BUILD={tmp_path}")
    program = tmp_path / "barecube"
    assert program.stat().st_size <= 1.5 * 2**20
    assert not re.search(r"\.interp|\.symtab|\.debug", run("readelf", "--sections", program))
    assert renders_the_cube(program)


def test_no_source_needs_the_unwinder_that_the_initramfs_build_omits(clone):
    assert run("git", "grep", "-wE", "pthread_(cancel|exit)|thrd_exit|backtrace", "src", cwd=clone, status=1) == ""


def test_a_cross_build_needs_only_the_compilers_name(clone, tmp_path):
    make(clone, "MATH=fixed", "CC=arm-linux-gnueabi-gcc", UNOPTIMIZED, "LDFLAGS=-static", f"BUILD={tmp_path}",
         tmp_path / "barecube", WERROR="")  # at -O0, GCC 12 warns about dead code; test-cross checks warnings at -O1
    assert renders_the_cube("qemu-arm", "-cpu", "arm926", tmp_path / "barecube")


def test_a_build_on_musl_restores_the_terminal(clone, tmp_path):
    """Debian's musl-gcc does not see the kernel's headers by itself, and musl's ioctl() narrows its request."""
    for directory in "linux", "asm-generic", run("gcc", "-print-multiarch").strip() + "/asm":
        (tmp_path / directory.split("/")[-1]).symlink_to(f"/usr/include/{directory}")
    make(clone, "CC=musl-gcc", *MINIMAL, UNOPTIMIZED, f"CPPFLAGS=-isystem {tmp_path}",
         "LDFLAGS=-static", f"BUILD={tmp_path}/build", "test-cli", "PYTEST_FLAGS=-x -k leaves_the_terminal",
         REALGCC="gcc", WERROR="")
