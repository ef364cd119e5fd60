"""The models that the benchmark draws. Each is written when it is first needed."""

import itertools
import random
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

import formats
import shapes
from shapes import Array, Mesh, joined

SOURCE_DIRECTORY = Path(__file__).parent


@dataclass(frozen=True)
class Model:
    name: str  # of its file
    write: Callable[[Path], None] | None  # None for a file that is installed
    two_sided: bool = False  # back faces show, so the peer may not cull them
    point_size: Callable[[], float] | None = None

    def path(self, directory: Path) -> Path:
        file = directory / self.name
        newest = max((SOURCE_DIRECTORY / f"{name}.py").stat().st_mtime
                     for name in ("models", "shapes", "formats", "gcode", "pbr", "environment"))
        if self.write and not (file.exists() and file.stat().st_mtime > newest):
            directory.mkdir(parents=True, exist_ok=True)
            partial_file = file.with_suffix(".part")
            self.write(partial_file)
            partial_file.replace(file)
        return file


def glb(name: str, make: Callable[[], list[Mesh]], two_sided: bool = False) -> Model:
    return Model(f"{name}.glb", lambda path: formats.write_glb(path, make(), two_sided), two_sided)


def colored(mesh: Mesh, generator: np.random.Generator, alpha: float = 1) -> Mesh:
    color = (*generator.uniform(0.1, 1, 3).tolist(), alpha)
    return replace(mesh, color=color, alpha="BLEND" if alpha < 1 else "OPAQUE")


def grid(side: int) -> list[tuple[int, ...]]:
    """Integer grid positions, shuffled."""
    positions = list(itertools.product(range(side), repeat=3))
    random.Random(side).shuffle(positions)
    return positions


def lattice(side: int, half: float) -> Mesh:
    box = shapes.box(half)
    return joined([box.transformed(position) for position in grid(side)]).textured(shapes.tiles(1024))


def scattered(mesh: Mesh, count: int, seed: int) -> list[Mesh]:
    """Randomly rotated copies, distributed uniformly in the unit ball."""
    generator = np.random.default_rng(seed)
    positions = shapes.normalize(generator.normal(size=(count, 3))) * generator.random((count, 1)) ** (1 / 3)
    return [mesh.transformed(position, shapes.random_rotation(generator)) for position in positions]


def barrel() -> list[Mesh]:
    """Like a game's prop: about a thousand triangles under one large texture."""
    staves = shapes.lathe(lambda v: 0.6 + 0.18 * np.sin(np.pi * v), lambda v: 2 * v - 1, 32, 16)
    return [joined([staves, *shapes.caps(0.6, 1, 32)]).textured(shapes.tiles(2048))]


def assembly() -> list[Mesh]:
    """Like a CAD export: rods, discs and blocks in 120 materials, each of them used all over it."""
    generator = np.random.default_rng(1)
    kinds = [shapes.cylinder(0.015, 0.3, 48), shapes.cylinder(0.09, 0.01, 96), shapes.box(0.05)]
    return [colored(joined(scattered(kinds[i % 3], 5, i)), generator) for i in range(120)]


def hall() -> list[Mesh]:
    """An interior with scattered objects, and free space at the center for the camera."""
    things = [mesh for mesh in scattered(shapes.sphere(0.06, 32), 300, 2) if np.linalg.norm(mesh.positions[0]) > 0.65]
    return [shapes.box(1.1).textured(shapes.tiles(1024), 4), joined(things)]


def terrain() -> list[Mesh]:
    def hills(u: Array, v: Array) -> tuple[Array, ...]:
        return u, 0.06 * np.sin(14 * u) * np.cos(11 * v) + 0.01 * np.sin(60 * u + 45 * v), -v

    return [shapes.surface(hills, 256, 256).textured(shapes.tiles(1000))]


def bubbles() -> list[Mesh]:
    generator, ball = np.random.default_rng(3), shapes.sphere(0.46, 48)
    glass = [colored(ball.transformed(position), generator, 0.4) for position in grid(3) if position != (1, 1, 1)]
    return [ball.transformed((1, 1, 1)), *glass]


def panes() -> list[Mesh]:
    generator = np.random.default_rng(4)
    return [colored(shapes.square(1).transformed((0, 0, z / 6)), generator, 0.3) for z in range(8)]


def foliage() -> list[Mesh]:
    return [replace(joined(scattered(shapes.square(0.12), 1500, 5)).textured(shapes.leaf(256)), alpha="MASK")]


def rainbow(mesh: Mesh) -> Array:
    return 150 + 100 * np.sin(1.5 * mesh.positions)


def write_scan(path: Path, mesh: Mesh) -> None:
    formats.write_ply(path, mesh, rainbow(mesh))


def cloud() -> Mesh:
    dense = shapes.knot(6000, 500)
    selected = np.random.default_rng(6).choice(len(dense.positions), 300_000, replace=False)
    return replace(dense, positions=dense.positions[selected], triangles=dense.triangles[:0])


def cloud_point_size() -> float:
    """By barecube's rule: 1.75 times the median distance to the fourth nearest point, in model radii."""
    points = cloud().positions
    radius = np.linalg.norm(points - (points.min(axis=0) + points.max(axis=0)) / 2, axis=1).max()
    fourth = [np.partition(np.linalg.norm(points - point, axis=1), 4)[4] for point in points[:200]]
    return float(1.75 * np.median(fourth) / radius)


def knot_files(millions: int) -> dict[str, Model]:
    """The same tube in each format."""

    def model(extension: str, write: Callable[[Path, Mesh], None]) -> Model:
        around = {1: 125, 10: 400}[millions]
        along = millions * 500_000 // around
        return Model(f"knot-{millions}m.{extension}", lambda path: write(path, shapes.knot(along, around)))

    return {
        "STL": model("stl", formats.write_stl),
        "PLY": model("ply", formats.write_ply),
        "OBJ": model("obj", formats.write_obj),
        "GLB": model("glb", lambda path, mesh: formats.write_glb(path, [mesh])),
    }


BUNNY = Model("/usr/share/glmark2/models/bunny.obj", None)
CUBE = glb("cube", lambda: [shapes.box(1)])
CRATE = glb("crate", lambda: [shapes.box(1).textured(shapes.tiles(1024))])
SMALL_CRATE = glb("small-crate", lambda: [shapes.box(1).textured(shapes.tiles(256))])
SMALL_KNOT = glb("small-knot", lambda: [shapes.knot(400, 25)])
LATTICE = glb("lattice", lambda: [lattice(12, 0.38)])
BARREL = glb("barrel", barrel)
ASSEMBLY = glb("assembly", assembly)
SLIVERS = glb("slivers", lambda: [shapes.cylinder(0.5, 1, 4000)])
NEEDLES = glb("needles", lambda: [joined(scattered(shapes.cylinder(0.004, 0.5, 6), 1000, 7))])
SWARM = glb("swarm", lambda: [joined(scattered(shapes.box(0.008), 20_000, 8))])
HALL = glb("hall", hall, two_sided=True)
FLOOR = glb("floor", lambda: [shapes.square(1).textured(shapes.tiles(512), 24)], two_sided=True)
GLOBE = glb("globe", lambda: [shapes.sphere(1, 96).textured(shapes.tiles(4096))])
TERRAIN = glb("terrain", terrain, two_sided=True)
BUBBLES = glb("bubbles", bubbles)
PANES = glb("panes", panes, two_sided=True)
FOLIAGE = glb("foliage", foliage, two_sided=True)
BALL = glb("ball", lambda: [shapes.sphere(1, 12)])
SCAN = Model("scan.ply", lambda path: write_scan(path, shapes.knot(1500, 100)))
CLOUD = Model("cloud.ply", lambda path: write_scan(path, cloud()), point_size=cloud_point_size)
