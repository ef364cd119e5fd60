"""Line ends, encodings and large files, in every text format."""

import re
import struct

import numpy
import pytest

import harness
from model_files import (AWKWARD, OFF, PLAIN, SQUARE, XYZ, assert_rejected, format_records, format_rows, make_grid,
                         make_obj, make_ply, make_ply_header, make_stl)

DECIMAL = re.compile(r"(?<= )\d+\.\d+(?=[ \n])")
ENCODINGS = {
    "byte-order mark": lambda text: "\ufeff" + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "doubled line ends": lambda text: text.replace("\n", "\r\r\n"),
    "no last line end": str.rstrip,
    "blank first line": lambda text: "\n" + text,
    "tabs": lambda text: text.replace(" ", "\t"),
    "padding": lambda text: text.replace(" ", "   ").replace("\n", " \n  "),
    "no-break spaces": lambda text: text.replace(" ", "\u00a0"),
    "upper case": str.upper,
    "dos end mark": lambda text: text + "\x1a",
    "final nul": lambda text: text + "\0",
    "decimal commas": lambda text: DECIMAL.sub(lambda number: number[0].replace(".", ","), text),
    "exponents": lambda text: DECIMAL.sub(lambda number: f"{float(number[0]):+.25E}", text),
}


@pytest.mark.parametrize("variant", ENCODINGS)
@pytest.mark.parametrize("names", [["ref/two-color.obj", "ref/two-color.mtl"], ["stl-ascii.stl"],
                                   ["ref/vertex-color.ply"]], ids=["obj", "stl", "ply"])
def test_text_variants(workspace, names, variant):
    paths = [workspace.write(name, ENCODINGS[variant]((AWKWARD / name).read_text())) for name in names]
    assert (workspace.render(paths[0]) == workspace.render(AWKWARD / names[0])).all()


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("name", ["ref/plain.obj", "stl-ascii.stl", "ref/plain.ply", "gltf-missing-bin.gltf"])
def test_wide_text_is_named(workspace, name, encoding):
    assert_rejected(workspace.write(name, (AWKWARD / name).read_text().encode(encoding)), encoding[:6].upper())


def make_relative_obj(positions, faces):
    """Every face follows its own vertices, and continues on a second line."""
    return format_records(3 * "v %s %s %s\n" + "f -3 \\\r\n-2 -1\n", positions[faces])


@pytest.mark.parametrize("name, side, write", [
    ("a.obj", 160, make_relative_obj), ("a.obj", 260, make_obj), ("a.ply", 260, make_ply),
    ("a.stl", 130, lambda positions, faces: make_stl(positions[faces]).replace("\n", " ")),
    ("a.stl", 130, lambda positions, faces: make_stl(positions[faces]))])
def test_large_text_equals_binary_on_any_number_of_threads(workspace, name, side, write):
    positions, faces = make_grid(side)
    facets = numpy.zeros(len(faces), [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])
    facets["corners"] = positions[faces]
    binary = workspace.write("binary.stl", bytes(80) + struct.pack("<I", len(faces)) + facets.tobytes())
    model = workspace.write(name, write(positions, faces))
    assert model.stat().st_size > 2 << 20
    assert harness.stats("--size", "16x16", model)["triangles"] == len(faces)
    assert (workspace.render("--threads", 1, model) == workspace.render("--threads", 5, model)).all()
    workspace.assert_same(model, binary, "--up", "y")


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_first_error_of_a_large_file_has_its_line_number(workspace, line_end):
    lines = ["v 1.25 2.25 3.25"] * 200_000
    lines[150_000], lines[160_000] = "v 1 two 3", "v 1 2 three"
    assert_rejected(workspace.write("a.obj", line_end.join(lines)), "line 150001:", '"two"')


@pytest.mark.parametrize("variant", ENCODINGS)
def test_off_text_variants(workspace, variant):
    workspace.assert_same(workspace.write("a.off", ENCODINGS[variant](OFF)), PLAIN)


@pytest.mark.parametrize("corners", [250_000, 250_001])
@pytest.mark.parametrize("name, head, vertex, face", [
    ("a.obj", "v 0 0 0\n", "v ", "f "), ("a.off", "OFF {1} 1 0\n0 0 0\n", "", "{0} "),
    ("a.ply", make_ply_header("ascii", XYZ, "{1}", ("face", ["list int int vertex_indices"]), 1) + "0 0 0\n", "",
     "{0} ")],
                         ids=["obj", "off", "ply"])
def test_polygon_vertex_count_limit(workspace, corners, name, head, vertex, face):
    indices = " ".join(str(1 + k * 3 // corners) for k in range(corners))
    model = workspace.write(name, (head + format_rows(SQUARE[:3], vertex) + face).format(corners, 4) + indices + "\n")
    if corners > 250_000:
        assert_rejected(model, "limit of 250000 corners")
    else:
        assert harness.stats(model)["triangles"] == 1
