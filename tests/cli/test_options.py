"""The command line, --stats, --save and exit statuses."""

from pathlib import Path

import numpy
import pytest

import harness
from harness import run, stats


def test_memory_draws_one_full_hd_frame_by_default():
    result = stats()
    assert {name: result[name] for name in ("frames", "output", "width", "height", "triangles", "math")} == {
        "frames": 1, "output": "memory", "width": 1920, "height": 1080, "triangles": 12,
        "math": "float" if harness.HAS_FLOAT else "fixed"}
    assert result["first_frame_ms"] > 0 and result["frame_ms_mean"] == 0 and "flips" not in result


def test_stats_report_the_requested_settings():
    result = stats("--frames=7", "--size", "33x21", "--math", "fixed", "--simd", "scalar", "--threads", 3, "triangle")
    assert [result[name] for name in ("frames", "width", "height", "math", "simd", "threads", "triangles")] == [
        7, 33, 21, "fixed", "scalar", 3, 1]
    assert result["frame_ms_mean"] > 0


@pytest.mark.parametrize("option, value", [
    ("size", "0x10"), ("size", "10x"), ("size", "8193x1"), ("size", "10x10@"), ("size", "-5x5"), ("size", "5x5x5"),
    ("size", "99999999999999999999x1"), ("rotate", "45"), ("format", "rgb"), ("shading", "shiny"), ("shading", ""),
    ("color", "rod"), ("color", "#red"), ("color", "123"), ("touch-matrix", "1,0,0"),
    ("color", "#12345"), ("color", "#1234567"), ("background", "none"), ("antialias", "2"),
    ("fov", "0"), ("fov", "180"), ("fov", "nan"), ("fov", "1e"), ("fov", "."), ("fov", "1e9999999999999999999999"),
    ("distance", "0"), ("distance", "3,2"), ("distance", "inf"), ("spin", "1,2"), ("spin", "1,2,3,4"), ("spin", "1,,3"),
    ("spin", "1e30,0,0"), ("angles", "a,b,c"), ("threads", "0"), ("threads", "1.5"), ("frames", "-1"), ("fps", "0"),
    ("progress", "101"), ("progress", "-1"), ("interval", "0"), ("output", "x11"), ("output", "drm:"),
    ("output", "memory:0"), ("preset", "cube"), ("save", "a.gif"), ("tumble", "maybe"), ("text", "x" * 5000),
], ids=lambda text: text[:20])
def test_a_bad_value_is_named_in_one_line(option, value):
    result = run("--output", "memory", f"--{option}={value}", status=2)
    assert result.stderr.startswith(f"barecube: --{option}: expected") and result.stderr.count("\n") == 1
    assert result.stdout == ""


@pytest.mark.parametrize("wrong, right", [("--colour", "--color"), ("--spn", "--spin"), ("--backgroud", "--background"),
                                          ("--rotation", "--rotate"), ("--models", "--model"), ("--aa", "--antialias"),
                                          ("--tetx", "--text"), ("--dist", "--distance")])
def test_an_unknown_option_gets_the_nearest_name(wrong, right):
    assert f"'{wrong}'; did you mean '{right}'?" in run(wrong, status=2).stderr


@pytest.mark.parametrize("name", ["--zoom", "--xy", "--speed", "--verbose", "--width", "--light"])
def test_no_distant_name_is_suggested(name):
    message = run(name, status=2).stderr
    assert "did you mean" not in message and "--help-all" in message


def test_an_image_name_as_the_output_points_to_save():
    assert "use --save" in run("--output", "x.png", status=2).stderr


@pytest.mark.skipif(any(Path("/dev").glob("fb*")) or Path("/dev/dri").exists(), reason="this machine has a display")
def test_save_needs_no_output_without_a_display(render, tmp_path):
    assert run("--size", 48, "--save", tmp_path / "a.ppm").stdout == ""
    assert numpy.array_equal(harness.read_image(tmp_path / "a.ppm"), render("--distance", "auto", size="48x48"))


def test_a_missing_color_value_suggests_quoting():
    assert "in quotes" in run("--background", status=2).stderr


def test_an_unsupported_instruction_set_is_a_usage_error():
    foreign = "sse2" if stats("--size", "8x8")["simd"] == "neon" else "neon"
    assert foreign in run("--output", "memory", "--simd", foreign, status=2).stderr


@pytest.mark.parametrize("options", [(), ("--simd", "scalar"), ("--math", "fixed")], ids=str)
def test_automatic_shading_follows_the_selected_kernel(render, options):
    """A build with a subset of the kernels, such as the static one, has scalar code in fixed point only."""
    is_float = stats("--size", "8x8", *options)["math"] == "float"
    expected = harness.DEFAULT_SHADING if is_float else "smooth"
    assert numpy.array_equal(render(*options), render(*options, "--shading", expected))
    if expected != "pbr":
        assert "pbr is unavailable" in run("--output", "memory", *options, "--shading", "pbr", status=2).stderr


def test_error_messages_escape_control_characters():
    assert "\x1b" not in run("--shading", "\x1b[2J", status=2).stderr


@pytest.mark.parametrize("plain, other", [
    (["--angles", "10,-20,0.5"], ["--angles", " +1e1 , -20.000000000000000000000001, .5 "]),
    (["--background", "#10a0ff"], ["--background=10A0FF"]),
    (["--background", "#11aaff"], ["--background", "#1Af"]),
    (["--background", "#ffffff", "--color", "#663399"], ["--background", "white", "--color", "RebeccaPurple"]),
    (["--size", "40x40"], ["--size", 40]),
    (["--shading", "flat"], ["--shading", "wire", "--shading", "FLAT"]),
    (["--progress", "40"], ["--progress", "40.5%"]),
    (["rgb-cube"], ["--", "rgb-cube"]),
    ([], ["--tumble", "--no-tumble", "--color", "#ff0000", "--color", "none"]),
    (["--preset", "vector", "--color", "#ff0000"], ["--color", "#ff0000", "--preset", "vector"]),
    (["--preset", "facets"], ["--preset", "barycentric", "--preset", "facets"]),
])
def test_equivalent_spellings_give_the_same_image(render, plain, other):
    assert numpy.array_equal(render("--frames", 9, *plain), render("--frames", 9, *other))


@pytest.mark.parametrize("axis, angles", [
    ("+z", "-90,0,0"), ("-z", "90,0,0"), ("-y", "180,0,0"), ("x", "0,0,90"), ("-x", "0,0,-90"),
])
def test_the_up_axis_is_rotated_to_y(render, axis, angles):
    options = ("rgb-cube", "--shading", "unlit", "--distance", 3)
    difference = render(*options, "--up", axis, "--angles", "0,0,0").astype(int) - render(*options, "--angles", angles)
    assert abs(difference).mean() < 0.1


def test_options_and_models_override_a_preset(render):
    assert (render("--background", "#102030", "--preset", "vector")[0, 0] == (16, 32, 48)).all()
    assert stats("--size", "8x8", "triangle", "--preset", "barycentric")["triangles"] == 1


@pytest.mark.parametrize("timing", [
    ["--frames", 61], ["--frames", 8, "--fps", 7], ["--frames", 2, "--fps", 1],
    ["--frames", 2, "--fps", "0.04"],  # 25 seconds: two more whole turns
    ["--frames", 2, "--fps", "4e-8", "--angles", "20,-60,0"],  # 290 days, which leaves 120 degrees
])
def test_frame_n_shows_time_n_over_fps(render, timing):
    assert numpy.array_equal(render(*timing), render("--angles", "20,60,0"))


def test_a_bad_model_fails_with_one_line_and_no_statistics(tmp_path):
    result = run("--output", "memory", "--stats", "--save", tmp_path / "a.ppm", tmp_path / "missing.stl", status=1)
    assert "missing.stl" in result.stderr and result.stderr.count("\n") == 1
    assert result.stdout == "" and not (tmp_path / "a.ppm").exists()


@pytest.mark.parametrize("option, name, status", [
    ("--save", "no/a.ppm", 1), ("--font", "no.ttf", 2), ("--control", "no/socket", 1),
])
def test_a_path_that_cannot_be_used_fails(tmp_path, option, name, status):
    assert name in run("--output", "memory", "--size", "8x8", option, name, status=status, cwd=tmp_path).stderr


@pytest.mark.skipif(harness.has_feature("input"), reason="built with input")
def test_asking_for_a_pointer_names_the_missing_package():
    assert "libevdev-dev" in run("--output", "memory", "--size", "8x8", "--pointer").stderr


def test_version():
    assert run("--version").stdout.startswith("barecube 2.")
