"""MTL material libraries, and the paths that they contain."""

import os

import numpy
import pytest

import harness
from model_files import (REFERENCES, SQUARE, SQUARES, assert_rejected, encode_image, format_rows, read_warnings,
                         make_obj)


def write_square(workspace, library, head="mtllib a.mtl\nusemtl skin\n", uvs=(SQUARE[:, :2] + 1) / 2, name="a"):
    workspace.write(f"{name}.mtl", library)
    return workspace.write(f"{name}.obj", head + format_rows(SQUARE, "v ") + format_rows(uvs, "vt ")
                           + "f 1/1 2/2 3/3 4/4\n")


@pytest.mark.parametrize("library, color", [
    ("Kd 1 0.2 0", [255, 51, 0]), ("Kd 255 51 0", [255, 51, 0]), ("Kd 0.2", [51] * 3), ("Ns 10", [204] * 3),
    ("Kd 1 1 1\nd 0.4", [102] * 3), ("Kd 1 1 1\nTr 0.6", [102] * 3), ("Kd 1 1 1\nd 1\nTr 0.6", [255] * 3),
    ("Kd 0 0 0\nmap_Kd gone.png", [204] * 3), ("Kd 1 0 0\nmap_Kd gone.png", [255, 0, 0]),
])
def test_mtl_colors(workspace, library, color):
    assert workspace.render_center(write_square(workspace, "newmtl skin\n" + library)) == pytest.approx(color, abs=2)


@pytest.mark.parametrize("head", ["mtllib empty.mtl a.mtl\nusemtl Material #2 # red\n",
                                  "usemtl Material #2\nmtllib renamed.mtl\n", 'mtllib "A.MTL"\nusemtl Material #2\n'])
def test_mtl_names(workspace, head):
    workspace.write("empty.mtl", "")
    library = "newmtl Material #2\nKd 1 0 0\nnewmtl Material #3\nKd 0 1 0\n"
    assert workspace.render_center(write_square(workspace, library, head)) == [255, 0, 0]


@pytest.mark.parametrize("model, library", [("part", "part.mtl"), ("part.v2.obj", "part.v2.mtl")])
def test_a_missing_library_falls_back_to_the_model_name(workspace, model, library):
    workspace.write(library, "newmtl skin\nKd 1 0 0\n")
    text = "mtllib gone.mtl\nusemtl skin\n" + format_rows(SQUARE, "v ") + "f 1 2 3 4\n"
    assert workspace.render_center(workspace.write(model, text)) == [255, 0, 0]


def test_mtl_errors_are_warnings(workspace):
    assert "UTF-16" in read_warnings(write_square(workspace, "newmtl skin".encode("utf-16")))
    assert "Kd spectral x" in read_warnings(write_square(workspace, "newmtl skin\nKd spectral x\n"))
    assert '"skin"' in read_warnings(write_square(workspace, "newmtl other\n"))


@harness.needs("png")
def test_mtl_texture_transform(workspace):
    workspace.write("t.png", SQUARES)
    moved = write_square(workspace, "newmtl skin\nmap_Kd -bm 1 -s 2 3 -o 0.25 0.125 t.png\n")
    uvs = (SQUARE[:, :2] + 1) / 2 * (2, 3) + (0.25, 0.125)
    plain = write_square(workspace, "newmtl skin\nmap_Kd t.png\n", "mtllib b.mtl\nusemtl skin\n", uvs, "b")
    workspace.assert_same(moved, plain)


@harness.needs("png")
@pytest.mark.parametrize("library, color", [("", [255, 0, 0]), ("map_d t.png", [102, 0, 0])])
def test_mtl_uses_the_alpha_of_a_map_only_with_map_d(workspace, library, color):
    workspace.write("t.png", encode_image([[(255, 0, 0, 102)]]))
    assert workspace.render_center(write_square(workspace, "newmtl skin\nmap_Kd t.png\n"
                                                + library)) == pytest.approx(color, abs=2)


@harness.needs("png")
@pytest.mark.parametrize("mask", [[[(102, 102, 102)] * 3] * 5, [[(0, 0, 0, 102)]]], ids=["grey", "alpha"])
@pytest.mark.parametrize("library, color", [
    ("map_Kd t.png\nmap_d m.png", [102, 0, 0]), ("Kd 0 1 0\nmap_d m.png", [0, 102, 0]),
    ("map_Kd t.png\nmap_d gone.png", [255, 0, 0]), ("Kd 0 0 1\nmap_Kd gone.png\nmap_d m.png", [0, 0, 102])])
def test_mtl_mask_in_a_file_of_its_own(workspace, mask, library, color):
    workspace.write("t.png", encode_image([[(255, 0, 0)] * 2] * 2))
    workspace.write("m.png", encode_image(mask))
    assert workspace.render_center(write_square(workspace, "newmtl skin\n" + library)) == pytest.approx(color, abs=2)


@harness.needs("png")
def test_mtl_mask_combines_with_the_diffuse_map(workspace):
    colors = numpy.random.default_rng(1).integers(64, 256, (8, 8, 3))
    mask = numpy.array([(255, 0), (255, 255), (0, 255), (0, 0)])
    workspace.write("t.png", encode_image(colors))
    workspace.write("m.png", encode_image(mask))
    workspace.write("both.png", encode_image(numpy.dstack([colors, mask.repeat(2, 0).repeat(4, 1)])))
    library = "newmtl skin\nmap_Kd both.png\nmap_d both.png"
    joined = write_square(workspace, library, "mtllib b.mtl\nusemtl skin\n", name="b")
    workspace.assert_same(write_square(workspace, "newmtl skin\nmap_Kd t.png\nmap_d m.png"), joined)


def test_a_black_material_does_not_hide_all_vertex_colors(workspace):
    workspace.write("a.mtl", "newmtl skin\nKd 0 0 0\n")
    colored = REFERENCES / "vertex-color.obj"
    workspace.assert_same(workspace.write("a.obj", "mtllib a.mtl\nusemtl skin\n" + colored.read_text()), colored)


@harness.needs("png")
@pytest.mark.parametrize("written, stored", [
    ("/home/artist/maps/t.png", "m/maps/t.png"), ("..\\Maps\\T.PNG", "maps/t.png"), ("t.png", "m/Textures/t.png"),
    ("t.png", "textures/t.png"), ("file:///C:/x/t.png", "m/t.png"), ('"my t.png"', "m/my t.png"),
    ("D:\\\\x\\\\t.png", "m/t.png"), ("t.png # wood", "m/t.png"), ("t.jpg", "m/t.jpg"),
    ("my%20t.png", "m/my t.png"), ("t.tga", "m/t.png"), ("maps\\t.jpg", "m/textures/t.JPEG")])
def test_texture_paths_are_resolved(workspace, written, stored):
    workspace.write(stored, encode_image([[(0, 255, 0)]]))
    assert workspace.render_center(write_square(workspace, f"newmtl skin\nmap_Kd {written}\n", name="m/a")) == [0, 255,
                                                                                                                0]


def test_only_regular_files_are_opened(workspace):
    os.mkfifo(workspace.path / "pipe")
    assert "regular file" in read_warnings(write_square(workspace, "newmtl skin\nmap_Kd pipe\n"))
    assert "regular file" in read_warnings(workspace.write("b.obj", "mtllib pipe\n" + make_obj()))
    assert_rejected(workspace.path / "pipe", "not a regular file")


def test_names_from_a_file_are_escaped_and_warnings_are_limited(workspace):
    text = read_warnings(workspace.write("a.obj", "".join(f"mtllib x\x1b[2J{i}\n" for i in range(500)) + make_obj()))
    assert "\x1b" not in text and "\\x1b[2J" in text and text.count("\n") == 21


RED, GREEN, BLUE = [255, 0, 0], [0, 255, 0], [0, 0, 255]


@pytest.mark.parametrize("head, color", [
    ("mtllib red.mtl green.mtl\nusemtl skin\n", RED), ("mtllib red.mtl\nmtllib green.mtl\nusemtl skin\n", GREEN),
    ("mtllib red.mtl\nusemtl skin\nmtllib green.mtl\n", RED), ("mtllib red.mtl\n", RED),
    ("mtllib red.mtl\nmtllib green.mtl\nmtllib red.mtl\nusemtl skin\n", RED),
    ("mtllib green.mtl\nmtllib a.mtl\nusemtl skin\n", GREEN), ("mtllib a.mtl green.mtl\n", [204] * 3)])
def test_mtl_name_binds_to_the_latest_statement_and_its_first_library(workspace, head, color):
    workspace.write("red.mtl", "newmtl skin\nKd 1 0 0\n")
    workspace.write("green.mtl", "newmtl skin\nKd 0 1 0\n")
    assert workspace.render_center(write_square(workspace, "newmtl other\nKd 0 0 1\n", head)) == color


@harness.needs("png")
@pytest.mark.parametrize("library, color", [
    ("Kd 0 0 0\nKe 1 0.2159 0", [255, 128, 0]), ("Kd 0 0 0\nKe 4 0 0", RED),
    ("Kd 0 0 0\nKe 0 0 0\nmap_Ke t.png", GREEN),
    ("map_Ke t.png -clamp on", GREEN), ("Kd 0 0 1\nKe 0 0 0", BLUE)])
def test_mtl_emission(workspace, library, color):
    workspace.write("t.png", encode_image([[GREEN]]))
    assert workspace.render_center(write_square(workspace, "newmtl skin\n" + library)) == color


@pytest.mark.slow
def test_missing_textures_beside_many_files_load_in_linear_time(workspace):
    """Without the directory cache, these lookups read 10^9 directory entries and exceed the timeout."""
    count = 10_000
    for i in range(count):
        (workspace.path / f"file{i}").touch()
    library = "".join(f"newmtl m{i}\nmap_Kd missing{i}.tga\n" for i in range(count))
    head = "mtllib a.mtl\n" + "".join(f"usemtl m{i}\nf 1/1 2/2 3/3\n" for i in range(count))
    assert "missing0.tga" in read_warnings(write_square(workspace, library, head))


@harness.needs("png")
@harness.needs("pbr")
@pytest.mark.parametrize("library, equivalent", [
    ("Ns 250", ""), ("Ns 640", "Pr 0.2"), ("Ns 640\nPr 0.7", "Pr 0.7"), ("Ns 900\nKs 0 0 0", "Pr 1"),
    ("map_Pr gray.png", "Pr 0.2"), ("map_Pm gray.png", "Pm 0.2"), ("map_Ns gray.png", ""),
    ("# Blender\nmap_Ns gray.png", "Pr 0.2"), ("map_Bump gray.png", ""), ("bump normal.png -bm 1", "norm normal.png")])
def test_mtl_pbr_statements(workspace, library, equivalent):
    workspace.write("gray.png", encode_image([[(51, 51, 51)]]))
    workspace.write("normal.png", encode_image([[(180, 128, 240)]]))
    actual, expected, plain = (
        workspace.render("--shading", "pbr", "--angles", "-20,-20,0",
                         write_square(workspace, f"newmtl skin\nKd 0.5 0 0\n{text}"),
                         size="32x32").astype(int) for text in (library, equivalent, ""))
    assert abs(actual - expected).max() <= 3
    assert (abs(actual - plain).max() > 3) == bool(equivalent)
