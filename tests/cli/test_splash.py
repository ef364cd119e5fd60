"""--splash: passphrase prompts for mock askers, keys and progress."""

import json
import os
import signal
import socket
import subprocess
import time
from pathlib import Path

import pytest
from PIL import Image

from harness import TIMEOUT_SECONDS, command, is_sanitized, needs, read_reply, wait_until

SECRET = "q s+Zürich€😀 correct horse"


@pytest.fixture
def start_splash(start_on_terminal, socket_directory):
    def start_process(*options):
        return start_on_terminal("--splash", "--ask-directory", socket_directory / "ask", "--spin", "0,0,0", *options)

    return start_process


@pytest.fixture
def ask(socket_directory):
    """ask(name, **fields) makes a request as systemd-ask-password does, and returns its file and socket."""
    askers = []

    def create_request(name, **fields):
        directory = socket_directory / "ask"
        directory.mkdir(exist_ok=True)
        asker = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        askers.append(asker)
        asker.bind(str(directory / f"sck.{name}"))
        asker.settimeout(TIMEOUT_SECONDS)
        fields = {"PID": os.getpid(), "Socket": asker.getsockname(), "NotAfter": 0, "Message": "Disk:"} | fields
        (directory / "tmp").write_text("[Ask]\n" + "".join(f"{key}={value}\n" for key, value in fields.items()))
        return (directory / "tmp").rename(directory / f"ask.{name}"), asker

    yield create_request
    for asker in askers:
        asker.close()


def wait_for_prompt(running, message):
    wait_until(lambda: running.status()["prompt"] == message)


def test_a_wrong_and_then_the_right_passphrase_reach_systemd(start_splash, ask):
    running = start_splash()
    ask_file, asker = ask("1")
    wait_for_prompt(running, "Disk:")
    running.press("wrong\n")
    assert asker.recv(1024) == b"+wrong" and b"accepted" not in running.output
    ask_file.unlink()
    _, asker = ask("2")
    wait_until(lambda: b"accepted" in running.output)
    running.press(f"typo\x15{SECRET}€\x7f\r")
    assert asker.recv(1024).decode() == "+" + SECRET
    status = running.status()
    assert (status["prompt"], status["paused"], status["visible"]) == (None, False, True)


def read_writable_memory(pid):
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
            start, end = (int(address, 16) for address in line.split()[0].split("-"))
            if line.split()[1].startswith("rw"):
                yield os.pread(memory.fileno(), end - start, start)


def test_the_secret_goes_to_the_client_alone(start_splash, tmp_path):
    running = start_splash()
    arguments = command("ctl", "--control", running.socket, "ask-password", "Disk:")
    with subprocess.Popen(arguments, stdout=subprocess.PIPE) as client:
        wait_for_prompt(running, "Disk:")
        running.press(SECRET)
        wait_until(lambda: b"*" in running.output or "•".encode() in running.output)
        assert "horse" not in json.dumps(running.status())
        assert "prompt is on screen" in running.ctl("screenshot", tmp_path / "a.ppm", status=1).stderr
        assert read_reply(running.send("ask-password", "Other:"))[0] == "error"
        running.press("\n")
        assert client.communicate(timeout=TIMEOUT_SECONDS)[0].decode() == SECRET
    wait_until(lambda: running.send("screenshot", "-").recv(2) == b"ok")
    assert b"horse" not in running.output and running.read_log() == ""


@pytest.mark.skipif(is_sanitized(), reason="shadow memory is too large to read")
def test_the_secret_is_wiped(start_splash):
    running = start_splash()
    connection = running.send("ask-password", "Disk:")
    wait_for_prompt(running, "Disk:")

    def is_in_memory():
        return any(b"horse" in region for region in read_writable_memory(running.process.pid))

    try:
        assert not is_in_memory()
    except PermissionError:
        pytest.skip("reading a non-dumpable process needs CAP_SYS_PTRACE")
    running.press(SECRET)
    wait_until(is_in_memory)
    running.press("\n")
    assert read_reply(connection) == ("ok", SECRET)
    running.status()
    assert not is_in_memory()


def test_input_for_a_withdrawn_request_is_discarded(start_splash, ask):
    running = start_splash()
    ask_file, _ = ask("1", Message="First:")
    wait_for_prompt(running, "First:")
    running.press("stale")
    wait_until(lambda: b"*" in running.output or "•".encode() in running.output)
    ask_file.unlink()
    wait_for_prompt(running, None)
    with running.send("ask-password", "Second:"):
        wait_for_prompt(running, "Second:")
    wait_for_prompt(running, None)
    _, asker = ask("2", Message="Third:")
    wait_for_prompt(running, "Third:")
    running.press("fresh\n")
    assert asker.recv(1024) == b"+fresh"


def test_expired_and_orphaned_requests_are_ignored(start_splash, ask):
    with subprocess.Popen(["true"]) as exited:
        pass
    ask("1", NotAfter=1, Message="Expired:")
    ask("2", PID=exited.pid, Message="Orphaned:")
    assert start_splash().status()["prompt"] is None


def test_no_key_is_a_hotkey_and_escape_toggles_the_log(start_splash):
    running = start_splash()
    shading = running.status()["shading"]
    running.press("qs \x03\x1b")
    wait_until(lambda: b"--vt" in running.output)
    status = running.status()
    assert (status["shading"], status["paused"]) == (shading, False)
    running.request("reload")
    assert running.read_log() == ""


def ask_with_fallback(control_path, *options):
    """Without a controlling terminal, the fallback reads standard input."""
    return subprocess.run(command("ctl", "--control", control_path, *options, "ask-password", "Disk:"),
                          input="typed\n", capture_output=True, text=True, start_new_session=True,
                          timeout=TIMEOUT_SECONDS)


def test_ctl_asks_by_itself_without_a_splash(start, socket_directory):
    for path in socket_directory / "none", start().socket:
        result = ask_with_fallback(path)
        assert (result.returncode, result.stdout) == (0, "typed") and "Disk:" in result.stderr


def test_a_splash_that_cannot_draw_gives_way_to_the_text_prompt(start, socket_directory):
    running = start("--splash", "--ask-directory", socket_directory)
    running.request("screen", "off")
    assert ask_with_fallback(running.socket).stdout == "typed"
    assert running.process.wait(TIMEOUT_SECONDS) == 0


@needs("png")
@pytest.mark.parametrize("options, expected", [([], ("20", "0,0,0")), (["--spin", "0,9,0"], ("0", "20,30,0"))])
def test_a_logo_sways_by_default(start, socket_directory, tmp_path, options, expected):
    Image.new("RGB", (8, 4), "red").save(tmp_path / "logo.png")
    values = start("--splash", "--ask-directory", socket_directory, tmp_path / "logo.png", *options).status()["options"]
    assert (values["sway"], values["angles"], values["shading"]) == (*expected, "smooth")


def test_progress_follows_the_last_boot_and_never_decreases(start, socket_directory, tmp_path):
    def get_uptime_ms():
        return int(time.clock_gettime(time.CLOCK_BOOTTIME) * 1000)

    timing, before = tmp_path / "timing", get_uptime_ms()
    timing.write_text(f"{4 * before}\n")
    running = start("--splash", "--ask-directory", socket_directory, "--boot-timing", timing)
    assert 23 <= running.status()["progress"] <= 95 * get_uptime_ms() / (4 * before)
    for value in 99, 10:
        running.request("set", "progress", value)
        assert running.status()["progress"] == 99
    running.request("quit", "--keep")
    assert before <= int(timing.read_text()) <= get_uptime_ms()


def test_ctl_kills_an_unresponsive_splash_that_would_hide_its_prompt(start, socket_directory):
    running = start("--splash", "--ask-directory", socket_directory)
    running.process.send_signal(signal.SIGSTOP)
    assert ask_with_fallback(running.socket, "--timeout", "0.2").stdout == "typed"
    assert running.process.wait(TIMEOUT_SECONDS) == -signal.SIGKILL


def test_a_second_splash_reports_the_first_as_the_main_process(start, socket_directory):
    running = start("--splash", "--ask-directory", socket_directory)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(socket_directory / "notify"))
        subprocess.run(command("--splash", "--output", "memory", "--control", running.socket), check=True,
                       env=os.environ | {"NOTIFY_SOCKET": manager.getsockname()}, timeout=TIMEOUT_SECONDS)
        assert manager.recv(1024, socket.MSG_DONTWAIT) == b"MAINPID=%d\nREADY=1\n" % running.process.pid
    assert running.status()["visible"]
