"""Thin extrusions are culled hierarchically and drawn without triangles. The image must not show it."""

import numpy
import pytest

import harness
from gcode_files import END, HEIGHT, WIDTH, make_polygon, make_scribble, make_tube, trace_path

pytestmark = harness.needs("gcode")
MATH_NAMES = ["float", "fixed"] if harness.HAS_FLOAT else ["fixed"]
VIEWS = ["--angles 20,30,0", "--angles 0,0,0", "--angles 90,0,0 --projection ortho", "--angles -50,200,70",
         "--angles 5,80,0 --distance 1.3 --fov 100", "--angles 30,10,0 --distance 0.6 --fov 120"]


def shift_by_one_pixel(mask):
    padded = numpy.pad(mask, 1, mode="edge")
    return [padded[y:y + mask.shape[0], x:x + mask.shape[1]] for y in range(3) for x in range(3)]


@pytest.mark.parametrize("math_name", MATH_NAMES)
@pytest.mark.parametrize("seed, view", enumerate(VIEWS))
def test_impostors_cover_what_triangles_cover(workspace, math_name, seed, view):
    """Area shading always draws triangles."""
    model = workspace.write("a.gcode", make_scribble(seed))
    actual, expected = (workspace.render("--bed", "none", "--math", math_name, "--antialias", 1, "--shading", shading,
                                         *view.split(), model).any(axis=2) for shading in ("unlit", "area"))
    assert (actual ^ expected).sum() < 0.04 * expected.sum()
    assert not (numpy.logical_and.reduce(shift_by_one_pixel(expected)) & ~actual).any()


@pytest.mark.parametrize("math_name", MATH_NAMES)
@pytest.mark.parametrize("antialias", [1, 4])
@pytest.mark.parametrize("angles", ["0,0,0", "3,41,0", "35,100,0", "-60,10,40"])
def test_a_shell_hides_its_infill(workspace, math_name, antialias, angles):
    """One red wall and two red skins enclose green lines that touch them."""
    text, layer_count, radius = f"G90\nM83\n;WIDTH:{WIDTH}\n;HEIGHT:{HEIGHT}\n", 80, 15
    for layer in range(layer_count):
        text += f";LAYER_CHANGE\nG1 Z{(layer + 1) * HEIGHT}\n;TYPE:External perimeter\nT0\n"
        ring_count = 34 if layer in (0, layer_count - 1) else 1
        text += "".join(trace_path(make_polygon(radius - 0.45 * ring, 60)) for ring in range(ring_count))
        if ring_count == 1:
            points = make_polygon(radius - WIDTH, 20, layer)
            text += ";TYPE:Internal infill\nT1\n" + "".join(trace_path([points[i], points[i + 9]]) for i in range(10))
    model = workspace.write("a.gcode", text + END + "; filament_colour = #FF0000;#00FF00\n")
    image = workspace.render("--bed", "none", "--shading", "unlit", "--math", math_name, "--antialias", antialias,
                             "--angles", angles, model)
    assert numpy.count_nonzero(image[..., 0]) > 10000
    assert numpy.count_nonzero(image[..., 1]) == 0


def test_the_layer_being_printed_is_lit_from_above(workspace):
    model = workspace.write("a.gcode", make_tube(100, 25))
    options = ("--bed", "none", "--shading", "flat", "--angles", "30,0,0", "--antialias", 1, "--ghost", 0)
    column = workspace.render(*options, "--progress", 50, model)[:200, 160, 1]
    top, wall = column[column.nonzero()[0][[0, 10]]]
    assert abs(int(top) - int(wall)) > 20


@pytest.mark.parametrize("math_name", MATH_NAMES)
def test_a_corner_is_one_clean_edge(workspace, math_name):
    """The end of one wall must not show through the side of the next."""
    model = workspace.write("a.gcode", make_tube(64, 16))
    image = workspace.render("--bed", "none", "--shading", "flat", "--math", math_name, "--antialias", 1,
                             "--distance", 3.2, "--angles", "10,30,0", model, size="480x320").astype(int)
    edge_counts = (abs(numpy.diff(image[130:210, 160:320, 1], axis=1)) > 10).sum(axis=1)
    assert set(edge_counts) == {1}
