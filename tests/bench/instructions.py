"""Counts the instructions of a steady frame under Valgrind, and compares them with instructions.json.

Unlike times, the counts do not depend on the machine's load. They do depend on the compiler: the baseline is
for GCC 16 with the default flags.
"""

import argparse
import json
import re
import sys
import tempfile
from pathlib import Path

import models
from programs import Programs, run
from scenes import Scene

BASELINE = Path(__file__).with_suffix(".json")
# A large decrease fails too, because a stale baseline would hide the next regression.
MIN_RATIO, MAX_RATIO = 0.90, 1.02
WARMUP_FRAMES, COUNTED_FRAMES = 2, 10
# Valgrind does not implement AVX-512. The counted frames are one whole rotation.
OPTIONS = f"--math float --simd avx2 --threads 1 --size 640x360 --fps {COUNTED_FRAMES}"
SCENES = {
    "flat": Scene(models.CUBE, "--shading flat"),
    "textured": Scene(models.SMALL_CRATE, "--distance 1.6"),
    "dense": Scene(models.SMALL_KNOT),
    "pbr": Scene(models.SMALL_CRATE, "--shading pbr --antialias 4"),
    "scalar-fixed": Scene(models.SMALL_CRATE, "--math fixed --simd scalar"),
}


def count_instructions(command: list[str], frame_count: int) -> int:
    with tempfile.NamedTemporaryFile("r") as report:
        run(["valgrind", "--quiet", "--tool=cachegrind", "--cache-sim=no", f"--cachegrind-out-file={report.name}",
             *command, "--frames", str(frame_count)])
        return int(re.findall(r"^summary: (\d+)", report.read(), re.MULTILINE)[0])


def count_instructions_per_frame(programs: Programs, scene: Scene) -> int:
    """The difference between two runs excludes start-up and loading."""
    command = programs.ours(Scene(scene.model, f"{OPTIONS} {scene.options}"))
    short, long = (count_instructions(command, WARMUP_FRAMES + frames) for frames in (0, COUNTED_FRAMES))
    return round((long - short) / COUNTED_FRAMES)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["check", "update"])
    parser.add_argument("build", type=Path, help="the build directory")
    args = parser.parse_args()
    programs = Programs(args.build, [])
    counts = {name: count_instructions_per_frame(programs, scene) for name, scene in SCENES.items()}
    if args.action == "update":
        BASELINE.write_text(json.dumps(counts, indent=2) + "\n")
    baseline = json.loads(BASELINE.read_text())
    ratios = {name: count / baseline[name] for name, count in counts.items()}
    for name, ratio in ratios.items():
        print(f"{name:14}{counts[name]:12,} instructions per frame {ratio - 1:+8.2%}")
    if failures := [name for name, ratio in ratios.items() if not MIN_RATIO <= ratio <= MAX_RATIO]:
        sys.exit(f"outside {MIN_RATIO - 1:+.0%} to {MAX_RATIO - 1:+.0%} of the baseline: {', '.join(failures)}. "
                 "If the change is intended, run `make update-instructions`.")


if __name__ == "__main__":
    main()
