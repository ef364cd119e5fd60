"""A reference renderer: a double-precision ray caster that shares no code with barecube."""

import itertools
from dataclasses import dataclass, field

import numpy as np

NEAR = 0.02
LIGHT = np.array([-1, 2, 2]) / 3
GRAY = 0xCC


def normalize(vectors):
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-300)


def parse_rgb(text):
    return np.array(list(bytes.fromhex(text.lstrip("#"))), float)


@dataclass
class Face:
    """A flat convex polygon, counter-clockwise from the front, with per-vertex attributes."""

    vertices: np.ndarray
    colors: np.ndarray = GRAY
    normals: np.ndarray = None
    uvs: np.ndarray = None
    texture: np.ndarray = None
    opacity: float = 1

    def __post_init__(self):
        self.vertices = np.array(self.vertices, float)
        self.colors = np.broadcast_to(self.colors, self.vertices.shape)

    def get_normal(self):
        return normalize(np.cross(self.vertices[1] - self.vertices[0], self.vertices[2] - self.vertices[0]))


def make_cube(vertex_colors=False):
    face_colors = {(2, 1): "bb2222", (2, -1): "22bb22", (0, -1): "2222bb", (0, 1): "22bbbb", (1, 1): "bb22bb",
                   (1, -1): "bbbb22"}
    faces = []
    for (axis, side), color in face_colors.items():
        vertices = np.roll([(side, u, v * side) for u, v in ((-1, -1), (1, -1), (1, 1), (-1, 1))], axis, axis=1)
        faces.append(Face(vertices, 255 * (vertices > 0) if vertex_colors else parse_rgb(color)))
    return faces


def make_rotation(axis, degrees):
    """Rodrigues' formula."""
    cross = np.cross(np.eye(3), normalize(np.array(axis, float)))
    return np.eye(3) + np.sin(np.radians(degrees)) * cross + (1 - np.cos(np.radians(degrees))) * cross @ cross


@dataclass
class View:
    """The command's options, with their defaults apart from a fixed distance, and the time to render."""

    size: tuple = (320, 240)
    shading: str = "smooth"
    color: str = None
    background: str = "#000000"
    projection: str = "perspective"
    fov: float = 40
    distance: float = 3.2
    up: str = "y"
    angles: tuple = (20, 30, 0)
    spin: tuple = (0, 30, 0)
    tumble: bool = False
    pivot: tuple = (0, 0, 0)
    position: tuple = (0, 0, 0)
    time: float = 0
    focal: float = field(init=False)

    def __post_init__(self):
        self.focal = min(self.size) / 2 / np.tan(np.radians(self.fov / 2))

    def get_rotation(self):
        swept = np.multiply(self.spin, self.time)
        x, y, z = self.angles if self.tumble else self.angles + swept
        matrix = make_rotation((1, 0, 0), x) @ make_rotation((0, 1, 0), y) @ make_rotation((0, 0, 1), z)
        return make_rotation(swept, np.linalg.norm(swept)) @ matrix if self.tumble else matrix

    def transform_faces(self, faces):
        """Applies the up axis, normalizes to the unit sphere, and applies the motion."""
        upright = make_rotation((1, 0, 0), -90 if self.up == "z" else 0)
        points = np.concatenate([face.vertices for face in faces]) @ upright.T
        center = (points.min(0) + points.max(0)) / 2
        radius = np.linalg.norm(points - center, axis=1).max()
        rotation = self.get_rotation()
        transformed = []
        for face in faces:
            fitted = (face.vertices @ upright.T - center) / radius
            vertices = (fitted - self.pivot) @ rotation.T + self.pivot + self.position
            normals = None if face.normals is None else face.normals @ (rotation @ upright).T
            transformed.append(Face(vertices, parse_rgb(self.color), normals) if self.color
                               else Face(vertices, face.colors, normals, face.uvs, face.texture, face.opacity))
        return transformed

    def project(self, points):
        """To x and y in pixels, where the first pixel's center is at 0.5, 0.5."""
        depth = self.distance - (0 if self.projection == "ortho" else points[..., 2:])
        return np.divide(self.size, 2) + points[..., :2] * (1, -1) * self.focal / depth

    def get_rays(self, points):
        """For rows of x and y in pixels: the rays' origins and directions per unit of depth, as rows of x, y and z."""
        x, y = points - np.divide(self.size, 2)[:, None]
        lateral = np.stack([x, -y, 0 * x]) / self.focal
        eye, forward = np.array([[0], [0], [self.distance]]), np.array([[0], [0], [-1]])
        if self.projection == "ortho":
            return eye + lateral * self.distance, forward + 0 * lateral
        return eye, forward + lateral


def sample_texture(texture, uvs):
    """Bilinear and repeating, with v upward as in OBJ."""
    height, width, _ = texture.shape
    x, y = uvs[:, 0] * width - 0.5, (1 - uvs[:, 1]) * height - 0.5
    left, top = np.floor(x).astype(int), np.floor(y).astype(int)
    return sum(((1 - abs(x - column)) * (1 - abs(y - row)))[:, None] * texture[row % height, column % width]
               for column in (left, left + 1) for row in (top, top + 1))


def shade_fragments(view, face, vertices, weights, is_back):
    if view.shading == "area":
        a, b, c = view.project(face.vertices[vertices]) * 600 / min(view.size)
        level = np.clip(128 + abs(np.linalg.det([b - a, c - a])) / 1024, 30, 250)
        return np.tile([level / 8, level / 2, level], (len(weights), 1))
    base = weights @ face.colors[vertices]
    if face.texture is not None:
        base = base * sample_texture(face.texture, weights @ face.uvs[vertices]) / 255
    if view.shading == "unlit":
        return base
    smooth = view.shading == "smooth"
    normals = normalize(weights @ face.normals[vertices]) if smooth and face.normals is not None else face.get_normal()
    normals = np.where(is_back[:, None], -normals, normals)
    lit = base * (0.25 + 0.75 * np.maximum(0, normals @ LIGHT))[:, None]
    specular = 255 * 0.25 * np.maximum(0, normals @ normalize(LIGHT + (0, 0, 1))) ** 32
    return np.minimum(255, lit + smooth * specular[:, None])


def intersect_face(view, face, origins, directions):
    """For each of the face's triangles: the pixels whose rays hit it, their depths and their colors."""
    for second in range(1, len(face.vertices) - 1):
        vertices = [0, second, second + 1]
        a, b, c = face.vertices[vertices]
        # Maps a point to the barycentric weights of b and c, and its height over the triangle's plane.
        to_triangle = np.linalg.inv([b - a, c - a, np.cross(b - a, c - a)]).T
        start, step = to_triangle @ origins - (to_triangle @ a)[:, None], to_triangle @ directions
        with np.errstate(divide="ignore", invalid="ignore"):
            depth = -start[2] / step[2]
            u, v = start[:2] + step[:2] * depth
            # The epsilon closes the gap between adjacent triangles.
            inside = (np.minimum(u, v) > -1e-12) & (u + v < 1 + 1e-12) & (depth >= NEAR)
        pixels = np.flatnonzero(inside & ((step[2] < 0) | (view.shading != "area")))
        weights = np.stack([1 - u[pixels] - v[pixels], u[pixels], v[pixels]], -1)
        yield pixels, depth[pixels], shade_fragments(view, face, vertices, weights, step[2, pixels] > 0)


def sample_scene(view, faces, points):
    """The color at each point, given as rows of x and y in pixels. Transparent faces must not intersect."""
    origins, directions = view.get_rays(points)
    image = np.tile(parse_rgb(view.background), (directions.shape[1], 1))
    nearest = np.full(directions.shape[1], np.inf)
    for face in sorted(view.transform_faces(faces), key=lambda face: (face.opacity < 1, face.vertices[:, 2].mean())):
        for pixels, depth, colors in intersect_face(view, face, origins, directions):
            is_nearer = depth < nearest[pixels] - 1e-9
            pixels = pixels[is_nearer]
            nearest[pixels] = depth[is_nearer]
            image[pixels] += face.opacity * (colors[is_nearer] - image[pixels])
    return image


def cast_rays(view, faces, offset=(0, 0)):
    """One sample per pixel, at an offset from its center."""
    points = np.indices(view.size[::-1])[::-1].reshape(2, -1) + 0.5 + np.array(offset)[:, None]
    return sample_scene(view, faces, points).reshape(view.size[1], view.size[0], 3)


def assert_surfaces(image, view, faces, radius=1 / 16, tolerance=2):
    """Every pixel has a color that the reference finds within radius of its center."""
    splits = [faces]
    if view.shading == "area":  # a triangle's area depends on the diagonal that splits its square; either is valid
        splits.append([Face(np.roll(face.vertices, 1, axis=0)) for face in faces])
    expected = cast_rays(view, faces)
    assert (expected != expected[0, 0]).any(), "the scene is empty"
    # A pixel that matches the sample at its center needs no other samples.
    rows, columns = np.nonzero(~(abs(image - expected) <= tolerance).all(-1))
    offsets = [(0, 0), *itertools.product((-radius, radius), repeat=2)]
    points = np.hstack([[columns + 0.5 + x, rows + 0.5 + y] for x, y in offsets])
    samples = np.array([sample_scene(view, split, points).reshape(len(offsets), -1, 3) for split in splits])
    colors = image[rows, columns]
    excess = np.maximum(samples.min(1) - colors, colors - samples.max(1)).max(-1).min(0)
    if not (excess <= tolerance).all():
        y, x = rows[excess.argmax()], columns[excess.argmax()]
        raise AssertionError(
            f"{(excess > tolerance).sum()} pixels differ; at {x},{y} is {image[y, x]}, not {expected[y, x].round(1)}")


def get_edges(view, faces):
    """Each polygon edge once, clipped to the near plane: its endpoints in pixels, and its adjacent faces."""
    found = {}
    for face in view.transform_faces(faces):
        for ends in zip(face.vertices, np.roll(face.vertices, 1, axis=0)):
            found.setdefault(frozenset(tuple(end.round(9)) for end in ends), (ends, []))[1].append(face)
    for ends, adjacent in found.values():
        far, near = sorted(ends, key=lambda end: end[2])
        limit = view.distance - NEAR
        if far[2] < limit:
            near = near if near[2] <= limit else far + (near - far) * (limit - far[2]) / (near[2] - far[2])
            yield view.project(np.array([far, near])), adjacent


def get_distances(lit, ends):
    """From the center of each lit pixel to a segment."""
    points = np.argwhere(lit)[:, ::-1] + 0.5 - ends[0]
    along = ends[1] - ends[0]
    fraction = np.clip(points @ along / max(along @ along, 1e-12), 0, 1)
    return np.linalg.norm(points - fraction[:, None] * along, axis=1)


def assert_lines(lit, segments, radius):
    """Every step of every segment has a lit pixel within radius, and nothing else is lit."""
    assert lit.any()
    spurious = np.min([get_distances(lit, ends) for ends in segments], axis=0) > radius + 0.25
    assert not spurious.any(), f"lit away from every edge, as row and column: {np.argwhere(lit)[spurious][:5]}"
    for ends in segments:
        major = np.abs(ends[1] - ends[0]).argmax()
        scanlines = lit.T if major == 0 else lit
        (start, start_minor), (end, end_minor) = sorted((end[major], end[1 - major]) for end in ends)
        for step in range(max(0, int(np.ceil(start + radius - 0.5))), min(len(scanlines), int(end - radius + 0.5))):
            lateral = np.interp(step + 0.5, (start, end), (start_minor, end_minor))
            if radius <= lateral <= scanlines.shape[1] - radius:
                assert (abs(np.flatnonzero(scanlines[step]) + 0.5 - lateral) <= radius).any(), f"gap at {step}: {ends}"


def assert_wire(image, view, faces):
    """For one sample per pixel."""
    lit = (image != parse_rgb(view.background)).any(-1)
    assert_lines(lit, [ends for ends, _ in get_edges(view, faces)], radius=0.5 + 1 / 8)
    if view.color:
        assert (image[lit] == parse_rgb(view.color)).all()
