"""A textured trefoil knot, for tests that want curves, overlaps and many triangles."""

import numpy
from PIL import Image


def unit(vectors):
    return vectors / numpy.linalg.norm(vectors, axis=-1, keepdims=True)


def surface(rings, sides):
    """Positions and texture coordinates of a grid whose last row and column repeat the first."""
    along, around = numpy.meshgrid(numpy.arange(rings + 1) / rings, numpy.arange(sides + 1) / sides, indexing="ij")

    def get_center(step):
        t = 2 * numpy.pi * (along % 1 + step)
        return numpy.stack([numpy.sin(t) + 2 * numpy.sin(2 * t), numpy.cos(t) - 2 * numpy.cos(2 * t),
                            -1.2 * numpy.sin(3 * t)], axis=-1)

    tangent = unit(get_center(1e-4) - get_center(-1e-4))
    sideways = unit(numpy.cross(tangent, (0, 0, 1)))
    angle = 2 * numpy.pi * (around % 1)[..., None]
    positions = get_center(0) + 0.55 * (numpy.cos(angle) * sideways + numpy.sin(angle) * numpy.cross(tangent, sideways))
    return positions.reshape(-1, 3), numpy.stack([24 * along, 3 * around], axis=-1).reshape(-1, 2)


def write_knot(path, rings=120, sides=16, texture="png", opacity=1):
    """Writes an OBJ file of rings x sides quadrilaterals, with its MTL file and texture beside it."""
    x, y = numpy.meshgrid(*[numpy.arange(64)] * 2)
    stripes = numpy.where(((x + y) % 64 < 40)[..., None], (30, 150, 230), (245, 240, 225))
    Image.fromarray(stripes.astype(numpy.uint8)).save(path.with_suffix(f".{texture}"))
    path.with_suffix(".mtl").write_text(f"newmtl stripes\nKd 1 1 1\nd {opacity}\nmap_Kd {path.stem}.{texture}\n")

    positions, uvs = surface(rings, sides)
    lines = [f"mtllib {path.stem}.mtl", "usemtl stripes"]
    lines += ["v %.5f %.5f %.5f" % tuple(position) for position in positions.round(5) + 0.0]
    lines += ["vt %.5f %.5f" % tuple(uv) for uv in uvs]
    for first in (ring * (sides + 1) + side + 1 for ring in range(rings) for side in range(sides)):
        lines.append("f " + " ".join(f"{i}/{i}" for i in (first, first + 1, first + sides + 2, first + sides + 1)))
    path.write_text("\n".join(lines) + "\n")
    return path
