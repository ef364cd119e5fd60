"""Blocked files, a blocked log and unresponsive peers never stop the event loop."""

import contextlib
import fcntl
import os
import select
import signal
import subprocess
from pathlib import Path

import pytest

from harness import PROGRAM, TIMEOUT_SECONDS, command, is_sanitized, read_reply, run, wait_until, write_fan

STILL = ("--spin", "0,0,0")


@pytest.fixture(scope="module")
def preload_environment(tmp_path_factory):
    if is_sanitized() or b"libc.so.6" not in Path(PROGRAM).read_bytes():
        pytest.skip("LD_PRELOAD needs a dynamic glibc build without sanitizers")
    library = tmp_path_factory.mktemp("preload") / "blocking_open.so"
    source = Path(__file__).with_name("blocking_open.c")
    subprocess.run(["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", library, source], check=True)
    return os.environ | {"LD_PRELOAD": str(library)}


@pytest.fixture
def blocked_model(tmp_path):
    """An open file whose model cannot be opened under preload_environment until the file is closed."""
    with write_fan(tmp_path / "blocked.obj", 5).open() as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield file


def count_threads(running):
    return len(os.listdir(f"/proc/{running.process.pid}/task"))


def test_a_blocked_model_is_logged_and_skipped_until_it_opens(start, preload_environment, blocked_model):
    running = start(*STILL, "--load-timeout", 0.5, "--threads", 1, "cube", blocked_model.name, "triangle",
                    env=preload_environment)
    for expected in ["triangle", "cube"] * 3:
        running.request("next")
        assert running.status()["model"] == expected
    assert running.read_log().count("blocked.obj: timed out") == 1
    wait_until(lambda: count_threads(running) == 2)
    blocked_model.close()
    wait_until(lambda: running.request("next") or running.status()["triangles"] == 5)


def test_a_blocked_change_times_out_and_keeps_the_model(start, preload_environment, blocked_model):
    running = start("--load-timeout", 0.5, env=preload_environment)
    assert "blocked.obj: timed out" in running.ctl("set", "model", blocked_model.name, status=1).stderr
    assert running.status()["model"] == "cube"


def test_a_blocked_load_delays_neither_another_model_nor_the_exit(start, preload_environment, blocked_model):
    running = start("--load-timeout", 9999, env=preload_environment)
    with running.send("set", "model", blocked_model.name):
        wait_until(lambda: running.status()["loading"])
        running.request("set", "model", "triangle")
    running.process.terminate()
    assert running.process.wait(TIMEOUT_SECONDS) == 0


@contextlib.contextmanager
def open_full_pipe():
    reader, writer = os.pipe()
    with open(reader, "rb", buffering=0) as reading, open(writer, "wb", buffering=0) as writing:
        writing.write(b"\n" * fcntl.fcntl(writer, fcntl.F_GETPIPE_SZ))
        yield reading, writing


@pytest.fixture
def invalid_models(tmp_path):
    for index in range(400):
        (tmp_path / f"{index}.obj").write_text("f 1 2 3")
    return tmp_path


def test_a_full_log_pipe_stops_neither_the_playlist_nor_the_exit(start, invalid_models):
    with open_full_pipe() as (_, writing):
        running = start(invalid_models, "cube", stderr=writing)
        assert running.status()["model"] == "cube"
        running.process.terminate()
        assert running.process.wait(TIMEOUT_SECONDS) == 0


def test_a_log_that_is_read_again_accounts_for_every_line(start, invalid_models):
    with open_full_pipe() as (reading, writing):
        start(*STILL, "--interval", 9999, invalid_models, "cube", stderr=writing)
        log = b""
        while not log.endswith(b"were dropped\n"):
            assert select.select([reading], [], [], TIMEOUT_SECONDS)[0]
            log += reading.read(65536)
    assert log.count(b"; skipped\n") + int(log.splitlines()[-1].split()[1]) == 400


def test_a_full_output_pipe_does_not_block_sigterm(start):
    with open_full_pipe() as (_, writing):
        process = start("--stats", stdout=writing).process
        wait_until(lambda: process.terminate() or process.poll() is not None)
    assert process.returncode == -signal.SIGTERM


def test_a_reload_rejects_a_fifo(start, tmp_path):
    config = tmp_path / "kiosk.conf"
    config.write_text("text = one")
    running = start("--config", config)
    config.unlink()
    os.mkfifo(config)
    assert "kiosk.conf: a pipe" in running.ctl("reload", status=1).stderr
    assert "not a regular file" in running.ctl("set", "font", config, status=1).stderr
    assert running.status()["text"] == "one"


def test_the_first_configuration_may_come_from_a_pipe():
    result = subprocess.run(command("--config", "/dev/stdin", "--output", "memory", "--stats"), input="size = 9x7",
                            capture_output=True, text=True, check=True)
    assert '"width": 9' in result.stdout


@pytest.mark.parametrize("words", [["status"], ["set", "model", "triangle"]])
def test_ctl_times_out_on_a_stopped_process(start, words):
    running = start()
    running.process.send_signal(signal.SIGSTOP)
    assert "timed out" in running.ctl("--timeout", 0.3, *words, status=1).stderr


def test_ctl_outwaits_its_timeout_while_the_server_responds(start, preload_environment, blocked_model):
    running = start(*STILL, "--load-timeout", 3, env=preload_environment)
    result = run("ctl", "--control", running.socket, "--timeout", 2, "set", "model", blocked_model.name, status=1)
    assert "the load made no progress" in result.stderr


@pytest.mark.parametrize("words", [["set", "text", "now"], ["next"], ["pause"], ["set", "model", "rgb-cube"]])
def test_a_change_does_not_wait_for_a_low_frame_rate(start, words):
    running = start("--fps", 1e-4, "cube", "triangle")
    running.request(*words)
    assert running.status()["frames"] == 2


def test_disconnected_clients_are_dropped(start, endless_models, socket_directory):
    config = socket_directory / "kiosk.conf"
    config.write_text("")
    running = start("--config", config)
    descriptor_count = running.get_resource_usage()[1]
    config.write_text("".join(f"model = {path}\n" for path in endless_models))
    for words in [["set", "model", *endless_models[:500]]] * 70 + [["reload"]] * 70:
        with running.send(*words):
            assert running.status()["model"] == "cube"
    wait_until(lambda: running.get_resource_usage()[1] <= descriptor_count + 1)
    running.quit()


def test_a_newer_load_cancels_an_older_one(start, endless_models):
    running = start()
    older = running.send("set", "model", *endless_models)
    wait_until(lambda: running.status()["loading"])
    running.request("set", "model", "triangle")
    assert read_reply(older) == ("error", "canceled by a newer request")
    assert running.status()["model"] == "triangle"


def test_a_load_option_joins_the_pending_change(start, endless_models, socket_directory):
    running = start()
    older = running.send("set", "model", *endless_models)
    wait_until(lambda: running.status()["loading"])
    newer = running.send("set", "up", "z")
    running.status()
    write_fan(socket_directory / "valid", 3).rename(endless_models[0])
    assert read_reply(older) == read_reply(newer) == ("ok", "")
    status = running.status()
    assert (status["triangles"], status["options"]["up"]) == (3, "z")
