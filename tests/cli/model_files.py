"""Writes model files, and asserts how the command reads them."""

import base64
import io
import json
import struct
import zipfile

import numpy
from PIL import Image

import harness

AWKWARD = harness.ROOT / "tests/data/awkward"
REFERENCES = AWKWARD / "ref"
PLAIN = REFERENCES / "plain.obj"
TEXTURED = REFERENCES / "textured.obj"


def read_rows(name, keyword):
    return [line.split()[1:] for line in (REFERENCES / name).read_text().splitlines() if line.startswith(keyword)]


# The letter F of the awkward models, whose coordinates are eighths from 0 to 2.75.
POSITIONS = numpy.array(read_rows("plain.obj", "v "), "f4")
FACES = numpy.array(read_rows("plain.obj", "f "), "u4") - 1
UVS = numpy.array(read_rows("textured.obj", "vt "), "f4")  # v upward
COLORS = numpy.rint(numpy.array(read_rows("vertex-color.obj", "v "), float)[:, 3:] * 255).astype("u1")
SQUARES = (REFERENCES / "squares.png").read_bytes()

SQUARE = numpy.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)], "f4")
SQUARE_FACES = numpy.array([(0, 1, 2), (0, 2, 3)], "u4")
FACING = ("--angles", "0,0,0", "--shading", "unlit", "--antialias", "1", "--up", "y")


def format_records(template, records):
    """Fills the %-format template once for each record, which is an array of any shape."""
    return template * len(records) % tuple(numpy.ravel(records).tolist())


def format_rows(rows, prefix=""):
    return format_records(prefix + " ".join(["%s"] * numpy.shape(rows)[-1]) + "\n", rows)


def make_obj(positions=POSITIONS, faces=FACES):
    return format_rows(positions, "v ") + format_rows(numpy.asarray(faces) + 1, "f ")


def make_stl(triangles):
    facet = "facet normal 0 0 0\nouter loop\n" + 3 * "vertex %s %s %s\n" + "endloop\nendfacet\n"
    return "solid x\n" + format_records(facet, triangles) + "endsolid x\n"


def make_grid(side):
    """A wavy sheet whose text fills several of the reader's windows."""
    x, y = numpy.mgrid[:side, :side].reshape(2, -1)
    corner = (x * side + y)[(x < side - 1) & (y < side - 1)]
    faces = numpy.stack([corner, corner + side, corner + 1, corner + 1, corner + side, corner + side + 1], 1)
    return numpy.stack([x, y, numpy.rint(64 * numpy.sin(x / 9) * numpy.cos(y / 14)) / 8], 1), faces.reshape(-1, 3)


def make_ply_header(form, vertex, vertices, face, faces, before=""):
    def element(name, properties, count):
        return f"element {name} {count}\n" + "".join(f"property {line}\n" for line in properties)

    return (f"ply\nformat {form} 1.0\n{before}" + element("vertex", vertex, vertices) + element(*face, faces)
            + "end_header\n")


XYZ = ["float x", "float y", "float z"]
INDEX_LIST = "list uchar int vertex_indices"


def make_ply(positions=POSITIONS, faces=FACES):
    return (make_ply_header("ascii", XYZ, len(positions), ("face", [INDEX_LIST]), len(faces)) + format_rows(positions)
            + format_rows(faces, "3 "))


OFF = "OFF\n# a letter\n28 48 0\n" + format_rows(POSITIONS) + format_rows(FACES, "3 ")


def encode_image(pixels, kind="PNG", mode=None, **options):
    image, out = Image.fromarray(numpy.asarray(pixels, "u1")), io.BytesIO()
    (image.convert(mode) if mode else image).save(out, kind, **options)
    return out.getvalue()


def make_data_uri(data):
    return "data:application/octet-stream;base64," + base64.b64encode(data).decode()


class Gltf(dict):
    """A glTF document with one buffer."""

    COMPONENTS = {"i1": 5120, "u1": 5121, "i2": 5122, "u2": 5123, "u4": 5125, "f4": 5126}
    TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}

    def __init__(self, **members):
        super().__init__(asset={"version": "2.0"}, **members)
        self.data = b""

    def add(self, kind, **members):
        self.setdefault(kind, []).append(members)
        return len(self[kind]) - 1

    def view(self, data, **members):
        start = len(self.data)
        self.data += data + bytes(-len(data) % 4)
        return self.add("bufferViews", buffer=0, byteOffset=start, byteLength=len(data), **members)

    def accessor(self, array, **members):
        array = array.reshape(len(array), -1)
        view = members.pop("bufferView") if "bufferView" in members else self.view(array.tobytes())
        return self.add("accessors", componentType=self.COMPONENTS[array.dtype.str[1:]], count=len(array),
                        type=self.TYPES[array.shape[1]], **members, **({} if view is None else {"bufferView": view}))

    def mesh(self, positions=POSITIONS, faces=FACES, attributes=(), **primitive):
        """Attributes are arrays, or accessor indices."""
        primitive["attributes"] = {name: value if isinstance(value, int) else self.accessor(value)
                                   for name, value in {"POSITION": positions, **dict(attributes)}.items()}
        if faces is not None:
            primitive["indices"] = self.accessor(faces.ravel())
        return self.add("meshes", primitives=[primitive])

    def texture(self, image=SQUARES, **sampler):
        source = self.add("images", bufferView=self.view(image), mimeType="image/png")
        return self.add("textures", source=source, sampler=self.add("samplers", **sampler))

    def encode(self):
        text = json.dumps({"buffers": [{"byteLength": len(self.data)}]} | self).encode()
        text += b" " * (-len(text) % 4)
        body = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(self.data), b"BIN") + self.data
        return struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body

    def text(self, uri=None):
        return json.dumps(self | {"buffers": [{"byteLength": len(self.data), "uri": uri or make_data_uri(self.data)}]},
                          indent=1)


def make_mesh_xml(positions=POSITIONS, faces=FACES, properties=lambda face: ""):
    vertices = "".join(f'<vertex x="{x}" y="{y}" z="{z}"/>' for x, y, z in positions.tolist())
    triangles = "".join(f'<triangle v1="{a}" v2="{b}" v3="{c}" {properties((a, b, c))}/>' for a, b, c in faces.tolist())
    return f"<mesh><vertices>{vertices}</vertices><triangles>{triangles}</triangles></mesh>"


def make_model_xml(resources, build='<item objectid="1"/>', attributes=""):
    schemas = "http://schemas.microsoft.com/3dmanufacturing"
    return (f'<?xml version="1.0"?>\n<model xmlns="{schemas}/core/2015/02" xmlns:m="{schemas}/material/2015/02" '
            f'xmlns:p="{schemas}/production/2015/06" {attributes}>\n<resources>{resources}</resources>\n'
            f"<build>{build}</build></model>")


def make_zip(entries):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as packed:
        for name, content in entries.items():
            packed.writestr(name, content)
    return out.getvalue()


def make_3mf(*arguments, more=(), **keywords):
    return make_zip({"3D/3dmodel.model": make_model_xml(*arguments, **keywords), **dict(more)})


class Workspace:
    """Writes a test's files, and renders them."""

    def __init__(self, path, render):
        self.path, self.render = path, render

    def write(self, name, content):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def assert_same(self, model, reference, *options):
        """From the front and from behind, all but a few stray pixels agree."""
        for angles in "20,30,0", "20,210,0":
            actual, expected = (self.render("--angles", angles, "--shading", "smooth", *options, path).astype(int)
                                for path in (model, reference))
            mismatch_count = (abs(actual - expected).max(axis=2) > 8).sum()
            assert mismatch_count < 0.005 * expected.any(axis=2).sum(), f"{mismatch_count} pixels at {angles}"

    def render_center(self, model, *options):
        """Returns the unlit color at the center of a model that faces the camera."""
        return self.render(*FACING, *options, model, size="64x64")[30, 33].tolist()


def read_warnings(model):
    return harness.run("--output", "memory", "--size", "16x16", model).stderr


def assert_rejected(model, *words, **run_arguments):
    """The error is one line with the file name, followed by every word."""
    message = harness.run("--output", "memory", "--size", "16x16", model, status=1, **run_arguments).stderr
    _, name, cause = message.partition(model.name)
    assert name and message.count("\n") == 1, message
    for word in words:
        assert word in cause, message
