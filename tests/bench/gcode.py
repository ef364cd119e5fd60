"""A synthetic print as G-code, and the same segments as meshes for the peer."""

from functools import partial
from pathlib import Path

import numpy as np

import formats
from models import Model
from shapes import Array, Mesh

WIDTH, HEIGHT, LAYER_COUNT = 0.45, 0.2, 200
FEED_PER_MM = 0.034
WALL_SEGMENT_COUNT, INFILL_SPACING = 200, 2.0


def make_layer(layer: int) -> list[tuple[str, Array]]:
    """The roles and paths of one layer of a twisted, fluted column: two walls, and sparse or solid infill."""
    angles = np.linspace(0, 2 * np.pi, WALL_SEGMENT_COUNT + 1)
    radii = 22 + 2 * np.sin(6 * angles + layer / 30)
    walls = [np.stack([(radii - inset) * np.cos(angles), (radii - inset) * np.sin(angles)], 1) for inset in (0.41, 0)]
    is_solid = min(layer, LAYER_COUNT - 1 - layer) < 4
    offsets = np.arange(-19.4, 19.4, 0.41 if is_solid else INFILL_SPACING)
    reach = np.sqrt(19.5**2 - offsets**2) * (-1) ** np.arange(len(offsets))
    zigzag = np.stack([np.stack([-reach, reach], 1).ravel(), offsets.repeat(2)], 1)[:, :: (-1) ** layer]
    infill_role = "Top solid infill" if layer == LAYER_COUNT - 1 else "Solid infill" if is_solid else "Internal infill"
    return [("Perimeter", walls[0]), ("External perimeter", walls[1]), (infill_role, zigzag)]


def write_gcode(path: Path, repeat_count: int = 1) -> None:
    """Each repetition prints the same layers above the previous ones."""
    bodies = []
    for layer in range(LAYER_COUNT):
        lines = []
        for role, points in make_layer(layer):
            feeds = np.linalg.norm(np.diff(points, axis=0), axis=1) * FEED_PER_MM
            lines += [f";TYPE:{role}", f"G1 X{points[0, 0] + 100:.3f} Y{points[0, 1] + 100:.3f} F9000"]
            lines += [f"G1 X{x:.3f} Y{y:.3f} E{feed:.5f}" for (x, y), feed in zip(points[1:] + 100, feeds)]
        bodies.append("\n".join(lines) + "\n")
    with path.open("w") as file:
        file.write(f"G90\nM83\n;WIDTH:{WIDTH}\n;HEIGHT:{HEIGHT}\n")
        for layer, body in enumerate(bodies * repeat_count):
            file.write(f";LAYER_CHANGE\nG1 Z{(layer + 1) * HEIGHT:.2f}\n{body}")
        file.write("M84\n")


def list_paths() -> list[Array]:
    """With Y up, as the peer expects."""
    return [np.stack([points[:, 0], np.full(len(points), (layer + 1) * HEIGHT), -points[:, 1]], 1)
            for layer in range(LAYER_COUNT) for _, points in make_layer(layer)]


def write_lines(path: Path) -> None:
    first_index = 1
    with path.open("w") as file:
        for points in list_paths():
            np.savetxt(file, points, "v %.3f %.3f %.3f")
            file.writelines(f"l {i} {i + 1}\n" for i in range(first_index, first_index + len(points) - 1))
            first_index += len(points)


def write_beads(path: Path) -> None:
    """Each path is a tube of rectangular section that shares its vertices: 8 triangles for a segment."""
    positions, triangles, vertex_count = [], [], 0
    for points in list_paths():
        sides = np.cross([0, 1, 0], np.gradient(points, axis=0))
        sides *= WIDTH / 2 / np.linalg.norm(sides, axis=1, keepdims=True)
        bottoms = points - [0, HEIGHT, 0]
        positions.append(np.stack([bottoms + sides, points + sides, points - sides, bottoms - sides], 1).reshape(-1, 3))
        a = vertex_count + np.arange(4 * (len(points) - 1))
        b = a - a % 4 + (a + 1) % 4
        triangles.append(np.stack([a, b, b + 4, a, b + 4, a + 4], 1).reshape(-1, 3))
        vertex_count += 4 * len(points)
    formats.write_ply(path, Mesh(np.vstack(positions), np.empty(0), np.empty(0), np.vstack(triangles)))


PRINT = Model("print.gcode", write_gcode)
BEADS = Model("print-beads.ply", write_beads)
LINES = Model("print-lines.obj", write_lines)
LONG_PRINTS = [Model("print-3x.gcode", partial(write_gcode, repeat_count=3)),
               Model("print-30x.gcode", partial(write_gcode, repeat_count=30))]
