#!/usr/bin/python3
"""Compares the splash with Plymouth's spinner theme in one LUKS guest. Needs `make deb` and root."""

import argparse
import gzip
import statistics
import tempfile
import time
from pathlib import Path

from encrypted_boot import create_system
from rig.encrypted import EARLY_AGENT_ARGUMENTS, TOOLS, EncryptedMachine, EncryptedSystem, add_early_agent
from rig.machine import BOOT_TIMEOUT_SECONDS

PROCESS_NAMES = {"barecube": "barecube", "Plymouth": "plymouthd"}
REBUILD_COMMANDS = {"initramfs-tools": "update-initramfs -u -k all", "dracut": "dracut -f --regenerate-all --add drm"}
# The console's few lines of text end above this row.
FIRST_SPLASH_ROW = 160
# Lets the prompt be drawn.
SETTLE_SECONDS = 3


def build_images(system: EncryptedSystem, tool: str) -> dict[str, Path]:
    """Each has the display driver, and at most one of the two splashes."""
    rebuild = REBUILD_COMMANDS[tool]
    images = {"Plymouth": system.build_initramfs(tool, f"plymouth-set-default-theme spinner; {rebuild}", "plymouth")}
    system.run("dpkg --purge --no-triggers plymouth-themes plymouth-label plymouth")
    images["neither"] = system.build_initramfs(
        tool, f"echo bochs >/etc/initramfs-tools/modules; {rebuild}; rm /etc/initramfs-tools/modules", "neither")
    images["barecube"] = system.build_initramfs(
        tool, "echo 'model = /srv/logo.png' >>/etc/barecube-splash.conf; barecube-splash enable", "barecube")
    return images


def measure_boot(system: EncryptedSystem, tool: str, initramfs: Path, process_name: str) -> tuple[float, float, float]:
    """Return the seconds from /init to the first frame, and the resident and peak MiB at the passphrase prompt."""
    arguments = f"{EARLY_AGENT_ARGUMENTS} defer_agent=1 splash"
    with EncryptedMachine(system, tool, initramfs, arguments, "-cpu max") as machine:
        while "starting /init" not in machine.kernel_log:
            time.sleep(0.02)
        start_time = time.monotonic()
        while not machine.screenshot()[FIRST_SPLASH_ROW:].any():
            if time.monotonic() - start_time > BOOT_TIMEOUT_SECONDS:
                raise TimeoutError(f"{process_name} drew no frame")
            time.sleep(0.05)
        seconds = time.monotonic() - start_time
        machine.start_deferred_agent()
        machine.wait_until("pidof askpass || ls /run/systemd/ask-password/ask.*", BOOT_TIMEOUT_SECONDS)
        time.sleep(SETTLE_SECONDS)
        # The daemon is the oldest process of that name.
        words = machine.run(f"""pid=$(grep -lx {process_name} /proc/[0-9]*/comm | cut -d/ -f3 | sort -n | head -n 1)
            grep -E '^Vm(HWM|RSS)' /proc/$pid/status""").split()
        return seconds, int(words[words.index("VmRSS:") + 1]) / 1024, int(words[words.index("VmHWM:") + 1]) / 1024


def print_comparison(system: EncryptedSystem, tool: str, images: dict[str, Path], round_count: int) -> None:
    agent_images = {name: add_early_agent(images[name]) for name in PROCESS_NAMES}
    samples: dict[str, list[tuple[float, float, float]]] = {name: [] for name in PROCESS_NAMES}
    for _ in range(round_count):
        for name, process_name in PROCESS_NAMES.items():
            samples[name].append(measure_boot(system, tool, agent_images[name], process_name))
            print("%s: first frame %.1f s, resident %.1f MiB, peak %.1f MiB" % (name, *samples[name][-1]), flush=True)
    sizes = {name: (path.stat().st_size, len(gzip.compress(path.read_bytes(), 6))) for name, path in images.items()}
    columns = [[*map(statistics.median, zip(*samples[name])),
                *((size - base_size) / 2**20 for size, base_size in zip(sizes[name], sizes["neither"]))]
               for name in PROCESS_NAMES]
    print(f"| {tool} | barecube | Plymouth | Ratio |\n|---|---|---|---|")
    labels = ("first frame, s", "resident, MiB", "peak resident, MiB", "initramfs, MiB added", "the same with gzip")
    for label, ours, theirs in zip(labels, *columns):
        print(f"| {label} | {ours:.1f} | {theirs:.1f} | {ours / theirs:.2f} |")


def prepare_system(directory: Path, tool: str) -> tuple[EncryptedSystem, dict[str, Path]]:
    system = create_system(directory, {}, ["plymouth", "plymouth-themes"])
    images = build_images(system, tool)
    system.build_disk()
    return system, images


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tool", choices=TOOLS)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        system, images = prepare_system(Path(directory), arguments.tool)
        print_comparison(system, arguments.tool, images, arguments.rounds)


if __name__ == "__main__":
    main()
