"""Times barecube beside Mesa's llvmpipe and Assimp, and checks that it draws llvmpipe's image.

Run it as `make bench BENCH='ARGUMENTS'` on an idle machine. Only ratios from one run mean anything.
"""

import argparse
import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import geometric_mean, median

import numpy as np
from PIL import Image

import chart
import export
import gcode
import models
import pbr
import scenes
from programs import FRAMES_PER_ROTATION, Programs, measure_frame_ms, measure_peak_mib, run
from scenes import SCENES, SETS, Scene

MIN_RUN_MS = 400
MISMATCH_THRESHOLD = 0.08 * 255  # the root mean square over a pixel's channels
TERMINAL_FRAMES = 600
GCODE_VIEWS = {"1080p": "", "1080p-aa": "--antialias 4", "panel": "--size 480x320",
               "panel-aa": "--size 480x320 --antialias 4"}


def print_row(name: str, *cells: str) -> None:
    print(f"{name:14}" + "".join(f"{cell:>14}" for cell in cells), flush=True)


def print_heading(name: str, *cells: str) -> None:
    print()
    print_row(name, *cells)


def render_image(command: list[str], path: Path) -> np.ndarray:
    """The last of several moving frames, so that stale pixels show as well."""
    run([*command, "--frames", "5", "--save", str(path)])
    return np.asarray(Image.open(path), dtype=np.int32)


def measure_mismatch(ours: list[str], peer: list[str], keep: Path | None) -> float:
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = keep or Path(temporary_directory)
        directory.mkdir(parents=True, exist_ok=True)
        own_result = render_image(ours, directory / "barecube.ppm")
        peer_result = render_image(peer, directory / "llvmpipe.ppm")
    mismatch = ((own_result - peer_result) ** 2).sum(axis=2) > 3 * MISMATCH_THRESHOLD**2
    return np.count_nonzero(mismatch) / np.count_nonzero(peer_result.any(axis=2))


def create_timer(command: list[str]) -> Callable[[], float]:
    rotation_count = max(1, round(MIN_RUN_MS / FRAMES_PER_ROTATION / measure_frame_ms(command, 1)))
    return lambda: measure_frame_ms(command, rotation_count)


def compare_times(ours: Callable[[], float], peer: Callable[[], float], rounds: int) -> tuple[float, float, float]:
    """Medians over alternating rounds: our time, the peer's, and how many times faster we are."""
    pairs = [(ours(), peer()) for _ in range(rounds)]
    return median(a for a, _ in pairs), median(b for _, b in pairs), median(b / a for a, b in pairs)


def benchmark_frames(programs: Programs, selected: dict[str, Scene], args: argparse.Namespace) -> list[str]:
    """Returns the checks that failed."""
    failures, bars = [], []
    print_heading("scene", "mismatch", *(["barecube ms", "llvmpipe ms", "ratio"] if args.rounds else []))
    for name, scene in selected.items():
        ours, peer = programs.ours(scene), programs.peer(scene)
        mismatch = measure_mismatch(ours, peer, args.keep and args.keep / name)
        if mismatch > scene.max_mismatch:
            failures.append(f"{name}'s image")
        if not args.rounds:
            print_row(name, f"{mismatch:.2%}")
            continue
        own_result, peer_result, ratio = compare_times(create_timer(ours), create_timer(peer), args.rounds)
        print_row(name, f"{mismatch:.2%}", f"{own_result:.3f}", f"{peer_result:.3f}", f"{ratio:.1f}x")
        bars.append((name, ratio, f"{ratio:.1f}× ({own_result:.2f} ms)"))
        if ratio < args.each:
            failures.append(f"{name} at {ratio:.1f}x")
    if bars:
        mean = geometric_mean(ratio for _, ratio, _ in bars)
        print_row("geometric mean", "", "", "", f"{mean:.1f}x")
        if mean < args.mean:
            failures.append(f"the mean at {mean:.1f}x")
        if args.chart:
            chart.write(args.chart, bars)
    return failures


def benchmark_scaling(programs: Programs, rounds: int) -> None:
    cpus = len(os.sched_getaffinity(0))
    print_heading("scaling", "1 thread ms", f"{cpus} threads ms", "ratio")
    for name in ("lattice", "bunny", "bunny-4k", "bunny-aa", "knot-1m"):
        many, one = (create_timer([*programs.ours(SCENES[name]), "--threads", str(count)]) for count in (cpus, 1))
        own_result, single_ms, ratio = compare_times(many, one, rounds)
        print_row(name, f"{single_ms:.3f}", f"{own_result:.3f}", f"{ratio:.2f}x")


def compare_processes(name: str, ours: list[str], peer: list[str], rounds: int) -> None:
    """From the start of each process to its end."""
    memory = [f"{measure_peak_mib(command):.0f}" for command in (ours, peer)]  # which also warms the caches
    own_result, peer_result, ratio = compare_times(lambda: run(ours).seconds, lambda: run(peer).seconds, rounds)
    print_row(name, f"{own_result * 1000:.1f}", f"{peer_result * 1000:.1f}", f"{ratio:.1f}x", *memory)


def benchmark_startup(programs: Programs, rounds: int) -> None:
    print_heading("two frames", "barecube ms", "llvmpipe ms", "ratio", "barecube MiB", "llvmpipe MiB")
    for name in ("cube", "barrel", "bunny"):
        scene = SCENES[name].with_options("--frames 2")
        compare_processes(name, programs.ours(scene), programs.peer(scene), 3 * rounds)


def benchmark_loading(programs: Programs, rounds: int, millions: int = 1) -> None:
    """barecube also draws its first frame, at 1920x1080."""
    print_heading(f"loading {millions}M", "barecube ms", "Assimp ms", "ratio", "barecube MiB", "Assimp MiB")
    for name, model in models.knot_files(millions).items():
        file = programs.model(Scene(model))
        compare_processes(name, [*programs.barecube, "--output", "memory", file],
                          [programs.tool("assimp_load"), file], rounds)


def benchmark_terminal(programs: Programs, rounds: int) -> None:
    """A terminal is paced by the clock, so this is CPU time, with start-up shared among the frames."""
    print_heading("200x50 cells", "CPU ms/frame", "bytes/frame")
    paced = f"--output terminal --size 200x50 --fps 240 --spin 120,120,0 --frames {TERMINAL_FRAMES}".split()
    for name, extra in {"cube": ["cube"], "ascii": ["--shading", "ascii"], "bunny": [models.BUNNY.name]}.items():
        runs = [run([*programs.barecube, *paced, *extra]) for _ in range(rounds)]
        cpu_ms = median(result.cpu_seconds for result in runs) * 1000
        print_row(name, f"{cpu_ms / TERMINAL_FRAMES:.2f}", f"{len(runs[0].output) / TERMINAL_FRAMES:.0f}")


def benchmark_gcode(programs: Programs, rounds: int, peer_model: models.Model) -> None:
    """llvmpipe draws all segments, opaque, whether or not barecube draws half of them as a ghost."""
    print_heading(Path(peer_model.name).stem, "llvmpipe ms", "barecube ms", "ratio", "at 50%, ms", "ratio")
    for name, options in GCODE_VIEWS.items():
        command = [*programs.ours(Scene(gcode.PRINT, options)), "--bed", "none"]
        commands = programs.peer(Scene(peer_model, options)), command, [*command, "--progress", "50"]
        times = np.array([[measure_frame_ms(each, 1) for each in commands] for _ in range(rounds)])
        (peer_ms, complete_ms, partial_ms), ratios = np.median(times, axis=0), np.median(times[:, :1] / times, axis=0)
        print_row(name, f"{peer_ms:.1f}", f"{complete_ms:.2f}", f"{ratios[1]:.1f}x", f"{partial_ms:.2f}",
                  f"{ratios[2]:.1f}x")


def benchmark_gcode_loading(programs: Programs, rounds: int) -> None:
    print_heading("first frame", "file MB", "ms", "MB/s", "bytes/segment")
    baseline_mib = measure_peak_mib([*programs.ours(Scene(models.CUBE)), "--frames", "1"])
    for model in gcode.LONG_PRINTS:
        command = [*programs.ours(Scene(model)), "--frames", "1"]
        megabytes = os.path.getsize(programs.model(Scene(model))) / 1e6
        segment_bytes = (measure_peak_mib(command) - baseline_mib) * 2**20 / run(command).stats["segments"]
        seconds = median(run(command).seconds for _ in range(rounds))
        print_row(Path(model.name).stem, f"{megabytes:.0f}", f"{seconds * 1000:.0f}", f"{megabytes / seconds:.0f}",
                  f"{segment_bytes:.1f}")


def benchmark_turntable(programs: Programs, rounds: int) -> None:
    print_heading("36 PNG frames", "1280x720 ms", "1920x1080 ms")
    with tempfile.TemporaryDirectory() as directory:
        for model in models.BUNNY, models.BARREL, pbr.VASE, gcode.PRINT:
            command = [*programs.barecube, *export.TURNTABLE_OPTIONS, "--save", f"{directory}/%04d.png",
                       programs.model(Scene(model))]
            seconds = [median(run([*command, "--size", size]).seconds for _ in range(rounds))
                       for size in ("1280x720", "1920x1080")]
            print_row(Path(model.name).stem, *(f"{value * 1000:.0f}" for value in seconds))


def benchmark_thumbnails(programs: Programs, rounds: int) -> None:
    if not (shutil.which("f3d") and shutil.which("Xvfb")):
        sys.exit("the thumbnails table needs the packages f3d and xvfb")
    print_heading("thumbnail", "barecube ms", "F3D ms", "ratio", "barecube MiB", "F3D MiB")
    with tempfile.TemporaryDirectory() as directory, export.start_x_server():
        image = Path(directory) / "thumbnail.png"
        for model in models.CUBE, models.BUNNY, pbr.SMALL_VASE, pbr.VASE, models.knot_files(1)["STL"]:
            file = programs.model(Scene(model))
            compare_processes(Path(model.name).stem, programs.barecube + export.list_thumbnail_arguments(file, image),
                              export.make_f3d_command(file, image), rounds)


TABLES: dict[str, Callable[[Programs, int], None]] = {
    "scaling": benchmark_scaling,
    "startup": benchmark_startup,
    "terminal": benchmark_terminal,
    "loading": benchmark_loading,
    "gcode": lambda programs, rounds: benchmark_gcode(programs, rounds, gcode.LINES),
    "gcode-beads": lambda programs, rounds: benchmark_gcode(programs, rounds, gcode.BEADS),
    "gcode-loading": benchmark_gcode_loading,
    "turntable": benchmark_turntable,
    "thumbnails": benchmark_thumbnails,
    "loading-10m": lambda programs, rounds: benchmark_loading(programs, rounds, 10),
}
DEFAULT_NAMES = ["core", "pbr", "startup", "loading", "gcode", "gcode-beads", "gcode-loading", "turntable"]


def parse_arguments() -> argparse.Namespace:
    names = f"Sets: {', '.join(SETS)}. Tables: {', '.join(TABLES)}. Scenes: {', '.join(SCENES)}."
    parser = argparse.ArgumentParser(description=__doc__, epilog=names)
    parser.add_argument("names", nargs="*", default=DEFAULT_NAMES,
                        help=f"scenes, sets or tables; default: {' '.join(DEFAULT_NAMES)}")
    parser.add_argument("--build", type=Path, default=Path("build"), help="the build directory")
    parser.add_argument("--math", choices=["float", "fixed"])
    parser.add_argument("--simd", choices=["scalar", "sse2", "avx2", "avx512", "neon"])
    parser.add_argument("--rounds", type=int, default=3, help="0 only compares the images")
    parser.add_argument("--each", type=float, default=0, help="fail below this ratio on any scene")
    parser.add_argument("--mean", type=float, default=0, help="fail below this geometric mean of the ratios")
    parser.add_argument("--keep", type=Path, metavar="DIRECTORY", help="keep the compared images")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="write the scenes' ratios as SVG")
    args = parser.parse_intermixed_args()
    for name in args.names:
        if name not in {*SCENES, *SETS, *TABLES}:
            parser.error(f"{name} is unknown. {names}")
    return args


def main() -> None:
    args = parse_arguments()
    kernel_options = [word for name in ("math", "simd") if vars(args)[name] for word in (f"--{name}", vars(args)[name])]
    programs = Programs(args.build, kernel_options)
    ours = run(programs.ours(SCENES["cube"])).stats
    print(f"barecube: {ours['math']}, {ours['simd']}, {ours['threads']} threads")
    print("peer:", run(programs.peer(SCENES["cube"])).stats["renderer"])
    selected = scenes.select_scenes([name for name in args.names if name not in TABLES])
    failures = benchmark_frames(programs, selected, args) if selected else []
    for name in args.names:
        if name in TABLES and args.rounds:
            TABLES[name](programs, args.rounds)
    if failures:
        sys.exit(f"failed: {', '.join(failures)}")


if __name__ == "__main__":
    main()
