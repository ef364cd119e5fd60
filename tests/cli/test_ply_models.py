"""PLY and OFF."""

import struct

import numpy
import pytest

import harness
from model_files import (AWKWARD, COLORS, INDEX_LIST, FACES, FACING, OFF, PLAIN, POSITIONS, REFERENCES, SQUARE, SQUARES,
                         SQUARE_FACES, TEXTURED, UVS, XYZ, assert_rejected, make_grid, encode_image, format_rows,
                         make_obj,
                         make_ply_header, make_ply)


def make_colored_ply(kind, names, colors):
    properties = "".join(f"property float {name}\n" for name in "xyz") + "".join(
        f"property {kind} {name}\n" for name in names)
    return (f"ply\nformat ascii 1.0\nelement vertex 28\n{properties}element face 48\n"
            "property list uchar int vertex_indices\nend_header\n"
            + format_rows(numpy.hstack([POSITIONS, colors])) + format_rows(FACES, "3 "))


def test_all_black_vertex_colors_are_ignored(workspace):
    workspace.assert_same(workspace.write("a.obj", make_obj(numpy.hstack([POSITIONS, 0 * COLORS]))), PLAIN)
    workspace.assert_same(workspace.write("a.ply", make_colored_ply("uchar", ["red", "green", "blue"], 0 * COLORS)),
                          PLAIN)


@pytest.mark.parametrize("start, between, full", [("COFF\n", 0, 1), ("COFF ", 0, 255), ("CNOFF", 3, 1)])
def test_off_colors_and_polygons(workspace, start, between, full):
    polygons = [line.split()[1:] for line in (AWKWARD / "obj-concave-ngon.obj").read_text().splitlines()
                if line.startswith("f ")]
    faces = "".join(f"{len(face)} {' '.join(str(int(corner) - 1) for corner in face)}\n" for face in polygons)
    colors = numpy.full((28, 4), (0.2, 0.4, 1, 1)) * full
    vertices = format_rows(numpy.hstack([POSITIONS, numpy.zeros((28, between)), colors]))
    workspace.assert_same(workspace.write("a.off", f"{start}28 {len(polygons)} 0\n{vertices}{faces}"),
                          workspace.write("b.obj", make_obj(numpy.hstack([POSITIONS, colors]))))


@pytest.mark.parametrize("first, second, color", [
    ("51 102 255", "", [204] * 3), ("0.2 0.4 1 1", "7", [204] * 3), ("51 102 255 255", "1 0 1", [1, 0, 1])])
def test_off_face_colors(workspace, first, second, color):
    model = workspace.write("a.off", f"OFF 4 2 0\n{format_rows(SQUARE)}3 0 1 2 {first}\n3 0 2 3 {second}\n")
    image = workspace.render(*FACING, model, size="64x64")
    assert image[38, 38].tolist() == [51, 102, 255] and image[26, 26].tolist() == color


@pytest.mark.parametrize("text, cause", [
    (OFF[:OFF.rindex("\n3 ")], "truncated"), (OFF[:200], "truncated"), ("OFF\n28", "truncated"),
    (OFF.replace("28 48", "28 2147483648"), "truncated"), (OFF.replace("\n3 9 ", "\n3 99 "), "99 is out of range"),
    (OFF.replace("28 48", "28\\\v48"), "not a valid element count"), (OFF.encode("utf-16"), "UTF-16")],
                         ids=["faces", "vertices", "header", "count", "index", "backslash", "wide"])
def test_off_errors(workspace, text, cause):
    assert_rejected(workspace.write("a.off", text), cause)


def test_colors_of_gaussian_splats(workspace):
    model = make_colored_ply("float", ["f_dc_0", "f_dc_1", "f_dc_2"], (COLORS / 255 - 0.5) * 2 * numpy.sqrt(numpy.pi))
    workspace.assert_same(workspace.write("a.ply", model), REFERENCES / "vertex-color.obj")


@pytest.mark.parametrize("order, form", [("<", "binary_little_endian"), (">", "binary_big_endian")])
@pytest.mark.parametrize("name, code", [("char", "i1"), ("uchar", "u1"), ("short", "i2"), ("uint16", "u2"),
                                        ("int", "i4"), ("uint", "u4"), ("float32", "f4"), ("double", "f8")])
def test_ply_types(workspace, order, form, name, code):
    vertex = ["uchar flags", f"{name} z", f"{name} y", f"list uchar {name} unknown", f"{name} x"]
    header = make_ply_header(form, vertex, len(POSITIONS), ("face", [f"list {name} {name} vertex_indices"]), len(FACES),
                             "by hand\nobj_info x\nelement camera 2\nproperty short k\nelement nothing 99999999999\n")

    def packed(*values):
        return numpy.array(values).astype(order + code).tobytes()

    body = b"".join(b"\7" + packed(z, y) + b"\2" + packed(5, 5, x) for x, y, z in POSITIONS * 8 - 9 * (code[0] != "u"))
    body += b"".join(packed(3, *face) for face in FACES)
    workspace.assert_same(workspace.write("a.ply", header.encode() + bytes(4) + body), PLAIN)
    assert_rejected(workspace.write("a.ply", header.encode() + bytes(4) + body[:-1]), "face 48 of 48", "truncated")


@pytest.mark.parametrize("order, form", [("<", "binary_little_endian"), (">", "binary_big_endian")])
def test_binary_ply_of_many_blocks(workspace, order, form):
    """Quads and a bad index lie among the triangles, and the rows straddle the reader's blocks."""
    positions, triangles = make_grid(200)
    faces = []
    for i, (first, second) in enumerate(triangles.reshape(-1, 2, 3).tolist()):
        faces += [first, second] if i % 9973 else [[first[1], second[2], first[2], first[0]]]
    header = make_ply_header(form, ["double x", "uchar flags", "float y", "float z"], len(positions),
                             ("face", [INDEX_LIST]),
                             len(faces))
    head = header.encode() + b"".join(struct.pack(order + "dxff", *position) for position in positions)

    def write():
        return workspace.write("a.ply", head + b"".join(struct.pack(f"{order}B{len(face)}i", len(face), *face)
                                                        for face in faces))

    text = format_rows(positions, "v ") + "".join(f"f {' '.join(str(i + 1) for i in face)}\n" for face in faces)
    assert (workspace.render(write()) == workspace.render(workspace.write("b.obj", text))).all()
    for corner, index in enumerate([-1, 40_000, 2 ** 24]):
        faces[54_320] = [index if k == corner else k for k in range(3)]
        assert_rejected(write(), "face 54321 of", f"index {index} is out of range")


def write_ply(workspace, vertex, vertex_rows, face, face_rows, before=""):
    header = make_ply_header("ascii", XYZ + vertex, len(vertex_rows), face, len(face_rows), before)
    return workspace.write("a.ply", header + format_rows(vertex_rows) + format_rows(face_rows))


COUNTED = numpy.insert(FACES, 0, 3, axis=1)


@pytest.mark.parametrize("kind, names, full", [("float", "red green blue", 1), ("float", "r g b", 255),
                                               ("ushort", "diffuse_red diffuse_green diffuse_blue", 65535)])
def test_ply_color_scales(workspace, kind, names, full):
    rows = numpy.hstack([POSITIONS, COLORS / 255 * full])
    model = write_ply(workspace, [f"{kind} {name}" for name in names.split()], rows, ("face", [INDEX_LIST]), COUNTED)
    workspace.assert_same(model, REFERENCES / "vertex-color.ply")


def test_ply_face_colors(workspace):
    face = ("face", [INDEX_LIST, "uchar red", "uchar green", "uchar blue"])
    model = write_ply(workspace, [], SQUARE, face, [(3, *SQUARE_FACES[0], 9, 99, 199), (3, *SQUARE_FACES[1], 1, 0, 1)])
    image = workspace.render(*FACING, model, size="64x64")
    assert image[38, 38].tolist() == [9, 99, 199] and image[26, 26].tolist() == [1, 0, 1]


def test_ply_strips_and_edges(workspace):
    square = workspace.write("b.obj", make_obj(SQUARE, [(0, 1, 2, 3)]))
    workspace.assert_same(write_ply(workspace, [], SQUARE, ("tristrips", [INDEX_LIST]), [(7, 0, 1, -1, 0, 1, 3, 2)]),
                          square)
    edges = write_ply(workspace, [], SQUARE, ("edge", ["int vertex1", "int vertex2"]), [(0, 1), (1, 2), (2, 3), (3, 0)])
    workspace.assert_same(edges, square, "--shading", "wire")


@harness.needs("png")
def test_ply_textures(workspace):
    workspace.write("my t.png", SQUARES)
    comment = "comment TextureFile my t.png\n"
    format_properties = write_ply(workspace, ["float s", "float t"], numpy.hstack([POSITIONS, UVS]),
                                  ("face", [INDEX_LIST]), COUNTED,
                                  comment)
    workspace.assert_same(format_properties, TEXTURED)
    workspace.write("other.png", encode_image([[(9, 9, 9)]]))
    rows = [(3, *face, 6, *UVS[face].ravel(), 1) for face in FACES]
    face = ("face", [INDEX_LIST, "list uchar float texcoord", "int texnumber"])
    by_corner = write_ply(workspace, [], POSITIONS, face, rows, "comment TextureFile other.png\n" + comment)
    workspace.assert_same(by_corner, TEXTURED)


@pytest.mark.parametrize("width", [1, 3, 5])
def test_ply_rows_on_several_lines(workspace, width):
    """The file is large enough for rows to straddle the reader's chunks."""
    positions, faces = make_grid(120)
    colors = numpy.random.default_rng(1).integers(0, 256, positions.shape)
    vertices = numpy.hstack([positions, colors]).tolist()
    faces = [(3, *face, i % 3, *range(i % 3), 7) for i, face in enumerate(faces.tolist())]
    header = make_ply_header("ascii", XYZ + ["uchar red", "uchar green", "uchar blue"], len(vertices),
                             ("face", [INDEX_LIST, "list uchar int unknown", "int flags"]), len(faces))
    rows = [list(map(str, row)) for row in vertices + faces]

    def text(max_count):
        return header + "".join(" ".join(row[i:i + max_count]) + "\n" for row in rows
                                for i in range(0, len(row), max_count))

    assert (workspace.render(workspace.write("a.ply", text(width)))
            == workspace.render(workspace.write("b.ply", text(9)))).all()
    assert_rejected(workspace.write("a.ply", text(width)[:-2]), f"face {len(faces)} of", "fewer numbers")


@pytest.mark.parametrize("old, new, words", [
    ("\n3 9 0 1", "\n3 9\n0", ["line 38", "fewer numbers"]), ("\n3 9 0 1", "\n-3 9 0 1", ["line 38", "fewer numbers"]),
    ("\n3 9 0 1", "\n999 9 0 1", ["line 38", "fewer numbers"]),
    ("float x", "real x", ["line 4", '"real"']), ("ascii", "morse", ["line 2", '"morse"']),
    ("float y", "float w", ["x, y and z"]), ("vertex 28", "vertex -1", ["line 3", '"-1"']),
    ("face 48", "face 47", ["line 85", "more rows"]), ("\n3 9 0 1", "\n4 9 0 1", ["line 38", "fewer numbers"]),
    ("\n3 9 0 1", "\n3 9 0 -1", ["line 38", "index -1"]), ("vertex_indices", "corners", ["vertex_indices"])])
def test_ply_errors(workspace, old, new, words):
    assert_rejected(workspace.write("a.ply", make_ply().replace(old, new)), *words)


@pytest.mark.parametrize("numbers_per_line", [2, 6, 7, 1000])
def test_ply_line_ends_anywhere(workspace, numbers_per_line):
    header, body = make_ply().split("end_header\n")
    numbers = body.split()
    lines = (" ".join(numbers[i:i + numbers_per_line]) for i in range(0, len(numbers), numbers_per_line))
    workspace.assert_same(workspace.write("a.ply", header + "end_header\n" + "\n".join(lines)), PLAIN)


def test_ply_undeclared_columns_are_ignored(workspace):
    workspace.assert_same(workspace.write("a.ply", make_ply(numpy.hstack([POSITIONS, COLORS]))), PLAIN)


@pytest.mark.parametrize("vertex_colors, face_colors, expected", [
    ([(255, 255, 255)] * 4, [(9, 99, 199), (1, 0, 1)], [9, 99, 199]),
    ([(0, 0, 0)] * 4, [(9, 99, 199)] * 2, [9, 99, 199]),
    ([(200, 0, 0)] * 4, [(255, 255, 255)] * 2, [200, 0, 0]),
    ([(200, 0, 0)] * 3 + [(0, 0, 9)], [(9, 99, 199), (1, 0, 1)], [200, 0, 0])])
def test_ply_with_vertex_and_face_colors_shows_the_informative_kind(workspace, vertex_colors, face_colors, expected):
    rgb = ["uchar red", "uchar green", "uchar blue"]
    faces = [(3, *face, *color) for face, color in zip(SQUARE_FACES, face_colors)]
    model = write_ply(workspace, rgb, numpy.hstack([SQUARE, vertex_colors]), ("face", [INDEX_LIST, *rgb]), faces)
    assert workspace.render(*FACING, model, size="64x64")[38, 38].tolist() == expected
