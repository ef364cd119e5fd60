"""barecube ctl and the socket behind it."""

import contextlib
import json
import pty
import random
import select
import socket
import stat

import numpy
import pytest

from harness import TIMEOUT_SECONDS, is_sanitized, read_image, read_reply, run, wait_until, write_fan

STILL = ("--spin", "0,0,0")


@pytest.mark.parametrize("name, value", [
    ("shading", "wire"), ("background", "#204060"), ("color", "#ff8000"), ("antialias", "1"), ("angles", "-5,6,7"),
    ("projection", "ortho"), ("fov", "60"), ("distance", "5"), ("position", "0.5,0,0"), ("pivot", "0.5,0,0"),
    ("text", "--control"), ("progress", "40"), ("rotate", "90"), ("size", "100x200"), ("format", "rgb565"),
    ("math", "fixed"), ("simd", "scalar"), ("threads", "3"), ("up", "z"), ("model", "triangle"), ("preset", "vector"),
    ("preset", "barycentric"), ("fps", "7.5"), ("lock", "yes"),
])
def test_set_gives_the_same_image_as_the_option(start, render, name, value):
    running = start(*STILL)
    assert running.ctl("set", name, value).stdout == ""
    assert numpy.array_equal(running.quit(), render(*STILL, f"--{name}={value}"))


def test_removing_the_caption_and_the_bar_restores_the_image(start, render):
    running = start(*STILL)
    for name, value in ("text", "A long caption"), ("progress", 90), ("text", "b"), ("text", ""), ("progress", "none"):
        running.request("set", name, value)
    assert numpy.array_equal(running.quit(), render(*STILL))


@pytest.mark.parametrize("words, reason", [
    (["shading", "shiny"], "one of auto|pbr|"), (["colour", "#ffffff"], "did you mean 'color'"),
    (["output", "drm"], "cannot change while running"), (["save", "a.png"], "cannot change while running"),
    (["text", "two", "words"], "in quotes"), (["model", "missing.stl"], "missing.stl"), (["model", ""], "a path"),
    (["model", "bad.stl", "missing.stl"], "none of the models"), (["model", "."], "bad.stl"),
    (["font", "bad.stl"], "bad.stl"), (["text", "x" * 100000], "too long"),
], ids=lambda value: str(value)[:30])
def test_a_rejected_change_has_no_effect(start, render, tmp_path, words, reason):
    (tmp_path / "bad.stl").write_text("solid\nfacet oops")
    running = start(*STILL)
    before = running.status()
    assert reason in running.ctl("set", *words, status=1, cwd=tmp_path).stderr
    assert running.status() == before
    assert numpy.array_equal(running.quit(), render(*STILL))


def test_several_assignments_apply_in_one_frame(start, render, tmp_path):
    write_fan(tmp_path / "a=b.obj", 3)
    running = start(*STILL, cwd="/")
    running.ctl("set", "text=x = y", "color=red", "progress=40")
    assert running.status()["frames"] == 2
    assert numpy.array_equal(take_screenshot(running, tmp_path), render("--text=x = y", "--color=red", "--progress=40"))
    running.ctl("set", "model=a=b.obj", "model=cube", "text=", cwd=tmp_path)
    assert [running.status()[name] for name in ("triangles", "model_count", "text")] == [3, 2, None]


@pytest.mark.parametrize("assignment", ["shading=shiny", "model=missing.stl", "font=missing.ttf", "vt=2", "zoom=2"])
def test_one_invalid_assignment_rejects_all(start, assignment):
    running = start(*STILL)
    before = running.status()
    running.ctl("set", "text=new", assignment, "color=red", status=1)
    assert running.status() == before


def test_next_and_previous_return_once_the_model_is_shown(start):
    running = start("--interval", 9999, "cube", "rgb-cube", "triangle")
    for verb, model in ("next", "rgb-cube"), ("previous", "cube"), ("previous", "triangle"), ("next", "cube"):
        running.ctl(verb)
        assert running.status()["model"] == model
    for connection in [running.send(verb) for verb in ("next", "next", "previous", "next")]:
        assert read_reply(connection) == ("ok", "")
    assert running.status()["model"] == "triangle"


def test_next_with_one_model_changes_nothing(start):
    running = start(*STILL)
    before = running.status()
    running.ctl("next")
    assert running.status() == before


def test_pause_stops_the_motion_and_the_playlist(start):
    running = start("--interval", 0.001, "cube", "triangle")
    running.ctl("pause")
    running.ctl("set", "angles", "1,2,3")
    before = running.status()
    running.ctl("pause")
    assert before["paused"] and running.status()["model"] == before["model"]
    running.ctl("resume")
    wait_until(lambda: running.status()["model"] != before["model"])


def take_screenshot(running, directory):
    running.ctl("screenshot", "shot.ppm", cwd=directory)
    return read_image(directory / "shot.ppm")


@pytest.mark.parametrize("options", [["--size", "1280x720"], ["--format", "rgb565", "--size", "33x7", "--rotate", 90]])
def test_the_client_writes_a_screenshot(start, render, tmp_path, options):
    running = start(*STILL, *options, cwd="/")
    assert numpy.array_equal(take_screenshot(running, tmp_path), render(*options))
    assert "missing/a.ppm" in running.ctl("screenshot", "missing/a.ppm", status=1, cwd=tmp_path).stderr


def test_unread_screenshots_do_not_accumulate(start):
    running = start(*STILL, "--size", "640x480")
    descriptor_count = running.get_resource_usage()[1]
    with contextlib.ExitStack() as stack:
        for _ in range(70):
            assert stack.enter_context(running.send("screenshot", "-")).recv(2) == b"ok"
        assert running.get_resource_usage()[1] <= descriptor_count + 4


def test_ctl_has_its_own_help():
    text = run("ctl", "--help").stdout
    assert "screenshot FILE" in text and "--shading" not in text and len(text.splitlines()) <= 23


def test_load_progress_goes_to_stderr_and_not_into_memory_frames(start, endless_models):
    master, terminal = pty.openpty()
    with open(master, "rb", buffering=0) as shown, open(terminal, "wb") as stderr:
        running = start(*STILL, stderr=stderr)
        with running.send("set", "model", *endless_models):
            wait_until(lambda: select.select([shown], [], [], 0)[0] and b"%" in shown.read(4096))
            assert running.status()["frames"] == 1


@pytest.mark.parametrize("words", [[], ["dance"], ["set", "text"], ["screen"], ["screen", "dim"], ["quit", "now"],
                                   ["set", "text=a", "b"], ["screenshot"], ["next", "2"]])
def test_an_invalid_request_lists_the_verbs(words, socket_directory):
    assert "set NAME VALUE" in run("ctl", "--control", socket_directory / "none", *words, status=2).stderr


def test_ctl_fails_without_a_server(socket_directory):
    assert "is barecube running" in run("ctl", "status", f"--control={socket_directory}/none", status=1).stderr


def test_paths_are_relative_to_the_client_and_files_are_reread(start, tmp_path):
    running = start(cwd="/")
    for triangles in 3, 4:
        write_fan(tmp_path / "part.obj", triangles)
        running.ctl("set", "model", "part.obj", cwd=tmp_path)
        status = json.loads(running.ctl("status").stdout)
        assert (status["triangles"], status["model"]) == (triangles, str(tmp_path.resolve() / "part.obj"))


def test_any_caption_stays_text_in_the_status(start):
    running = start()
    running.ctl("set", "text", 'é"\\ \n\x1b[2J%s😀')
    assert running.status()["text"] == 'é"\\ \n\x1b[2J%s😀'
    running.ctl("set", "text", b"\xff\xc3\"")
    assert running.status()["text"] == '\\xff\\xc3"'


def test_the_status_round_trips_a_caption_and_escapes_control_characters(start):
    running = start(*STILL)
    caption = "".join(map(chr, [*range(1, 0x100), *range(0x2000, 0x2100), 0xfeff, 0xffff, 0x10ffff]))
    running.ctl("set", "text", caption.encode())
    printed = running.ctl("status").stdout
    assert json.loads(printed)["text"] == caption
    assert not set(printed) & set("\x1b\x85\x9b\u2028\u202e\u2066")


def test_a_static_scene_draws_one_frame_per_change(start):
    running = start(*STILL)
    for frames in range(2, 12):
        running.request("set", "progress", frames)
        assert running.status()["frames"] == frames


def test_nothing_is_drawn_while_the_screen_is_off(start):
    running = start()
    running.ctl("screen", "off")
    before = running.status()
    running.ctl("set", "text", "unseen")
    assert (before["visible"], before["screen"], running.status()["frames"]) == (False, "off", before["frames"])
    running.ctl("screen", "on")
    assert running.status()["frames"] > before["frames"]


def test_a_reload_is_atomic(start, tmp_path):
    config = tmp_path / "kiosk.conf"
    config.write_text("text = one\n")
    running = start("--config", config)
    running.request("set", "progress", 5)
    for invalid_line, reason in ("sp = 1", "kiosk.conf:2"), ("model = no.stl", "no.stl"), ("font = no.ttf", "no.ttf"):
        config.write_text(f"text = two\n{invalid_line}\n")
        assert reason in running.ctl("reload", status=1).stderr
        assert [running.status()[name] for name in ("text", "progress", "model")] == ["one", 5, "cube"]
    config.write_text("text = two\nmodel = triangle\nframes = 1\n")
    running.ctl("reload")
    assert [running.status()[name] for name in ("text", "progress", "model")] == ["two", None, "triangle"]
    assert "frames changes only at the next start" in running.read_log()


def start_loading(running, models):
    """Requests on separate connections may be served in any order, so this waits until it has been."""
    connection = running.send("set", "model", *models)
    wait_until(lambda: running.status()["loading"])
    return connection


def test_a_change_during_a_load_applies_at_once_and_persists(start, endless_models, socket_directory):
    running = start(*STILL)
    loading = start_loading(running, endless_models)
    running.request("set", "text", "meanwhile")
    assert not select.select([loading], [], [], 0)[0] and running.status()["loading"]
    write_fan(socket_directory / "good", 3).rename(endless_models[0])
    assert read_reply(loading) == ("ok", "")
    assert [running.status()[name] for name in ("text", "triangles")] == ["meanwhile", 3]


def test_quit_replies_to_deferred_clients(start, endless_models):
    running = start()
    loading = start_loading(running, endless_models)
    running.quit()
    assert read_reply(loading) == ("error", "barecube is quitting")
    assert not running.socket.exists()


def test_quit_with_keep_ends_by_itself(start):
    running = start("--keep-timeout", "0.1")
    running.ctl("quit", "--keep")
    assert running.process.wait(TIMEOUT_SECONDS) == 0 and running.image_path.exists()


@pytest.mark.parametrize("mask", [0, 0o077, 0o027])
def test_the_socket_admits_owner_and_group_whatever_the_umask(start, mask):
    assert stat.S_IMODE(start(umask=mask).socket.stat().st_mode) == 0o660


def test_only_a_stale_socket_is_replaced(start, socket_directory):
    first = start()
    assert "in use" in run("--output", "memory", "--control", first.socket, status=1).stderr
    assert first.status()["visible"]
    first.close()
    assert first.socket.exists()
    run("--output", "memory", "--frames", 1, "--control", first.socket)

    (socket_directory / "notes").write_text("mine")
    assert "not a socket" in run("--output", "memory", "--control", socket_directory / "notes", status=1).stderr
    assert (socket_directory / "notes").read_text() == "mine"


def test_stalled_clients_block_neither_frames_nor_other_clients(start):
    running = start()
    descriptors = running.get_resource_usage()[1]
    with contextlib.ExitStack() as stack:
        for _ in range(200):
            stack.enter_context(running.connect()).sendall(b"set\0te")
        stack.enter_context(running.send("status"))  # never read
        frames = running.status()["frames"]
        wait_until(lambda: running.status()["frames"] > frames + 5)
    wait_until(lambda: running.get_resource_usage()[1] == descriptors)


def test_a_request_may_come_a_byte_at_a_time(start):
    running = start()
    connection = running.connect()
    for byte in b"set\0text\0slow\0":
        connection.send(bytes([byte]))
        assert running.status()["text"] is None
    connection.shutdown(socket.SHUT_WR)
    assert read_reply(connection) == ("ok", "") and running.status()["text"] == "slow"


def test_malformed_requests_are_rejected(start):
    running, generator = start(), random.Random(1)
    requests = [b"", b"\0", b"\0" * 60000, b"status", b"status\n", b"set\0", b"set\0\0\0", b"quit\0\0"]
    for request in requests + [generator.randbytes(generator.randrange(300)) + b"\0" for _ in range(100)]:
        connection = running.connect()
        connection.sendall(request)
        connection.shutdown(socket.SHUT_WR)
        assert read_reply(connection)[0] == "error"
    running.quit()


@pytest.mark.slow
def test_a_thousand_swaps_leave_memory_and_descriptors_flat(start, tmp_path):
    models = [write_fan(tmp_path / f"{count}.obj", count) for count in (10, 3000, 500)] + ["cube"]
    running = start("--fps", 10000, "--size", "64x48", *STILL)

    def measure_usage_after(swaps):
        for i in range(swaps):
            running.request("set", "model", models[i % len(models)])
        return running.get_resource_usage()

    memory, descriptors = measure_usage_after(200)
    later_memory, later_descriptors = measure_usage_after(1000)
    assert later_descriptors == descriptors
    # A sanitizer keeps a record of every thread that has ever run; AddressSanitizer looks for leaks at exit.
    if not is_sanitized():
        assert later_memory - memory < 1000, "a kilobyte is lost with each swap"
    running.quit()
