"""The light of the PBR scenes: a panorama for barecube, and the same light prefiltered for the peer."""

from pathlib import Path

import numpy as np

from models import Model
from shapes import Array, normalize

CUBE_SIZE, LEVEL_COUNT = 128, 6  # as in peer_pbr.c
# The direction, sharpness and color of each lobe.
LIGHTS = [((-0.5, 0.6, 0.6), 12, (3.0, 2.7, 2.3)), ((0.8, 0.1, 0.5), 8, (0.5, 0.7, 1.1)),
          ((0.2, 0.4, -0.9), 16, (2.0, 2.0, 2.0))]


def compute_radiance(directions: Array) -> Array:
    sky = 0.25 + 0.15 * directions[..., 1:2]
    return sky + sum(np.exp(sharpness * (directions @ normalize(np.array(axis)) - 1))[..., None] * color
                     for axis, sharpness, color in LIGHTS)


def list_panorama_directions(width: int) -> Array:
    colatitude, longitude = (np.mgrid[:width // 2, :width] + 0.5) * 2 * np.pi / width
    return np.stack([-np.sin(colatitude) * np.sin(longitude), np.cos(colatitude),
                     np.sin(colatitude) * np.cos(longitude)], axis=-1).reshape(-1, 3)


def list_cube_directions(size: int) -> Array:
    """In OpenGL's order of faces and texels."""
    t, s = (np.mgrid[:size, :size] + 0.5) * 2 / size - 1
    one = np.ones_like(s)
    faces = [(one, -t, -s), (-one, -t, s), (s, one, t), (s, -one, -t), (s, -t, one), (-s, -t, -one)]
    return normalize(np.stack([np.stack(face, axis=-1) for face in faces]).reshape(-1, 3))


def write_panorama(path: Path, width: int = 512) -> None:
    radiance = compute_radiance(list_panorama_directions(width))
    exponents = np.frexp(radiance.max(axis=1, keepdims=True))[1]
    pixels = np.hstack([np.minimum(np.ldexp(radiance, 8 - exponents).round(), 255), exponents + 128]).astype("u1")
    path.write_bytes(f"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y {width // 2} +X {width}\n".encode() + pixels.tobytes())


def list_quadratic_terms(directions: Array) -> Array:
    x, y, z = directions.T
    return np.stack([np.ones_like(x), x, y, z, x * x, x * y, x * z, y * y, y * z], axis=1)


def write_prefiltered(path: Path) -> None:
    """RGB floats: nine coefficients of irradiance / pi, then a cube map's levels from roughness 0 to 1."""
    lights = list_panorama_directions(64)
    radiance, solid_angles = compute_radiance(lights), np.hypot(lights[:, 0], lights[:, 2])

    def convolve(directions: Array, alpha: float) -> Array:
        """With the GGX lobe, for a view along the normal. An alpha of 1 gives the cosine lobe."""
        cosines = directions @ lights.T
        weights = np.maximum(cosines, 0) * solid_angles / ((1 + cosines) / 2 * (alpha**2 - 1) + 1) ** 2
        return weights @ radiance / weights.sum(axis=1, keepdims=True)

    normals = list_cube_directions(8)
    parts = [np.linalg.lstsq(list_quadratic_terms(normals), convolve(normals, 1), rcond=None)[0]]
    for level in range(LEVEL_COUNT):
        directions, roughness = list_cube_directions(CUBE_SIZE >> level), level / (LEVEL_COUNT - 1)
        # A narrower lobe would not change these broad lights.
        parts.append(convolve(directions, roughness**2) if roughness > 0.25 else compute_radiance(directions))
    path.write_bytes(np.vstack(parts).astype("f4").tobytes())


PANORAMA = Model("light.hdr", write_panorama)
PREFILTERED = Model("light.prefiltered", write_prefiltered)
