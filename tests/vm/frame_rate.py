#!/usr/bin/python3
"""Measure the default cube's frame rate beside Debian's kmscube, in one guest on virtio.

The figures describe an emulated CPU, so only their ratio means anything. Run it on an idle machine.
"""

import argparse
import json
import re
import statistics

from rig import Guest, Machine
from screens import BARECUBE

TIMEOUT = 900


def kmscube_rate(machine: Machine, frames: int) -> float:
    """It stops when its input is readable, so that is a silent pipe. Its last line covers the whole run."""
    output = machine.run(f"[ -p silent ] || mkfifo silent; kmscube -c {frames} <>silent", timeout=TIMEOUT)
    return float(re.findall(r"\(([\d.]+) fps\)", output)[-1])


def barecube_rate(machine: Machine, frames: int, options: str = "") -> float:
    stats = json.loads(machine.run(f"barecube --output drm --frames {frames} --stats {options}", timeout=TIMEOUT))
    return 1000 / float(stats["frame_ms_mean"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--frames", type=int, default=200)
    parser.add_argument("--qemu", default="", help="more flags, as in --qemu='-smp 2 -cpu max'")
    arguments = parser.parse_args()
    guest = Guest(display="virtio", systemd=True, packages=["kmscube", "libgl1-mesa-dri"], has_real_time_clock=True,
                  qemu=f"-set device.gpu.xres=1280 -set device.gpu.yres=800 {arguments.qemu}",
                  files={"/usr/local/bin/barecube": BARECUBE})
    with Machine(guest) as machine:
        kmscube_rate(machine, 5)  # reads Mesa from the disk
        rounds = [(kmscube_rate(machine, arguments.frames), barecube_rate(machine, arguments.frames),
                   barecube_rate(machine, arguments.frames, "--fps 10000")) for _ in range(arguments.rounds)]
    rates = [statistics.median(column) for column in zip(*rounds)]
    for name, rate in zip(("kmscube", "barecube", "barecube, uncapped"), rates):
        print(f"{name:20}{rate:7.1f} frames a second {rate / rates[0]:6.1f}x")


if __name__ == "__main__":
    main()
