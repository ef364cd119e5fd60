"""Writes G-code for shapes whose dimensions are known."""

import math
import random

WIDTH, HEIGHT = 0.5, 0.25
FILAMENT_AREA = math.pi * 1.75 ** 2 / 4
FEED_PER_MM = HEIGHT * (WIDTH - HEIGHT * (1 - math.pi / 4)) / FILAMENT_AREA
END = "M104 S0\nM84\n"


def make_square(side, center=(100, 100)):
    """The closed path of a perimeter whose outer faces are side apart."""
    half = (side - WIDTH) / 2
    return [(center[0] + x * half, center[1] + y * half) for x, y in [(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)]]


def trace_path(points):
    """Travels to the first point and extrudes along the rest, with relative E."""
    return f"G0 X{points[0][0]:.4f} Y{points[0][1]:.4f}\n" + "".join(
        f"G1 X{end[0]:.4f} Y{end[1]:.4f} E{math.dist(start, end) * FEED_PER_MM:.6f}\n"
        for start, end in zip(points, points[1:]))


def make_tube(layer_count=40, side=10, layer_prefix=lambda layer: "", head="", tail=END):
    """A square tube, by default as high as it is wide."""
    return "G90\nM83\n" + head + "".join(
        f"{layer_prefix(layer)}G1 Z{(layer + 1) * HEIGHT}\n{trace_path(make_square(side))}"
        for layer in range(layer_count)) + tail


def make_polygon(radius, side_count, phase=0.0, center=(100, 100)):
    angles = [phase + 2 * math.pi * i / side_count for i in range(side_count + 1)]
    return [(center[0] + radius * math.cos(angle), center[1] + radius * math.sin(angle)) for angle in angles]


def make_scribble(seed, layer_count=60, side=60):
    """Random walks with steps from a fraction of the bead's width to the whole side, in two filaments."""
    generator = random.Random(seed)
    text = f"G90\nM83\n;WIDTH:{WIDTH}\n;HEIGHT:{HEIGHT}\n"
    for layer in range(layer_count):
        text += f";LAYER_CHANGE\nG1 Z{(layer + 1) * HEIGHT}\n"
        for role in "External perimeter", "Internal infill":
            point, heading = [generator.uniform(0, side) for _ in range(2)], 0.0
            points, step = [tuple(point)], generator.choice([0.3, 1, 3, side / 2])
            for _ in range(generator.randrange(1, 50 if step < 5 else 4)):
                heading += generator.gauss(0, 0.5)
                point = [min(max(point[axis] + step * math.cos(heading - axis * math.pi / 2), 0), side)
                         for axis in range(2)]
                points.append(tuple(point))
            text += f";TYPE:{role}\nT{generator.randrange(2)}\n{trace_path(points)}"
    return text + END
