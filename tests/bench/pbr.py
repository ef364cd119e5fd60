"""Generated models with base color, metallic-roughness and normal maps."""

from dataclasses import replace
from pathlib import Path

import numpy as np

import formats
import shapes
from models import Model, glb, grid
from shapes import Array, Mesh, joined

JOINT_COUNT, KEY_COUNT, CLIP_SECONDS = 12, 31, 1.0


def add_maps(mesh: Mesh, size: int) -> Mesh:
    """Metal and dielectric tiles, whose roughness varies from 0.15 to 0.85, under a grid of bumps."""
    y, x = np.ogrid[:size, :size]
    is_metal = (x * 8 // size + y * 4 // size) % 2
    roughness = 0.5 + 0.35 * np.sin(4 * np.pi * x / size) * np.cos(2 * np.pi * y / size)
    slope_x, slope_y = np.broadcast_arrays(*(0.3 * np.sin(32 * np.pi * axis / size) for axis in (x, y)))
    normals = 127.5 + 127.5 * shapes.normalize(np.stack([slope_x, slope_y, np.ones((size, size))], axis=-1))
    return replace(mesh.textured(shapes.tiles(size)),
                   metallic_roughness_png=shapes.to_png(np.array(255), 255 * roughness, 255 * is_metal),
                   normal_png=shapes.to_png(*np.moveaxis(normals, -1, 0)))


def make_vase(map_size: int) -> list[Mesh]:
    def get_radius(v: Array) -> Array:
        return 0.55 * np.sqrt(np.abs(np.sin(np.pi * v))) * (1 + 0.25 * np.sin(2 * np.pi * v))

    return [add_maps(shapes.lathe(get_radius, lambda v: -0.9 * np.cos(np.pi * v), 64, 48), map_size)]


def make_spheres() -> list[Mesh]:
    generator, ball = np.random.default_rng(9), shapes.sphere(0.19, 48)
    return [add_maps(joined([ball.transformed(0.45 * (np.array(position) - 1), shapes.random_rotation(generator))
                             for position in grid(3)]), 1024)]


def make_coil() -> list[Mesh]:
    """A fluted torus of 500,000 triangles."""

    def get_position(u: Array, v: Array) -> tuple[Array, ...]:
        major, minor = 2 * np.pi * u, 2 * np.pi * v
        thickness = 0.3 + 0.03 * np.sin(12 * major + 5 * minor)
        radius = 0.65 + thickness * np.cos(minor)
        return radius * np.cos(major), thickness * np.sin(minor), -radius * np.sin(major)

    return [add_maps(shapes.surface(get_position, 1000, 250), 2048)]


def write_worm(path: Path) -> None:
    """32,000 triangles on a chain of joints along Y, through which a wave travels."""
    mesh = add_maps(shapes.lathe(lambda v: 0.3 * np.sqrt(np.abs(np.sin(np.pi * v))), lambda v: 1.8 * v - 0.9, 100, 160),
                    1024)
    file = formats.Glb()
    primitive = file.primitive(mesh, False)
    spacing = 1.8 / (JOINT_COUNT - 1)
    coordinate = (mesh.positions[:, 1] + 0.9) / spacing
    joints = np.clip(np.floor(coordinate)[:, None] + np.arange(-1, 3), 0, JOINT_COUNT - 1)
    weights = np.maximum(2 - abs(coordinate[:, None] - (np.floor(coordinate)[:, None] + np.arange(-1, 3))), 0) ** 2
    weights[:, 1:][joints[:, 1:] == joints[:, :-1]] = 0  # a vertex may name a joint only once
    primitive["attributes"] |= {"JOINTS_0": file.add_accessor(joints, "u1", "VEC4"),
                                "WEIGHTS_0": file.vectors(weights / weights.sum(axis=1, keepdims=True))}
    inverse_binds = np.tile(np.eye(4).ravel(), (JOINT_COUNT, 1))
    inverse_binds[:, 13] = 0.9 - spacing * np.arange(JOINT_COUNT)
    file.add("skins", {"joints": list(range(1, JOINT_COUNT + 1)),
                       "inverseBindMatrices": file.add_accessor(inverse_binds, "<f4", "MAT4")})

    times = np.linspace(0, CLIP_SECONDS, KEY_COUNT)
    time_accessor = file.add_accessor(times[:, None], "<f4", "SCALAR")
    nodes: list[dict[str, object]] = [{"mesh": 0, "skin": 0}]
    samplers = []
    for joint in range(JOINT_COUNT):
        half_angles = 0.1 * np.sin(2 * np.pi * (times / CLIP_SECONDS - joint / 8))
        rotations = np.stack([0 * times, 0 * times, np.sin(half_angles), np.cos(half_angles)], axis=1)
        samplers.append({"input": time_accessor, "output": file.vectors(rotations)})
        children = {"children": [joint + 2]} if joint + 1 < JOINT_COUNT else {}
        nodes.append({"name": f"joint{joint}", "translation": [0, spacing if joint else -0.9, 0], **children})
    channels = [{"sampler": joint, "target": {"node": joint + 1, "path": "rotation"}} for joint in range(JOINT_COUNT)]
    file.add("animations", {"samplers": samplers, "channels": channels})
    file.write(path, [primitive], nodes, [0, 1])


VASE = glb("pbr-vase", lambda: make_vase(2048))
SMALL_VASE = glb("pbr-small-vase", lambda: make_vase(256))
SPHERES = glb("pbr-spheres", make_spheres)
COIL = glb("pbr-coil", make_coil)
WORM = Model("pbr-worm.glb", write_worm)
