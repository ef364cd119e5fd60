"""Geometry and images for the benchmark's scenes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from io import BytesIO

import numpy as np
from PIL import Image

Array = np.ndarray
ORANGE = (0.8, 0.35, 0.1, 1.0)
WHITE = (1.0, 1.0, 1.0, 1.0)


@dataclass(frozen=True)
class Mesh:
    positions: Array
    normals: Array
    uvs: Array
    triangles: Array
    color: tuple[float, ...] = ORANGE  # linear, with alpha
    png: bytes = b""
    alpha: str = "OPAQUE"
    metallic_roughness_png: bytes = b""
    normal_png: bytes = b""

    def transformed(self, offset: Array | Sequence[float], rotation: Array = np.eye(3)) -> "Mesh":
        return replace(self, positions=self.positions @ rotation.T + offset, normals=self.normals @ rotation.T)

    def textured(self, png: bytes, repeats: float = 1) -> "Mesh":
        return replace(self, png=png, color=WHITE, uvs=self.uvs * repeats)


def joined(meshes: Sequence[Mesh]) -> Mesh:
    """One mesh in the material of the first."""
    starts = np.cumsum([0, *(len(mesh.positions) for mesh in meshes)])
    return replace(
        meshes[0],
        positions=np.concatenate([mesh.positions for mesh in meshes]),
        normals=np.concatenate([mesh.normals for mesh in meshes]),
        uvs=np.concatenate([mesh.uvs for mesh in meshes]),
        triangles=np.concatenate([mesh.triangles + start for mesh, start in zip(meshes, starts)]),
    )


def normalize(vectors: Array) -> Array:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def compute_tangents(mesh: Mesh) -> Array:
    """The direction in which u grows at each vertex, with a handedness of 1."""
    edges, steps = (values[mesh.triangles[:, 1:]] - values[mesh.triangles[:, :1]]
                    for values in (mesh.positions, mesh.uvs))
    sums = np.zeros_like(mesh.positions)
    np.add.at(sums, mesh.triangles, (edges[:, 1] * steps[:, 0, 1:] - edges[:, 0] * steps[:, 1, 1:])[:, None])
    sums += 1e-12  # a pole has no direction of u
    tangents = normalize(sums - mesh.normals * (sums * mesh.normals).sum(axis=1, keepdims=True))
    return np.hstack([tangents, np.ones((len(tangents), 1))])


def random_rotation(random: np.random.Generator) -> Array:
    x = normalize(random.normal(size=3))
    y = normalize(np.cross(x, random.normal(size=3)))
    return np.stack([x, y, np.cross(x, y)], axis=1)


def surface(shape: Callable[[Array, Array], Sequence[Array]], columns: int, rows: int) -> Mesh:
    """A grid over u and v from 0 to 1, facing along the cross product of their directions."""

    def at(u: Array, v: Array) -> Array:
        return np.stack(np.broadcast_arrays(*shape(u, v)), axis=-1).reshape(-1, 3)

    u, v = np.meshgrid(np.linspace(0, 1, columns + 1), np.linspace(0, 1, rows + 1), indexing="ij")
    step = 1e-6
    inner = np.clip(v, 10 * step, 1 - 10 * step)  # a pole has no direction of u
    normals = normalize(np.cross(at(u + step, inner) - at(u - step, inner), at(u, inner + step) - at(u, inner - step)))
    positions = at(u, v).round(7) + 0.0  # so that the two sides of a seam meet exactly
    a = (np.arange(columns)[:, None] * (rows + 1) + np.arange(rows)).ravel()
    b = a + rows + 1
    triangles = np.stack([a, b, b + 1, a, b + 1, a + 1], axis=1).reshape(-1, 3)
    return Mesh(positions, normals, np.stack([u.ravel(), 1 - v.ravel()], axis=1), triangles)


def square(half: float) -> Mesh:
    return surface(lambda u, v: (half * (2 * u - 1), half * (2 * v - 1), 0 * u), 1, 1)


def box(half: float) -> Mesh:
    axes = np.eye(3)
    sides = [(sign * axes[k], axes[(k + 1) % 3]) for k in range(3) for sign in (1, -1)]
    face = square(half)
    return joined([face.transformed(half * out, np.stack([right, np.cross(out, right), out], 1))
                   for out, right in sides])


def lathe(radius: Callable[[Array], Array], height: Callable[[Array], Array], around: int, rows: int) -> Mesh:
    """Turns a profile about the Y axis. It faces outward where the height rises."""
    return surface(
        lambda u, v: (radius(v) * np.cos(2 * np.pi * u), height(v), -radius(v) * np.sin(2 * np.pi * u)), around, rows
    )


def sphere(radius: float, around: int) -> Mesh:
    return lathe(lambda v: radius * np.sin(np.pi * v), lambda v: -radius * np.cos(np.pi * v), around, around // 2)


def caps(radius: float, half_length: float, around: int) -> list[Mesh]:
    return [
        lathe(lambda v: radius * v, lambda v: 0 * v - half_length, around, 1),
        lathe(lambda v: radius * (1 - v), lambda v: 0 * v + half_length, around, 1),
    ]


def cylinder(radius: float, half_length: float, around: int) -> Mesh:
    side = lathe(lambda v: 0 * v + radius, lambda v: half_length * (2 * v - 1), around, 1)
    return joined([side, *caps(radius, half_length, around)])


def knot(along: int, around: int) -> Mesh:
    """A closed tube around a (2, 3) torus knot, of 2 * along * around triangles."""

    def path(t: Array) -> Array:
        r = 2 + np.cos(3 * t)
        return np.stack([r * np.cos(2 * t), r * np.sin(2 * t), np.sin(3 * t)], axis=-1)

    t = np.arange(along)[:, None] * 2 * np.pi / along
    angle = np.arange(around)[:, None] * 2 * np.pi / around
    tangent = normalize(path(t + 1e-4) - path(t))
    side = normalize(np.cross(tangent, path(t)))
    normals = side * np.cos(angle) + np.cross(tangent, side) * np.sin(angle)
    a = np.arange(along * around).reshape(along, around)
    b, d = np.roll(a, -1, axis=1), np.roll(a, -1, axis=0)
    c = np.roll(b, -1, axis=0)
    triangles = np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)
    return Mesh((path(t) + 0.45 * normals).reshape(-1, 3), normals.reshape(-1, 3), np.zeros((a.size, 2)), triangles)


def to_png(*channels: Array) -> bytes:
    file = BytesIO()
    Image.fromarray(np.stack(np.broadcast_arrays(*channels), axis=-1).astype(np.uint8)).save(file, "PNG")
    return file.getvalue()


def tiles(size: int) -> bytes:
    """Colored tiles over gradients: a wrong mapping or filter shows at once."""
    y, x = np.ogrid[:size, :size]
    dark = (x * 8 // size + y * 8 // size) % 2
    return to_png(60 + 190 * x // size, 60 + 190 * y // size, np.where(dark, 70, 220))


def leaf(size: int) -> bytes:
    """Green, and transparent outside a shape of five lobes."""
    y, x = np.ogrid[:size, :size]
    position = (2 * x / size - 1) + 1j * (2 * y / size - 1)
    inside = abs(position) < 0.7 + 0.25 * np.cos(5 * np.angle(position))
    return to_png(40 + 90 * x // size, 120 + 120 * y // size, np.array(50), np.where(inside, 255, 0))
