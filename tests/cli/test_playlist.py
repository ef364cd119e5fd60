"""Playlists of several models or of a directory."""

import numpy
import pytest

from harness import run, stats, wait_until, write_fan

TINY = ("--size", "16x16")


@pytest.fixture
def directory(tmp_path):
    """Models whose numbers of triangles give their order, among things that are not models."""
    directory = tmp_path / "models"
    directory.mkdir()
    for count in 10, 2, 3:
        write_fan(directory / f"part{count}.obj", count)
    for other in "notes.txt", "part2.mtl", "._part2.obj":
        (directory / other).write_text("not a model")
    return directory


@pytest.mark.parametrize("frames, triangles", [(10, 2), (11, 3), (20, 3), (21, 10), (31, 12), (41, 2), (411, 3)])
def test_each_model_is_shown_for_the_interval(directory, frames, triangles):
    assert stats(*TINY, "--fps", 5, "--interval", 2, "--frames", frames, directory, "cube")["triangles"] == triangles


@pytest.mark.parametrize("names", [
    ["apple", "Banana", "cherry", "DATE"], ["Part1", "part2", "PART10", "part10b"], ["0", "1", "02", "3", "010", "11"],
    ["a", "a 2", "a-b", "a2", "a_b", "ab"], ["v1.2", "v1.10", "v2"], ["9" * 30, "1" + "0" * 30], ["z", "é"],
    ["A01", "A1", "a01", "a1"],
], ids=lambda names: names[-1])
def test_a_directory_is_in_natural_order(tmp_path, names):
    for position, name in enumerate(names, 1):
        write_fan(tmp_path / f"{name}.obj", position)
    for position in range(1, len(names) + 1):
        assert stats(*TINY, "--fps", 1, "--interval", 1, "--frames", position, tmp_path)["triangles"] == position


def test_the_motion_continues_across_models(render):
    timing = ("--interval", 1, "--fps", 6, "--frames", 8)
    assert numpy.array_equal(render(*timing, "triangle", "cube"), render(*timing, "cube"))


def test_a_bad_model_is_logged_and_skipped(directory):
    (directory / "part1.stl").write_text("solid\nfacet oops")
    (directory / "part3.obj").write_text("f 1 2 3")
    result = run("--output", "memory", *TINY, "--fps", 1, "--interval", 1, "--frames", 2, "--stats", directory)
    assert '"triangles": 10' in result.stdout
    assert [("part1.stl" in line, "part3.obj" in line, line.endswith("skipped"))
            for line in result.stderr.splitlines()] == [(True, False, True), (False, True, True)]


def test_each_error_is_logged_once_over_many_cycles(directory, tmp_path):
    (directory / "bad.stl").write_text("solid\nfacet oops")
    (directory / "part3.obj").write_text("mtllib lost.mtl\nusemtl red\n" + (directory / "part3.obj").read_text())
    (tmp_path / "empty").mkdir()
    log = run("--output", "memory", *TINY, "--fps", 1, "--interval", 1, "--frames", 30, directory, tmp_path / "empty",
              tmp_path / "missing.stl").stderr.splitlines()
    assert [sum(name in line for line in log) for name in ("bad.stl", "lost.mtl", "/empty", "missing.stl")] == [1] * 4


def test_a_bad_model_is_logged_again_once_it_has_changed_and_after_a_reload(start, directory):
    bad = directory / "bad.stl"
    bad.write_text("solid\nfacet oops")
    running = start("--interval", 0.01, directory)
    changed = bad.stat().st_ctime_ns
    assert running.read_log().count("bad.stl") == 1
    wait_until(lambda: bad.touch() or bad.stat().st_ctime_ns != changed)
    wait_until(lambda: running.read_log().count("bad.stl") > 1)
    running.request("screen", "off")
    wait_until(lambda: not running.status()["loading"])
    before = running.read_log().count("bad.stl")
    running.request("reload")
    running.request("screen", "on")
    wait_until(lambda: running.read_log().count("bad.stl") > before)


@pytest.mark.slow
def test_thousands_of_invalid_files_are_each_logged_once(tmp_path):
    for index in range(3000):
        (tmp_path / f"{index}.stl").touch()
    result = run("--output", "memory", *TINY, "--fps", 1, "--interval", 1, "--frames", 4, tmp_path, "cube")
    assert len(result.stderr.splitlines()) == len(set(result.stderr.splitlines())) == 3000


def test_no_valid_model_is_an_error(tmp_path):
    assert "no models in this directory" in run("--output", "memory", tmp_path, status=1).stderr
    assert "none of the models" in run("--output", "memory", tmp_path, "no.stl", "no.obj", status=1).stderr


def test_a_directory_may_change_at_run_time(start, directory):
    running = start("--interval", 0.05, "--spin", "0,0,0", directory)
    for path in directory.iterdir():
        path.unlink()
    wait_until(lambda: "no models" in running.read_log())
    assert running.status()["triangles"] in (2, 3, 10)
    for triangles in 7, 8:
        write_fan(directory / ".new", triangles).rename(directory / "new.obj")
        wait_until(lambda: running.status()["triangles"] == triangles)


def test_the_current_model_keeps_moving_while_the_next_loads(start, endless_models):
    running = start("--interval", 0.001, "cube", *endless_models)
    first = wait_until(lambda: (status := running.status())["loading"] and status)
    later = wait_until(lambda: (status := running.status())["frames"] > first["frames"] + 3 and status)
    assert later["loading"] and later["model"] == "cube"


def test_a_service_waits_for_its_model(start, tmp_path):
    running = start("--service", tmp_path / "late.obj")
    assert running.status()["state"].startswith(f"No model: {tmp_path}/late.obj")
    write_fan(tmp_path / "new", 4).rename(tmp_path / "late.obj")
    wait_until(lambda: running.status()["triangles"] == 4)
    assert running.read_log().count("\n") == 1
