"""Wavefront OBJ geometry."""

import re

import pytest

from model_files import (COLORS, FACES, PLAIN, POSITIONS, REFERENCES, SQUARE, assert_rejected, format_rows,
                         read_warnings,
                         make_obj)


@pytest.mark.parametrize("tail, words", [
    ("f 0 1 2\n", ["line 77", "index 0", "out of range"]),
    ("f 1 2 -29\n", ["line 77", "out of range"]),
    ("f 1 2 99999999999\n", ["line 77", "99999999999", "out of range"]),
    ("vt 0 0\nf 1/1 2/1 3/2\n", ["line 78", "texture coordinate index 2"]),
    ("vn 0 0 1\nf 1//1 2//1 3//7\n", ["line 78", "normal index 7"]),
    ("f 1 2 x\n", ["line 77", '"x"']),
    ("v 1,5,2,5 3\n", ["line 77", '"1,5,2,5"']),
    ("f 1 2", ["line 77", "truncated"]),
    ("v 1 2", ["line 77", "truncated"]),
    ("\0" * 500, ["line 77", "binary data"]),
])
def test_obj_errors(workspace, tail, words):
    assert_rejected(workspace.write("a.obj", make_obj() + tail), *words)


@pytest.mark.parametrize("text", [
    format_rows(FACES + 1, "f ") + format_rows(POSITIONS, "v "),
    re.sub(r"(?m)^(f.*)", lambda face: re.sub(r"(\d+)", r"\1/\1/\1", face[0]), make_obj()),
    re.sub(r"(?m)^(v.*)", r"\1 1.0", make_obj()),
    "# from C:\\models\\\n" + make_obj(),
    make_obj() + "vn nan -1.#IND00 inf\nvp 1 2\ns off\ng a b\nf 1 2\n",
    "v 1e30 0 0\n" + make_obj(POSITIONS, FACES + 1),
    "v 0 0 0\n" + make_obj(POSITIONS.astype(float) + 5e8, FACES + 1),
    format_rows(POSITIONS, "v ") + "v 9 9 9\nl 1 29\np 29\n" + format_rows(FACES + 1, "f ") + "l 2 29\n",
    make_obj().replace("f ", "fo "),
], ids=["faces first", "indices of nothing", "weights", "backslash in comment", "unused statements", "stray first",
        "stray origin", "lines beside faces", "old name for faces"])
def test_obj_forms(workspace, text):
    workspace.assert_same(workspace.write("a.obj", text), PLAIN)


def test_obj_lines_show_where_there_are_no_faces(workspace):
    outline = workspace.write("a.obj", format_rows(SQUARE, "v ") + "l 1 2 3 4 1\n")
    workspace.assert_same(outline, workspace.write("b.obj", make_obj(SQUARE, [(0, 1, 2, 3)])), "--shading", "wire")


def test_obj_without_faces(workspace):
    vertices = format_rows(POSITIONS, "v ")
    assert "as points" in read_warnings(workspace.write("a.obj", vertices))
    assert_rejected(workspace.write("a.obj", vertices + "vt 0 0\n"), "truncated")
    assert_rejected(workspace.write("a.obj", vertices + "cstype bspline\n"), "free-form")
    assert_rejected(workspace.write("a.obj", "Not found\n"), "not a model")


def test_obj_degenerate_faces_give_a_warning(workspace):
    assert "2 faces" in read_warnings(workspace.write("a.obj", make_obj() + "f\nf 1 2\n"))


def test_obj_normals_are_used(workspace):
    square = format_rows(SQUARE, "v ") + "vn 1 -2 0.01\nf 1//1 2//1 3//1 4//1\n"
    assert workspace.render_center(workspace.write("a.obj", square), "--shading", "smooth") == pytest.approx([51] * 3,
                                                                                                             abs=2)


def format_polypaint(colors):
    digits = ["ff{:02x}{:02x}{:02x}".format(*color) for color in colors]
    return "# The MRGB block\n" + "".join(f"#MRGB {''.join(digits[i:i + 8])}\n" for i in range(0, len(digits), 8))


def test_polypaint_of_zbrush(workspace):
    colored = REFERENCES / "vertex-color.obj"
    workspace.assert_same(workspace.write("a.obj", make_obj() + format_polypaint(COLORS)), colored)
    workspace.assert_same(workspace.write("a.obj", make_obj() + format_polypaint(COLORS[1:])), PLAIN)
    workspace.assert_same(workspace.write("a.obj", colored.read_text() + format_polypaint(COLORS[::-1])), colored)
