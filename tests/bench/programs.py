"""Runs barecube and its peers."""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import environment
from scenes import Scene

FRAMES_PER_ROTATION = 60  # at the spin in DEFAULTS
DEFAULTS = "--size 1920x1080 --shading smooth --antialias 1 --distance 3.2 --angles 20,30,0 --spin 360,360,0".split()
SOFTWARE_GL = {"LIBGL_ALWAYS_SOFTWARE": "1", "GALLIUM_DRIVER": "llvmpipe"}


@dataclass(frozen=True)
class Run:
    output: bytes
    seconds: float
    cpu_seconds: float

    @property
    def stats(self) -> dict[str, Any]:
        return json.loads(self.output)


def run(command: list[str]) -> Run:
    start, before = time.monotonic(), os.times()
    result = subprocess.run(command, env=os.environ | SOFTWARE_GL, stdin=subprocess.DEVNULL, capture_output=True)
    seconds, after = time.monotonic() - start, os.times()
    if result.returncode:
        sys.exit(f"{' '.join(command)}: exit {result.returncode}: {result.stderr.decode().strip()}")
    cpu_seconds = after.children_user + after.children_system - before.children_user - before.children_system
    return Run(result.stdout, seconds, cpu_seconds)


def measure_peak_mib(command: list[str]) -> float:
    """Through GNU time, since a child of this process would start from this process's peak."""
    with tempfile.NamedTemporaryFile("r") as report:
        run(["time", "--format", "%M", "--output", report.name, *command])
        return int(report.read()) / 1024


def measure_frame_ms(command: list[str], rotation_count: int) -> float:
    frames = rotation_count * FRAMES_PER_ROTATION
    result = run([*command, "--frames", str(frames + 1)])
    stats = result.stats
    if "first_frame_ms" in stats:
        accounted = (stats["first_frame_ms"] + frames * stats["frame_ms_mean"]) / 1000
        if not 0.8 * result.seconds - 0.1 <= accounted <= result.seconds + 0.02:
            sys.exit(f"--stats accounts for {accounted:.3f} s of a run that took {result.seconds:.3f} s")
    return stats["frame_ms_mean"]


@dataclass(frozen=True)
class Programs:
    build: Path
    kernel_options: list[str]  # options that only barecube takes

    @property
    def barecube(self) -> list[str]:
        return [str(self.build / "barecube"), *self.kernel_options]

    def tool(self, name: str) -> str:
        return str(self.build / "tests/bench" / name)

    def model(self, scene: Scene) -> str:
        return str(scene.model.path(self.build / "tests/bench/models"))

    def arguments(self, scene: Scene) -> list[str]:
        return [*DEFAULTS, *scene.options.split(), self.model(scene)]

    def ours(self, scene: Scene) -> list[str]:
        if scene.library:
            return [self.tool("objects"), *self.kernel_options, *self.arguments(scene)]
        lighting = ["--environment", self.model(Scene(environment.PANORAMA)), "--shadow", "0",
                    "--bounds", "0,0,0,1"] if scene.is_pbr else []
        return [*self.barecube, "--output", "memory", "--stats", *lighting, *self.arguments(scene)]

    def peer(self, scene: Scene) -> list[str]:
        culling = [] if scene.model.two_sided else ["--cull"]
        points = ["--point-size", str(scene.model.point_size())] if scene.model.point_size else []
        lighting = ["--environment", self.model(Scene(environment.PREFILTERED))] if scene.is_pbr else []
        return [self.tool("peer"), *culling, *points, *lighting, *self.arguments(scene)]
