"""Signals, and what systemd is told."""

import json
import os
import pty
import signal
import socket
import subprocess
import time
from pathlib import Path

import pytest

from harness import TIMEOUT_SECONDS, command, wait_until


def has_blocked_sigterm(process):
    """Whether it has come far enough to take signals as events."""
    blocked = Path(f"/proc/{process.pid}/status").read_text().split("SigBlk:")[1].split()[0]
    return int(blocked, 16) >> (signal.SIGTERM - 1) & 1


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT])
def test_a_signal_causes_a_clean_exit(start, number):
    running = start("--stats", stdout=subprocess.PIPE)
    running.process.send_signal(number)
    output, _ = running.process.communicate(timeout=TIMEOUT_SECONDS)
    assert running.process.returncode == 0 and json.loads(output)["frames"] > 0
    assert running.image_path.exists() and not running.socket.exists()


def test_a_fixed_step_run_handles_signals():
    with subprocess.Popen(command("--output", "memory", "--size", "8x8", "--frames", 10**15)) as process:
        wait_until(lambda: has_blocked_sigterm(process))
        process.terminate()
        assert process.wait(TIMEOUT_SECONDS) == 0


def test_a_slow_load_shows_its_progress_and_can_be_interrupted(endless_models):
    master, terminal = pty.openpty()
    with subprocess.Popen(command("--output", "memory", "--stats", *endless_models), stderr=terminal,
                          stdout=subprocess.PIPE) as process:
        os.close(terminal)
        shown = b""
        while b"Loading " not in shown:
            shown += os.read(master, 4096)
        process.send_signal(signal.SIGINT)
        output, _ = process.communicate(timeout=TIMEOUT_SECONDS)
    os.close(master)
    assert process.returncode == 0 and json.loads(output)["frames"] == 0


def test_sighup_reloads_a_daemon_and_an_error_changes_nothing(start, tmp_path):
    config = tmp_path / "kiosk.conf"
    config.write_text("text = one")
    running = start("--config", config, start_new_session=True)
    config.write_text("text = two")
    running.process.send_signal(signal.SIGHUP)
    wait_until(lambda: running.status()["text"] == "two")
    config.write_text("txt = three")
    running.process.send_signal(signal.SIGHUP)
    wait_until(lambda: "kiosk.conf:1" in running.read_log())
    assert running.status()["text"] == "two"


def test_nohup_is_respected(start):
    running = start(preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN))
    running.process.send_signal(signal.SIGHUP)
    running.request("set", "text", "still here")


@pytest.mark.parametrize("state", [["set", "spin", "0,0,0"], ["screen", "off"]])
def test_an_idle_process_sleeps(start, state):
    running = start("--text", "Idle", "--progress", 5)
    running.request(*state)
    wakeups, cpu_seconds = running.count_wakeups(), running.get_cpu_seconds()
    time.sleep(0.5)
    assert running.count_wakeups() - wakeups <= 2
    assert running.get_cpu_seconds() - cpu_seconds < 0.025  # a busy loop makes no voluntary context switch


@pytest.mark.parametrize("abstract", [False, True])
def test_systemd_receives_readiness_status_and_watchdog_pings(start, socket_directory, abstract):
    name = f"{'@' * abstract}{socket_directory}/notify"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(name.replace("@", "\0"))
        systemd.settimeout(TIMEOUT_SECONDS)

        def receive_message(expected):
            while not (message := systemd.recv(4096).decode()).startswith(expected):
                assert message == "WATCHDOG=1\n"
            return message

        running = start("--service", env=os.environ | {"NOTIFY_SOCKET": name, "WATCHDOG_USEC": "400000"})
        assert receive_message("READY=1") == "READY=1\nSTATUS=Showing cube on memory at 320x240\n"
        running.request("screen", "off")
        receive_message("STATUS=Not visible")
        for _ in range(3):
            receive_message("WATCHDOG=1")
