"""Estimates the cycles of the NEON kernel's loops on Cortex-A53 and A72, with llvm-mca.

Run it from the project's root, with kernel sources as arguments. It needs gcc-aarch64-linux-gnu and llvm-22.
Every instruction of a loop counts, whichever branches are taken, and every load hits the L1 cache.
"""

import re
import subprocess
import sys
from collections.abc import Iterator

CPUS = ("cortex-a53", "cortex-a72")
ITERATIONS = 50
MIN_INSTRUCTIONS = 12
FLAGS = ("-S -o - -std=gnu2x -O2 -fPIC -fvisibility=hidden -fno-math-errno -D_GNU_SOURCE -include mk/c23.h -Iinclude "
         "-Isrc -DBC_HAVE_FLOAT -DBC_HAVE_PBR -DBC_ISA_NEON -DBC_REAL_FLOAT -DBC_VARIANT=neon_float").split()


def find_innermost_loops(assembly: str) -> Iterator[tuple[str, list[str]]]:
    """Yields each loop's function and instructions."""
    function, instructions = "", list[str]()
    labels: dict[str, int] = {}
    for line in assembly.splitlines():
        if re.fullmatch(r"\w[\w.]*:", line):
            function, labels = line[:-1], {}
        elif line.endswith(":"):
            labels[line[:-1]] = len(instructions)
        elif re.match(r"\t[a-z]", line):
            instructions.append(line)
            if re.match(r"\t(b\.?\w\w|[ct]bn?z)\t", line) and (target := line.split()[-1]) in labels:
                yield function, instructions[labels[target]:]
                labels = {}


def estimate_cycles(instructions: list[str], cpu: str) -> float:
    command = ["llvm-mca-22", "-mtriple=aarch64", f"-mcpu={cpu}", f"-iterations={ITERATIONS}"]
    report = subprocess.run(command, input="\n".join(instructions), capture_output=True, text=True, check=True)
    return int(re.findall(r"Total Cycles:\s+(\d+)", report.stdout)[0]) / ITERATIONS


def main() -> None:
    print(f"{'function':48}{'instructions':>13}{'stack':>7}" + "".join(f"{cpu:>12}" for cpu in CPUS))
    for source in sys.argv[1:]:
        contraction = "-ffp-contract=" + ("fast" if "/pbr/" in source else "off")
        assembly = subprocess.check_output(["aarch64-linux-gnu-gcc", *FLAGS, contraction, source], text=True)
        for function, loop in find_innermost_loops(assembly):
            if len(loop) >= MIN_INSTRUCTIONS and any(re.search(r"\sv\d+\.", line) for line in loop):
                stack_count = sum("[sp" in line for line in loop)
                print(f"{function:48}{len(loop):13}{stack_count:7}"
                      + "".join(f"{estimate_cycles(loop, cpu):12.0f}" for cpu in CPUS))


if __name__ == "__main__":
    main()
