"""The five presets against corners and colors that are worked out here and in reference.py."""

import numpy as np
import pytest

import harness
import reference
from reference import View

pytestmark = pytest.mark.parametrize("math", ["float", "fixed"] if harness.HAS_FLOAT else ["fixed"])

RAMP = " .:-=+*#%@"
SECONDS = [0, 1, 4, 11]
PRESETS = {
    "ascii": {"shading": "ascii", "distance": 2.887, "fov": 44, "spin": (28.65, 0, 0)},
    "vector": {"shading": "wire", "projection": "ortho", "distance": 4.759, "spin": (15, -30, 0), "color": "#00ff32",
               "background": "#000019"},
    "outline": {"shading": "wire", "fov": 41.11, "distance": 3.079, "tumble": True, "spin": (60, -30, 0),
                "color": "#ffffff"},
    "barycentric": {"shading": "unlit", "distance": 4.5, "pivot": (0.3, 0, 0), "spin": (20, 40, 0)},
    "facets": {"shading": "area", "distance": 4, "spin": (20, 30, 10)},
}


def get_preset_view(preset, size, time):
    return View(size=size, time=time, angles=(0, 0, 0), **PRESETS[preset])


@pytest.fixture
def draw(render, math):
    def at(preset, time, *options, size=(320, 240)):
        frames = time * (10 if preset == "ascii" else 60) + 1
        image = render("--preset", preset, "--math", math, "--antialias", 1, "--frames", frames, *options,
                       size="%dx%d" % size)
        return image, get_preset_view(preset, size, time)

    return at


def get_lit_extent(lit):
    """The first and the last lit column, then row."""
    return [tuple(np.flatnonzero(lit.any(axis))[[0, -1]]) for axis in (0, 1)]


def test_vector_starts_as_a_square_of_200_pixels(draw):
    # 300 / (4.759 tan 20°) / √3 = 99.996 on each side of the center.
    image, _ = draw("vector", 0, size=(800, 600))
    assert get_lit_extent((image == (0, 255, 50)).all(-1)) == [(300, 499), (200, 399)]
    assert (image[201:399, 301:499] == (0, 0, 25)).all()


def test_outline_starts_as_a_square_within_a_square(draw):
    # 300 / tan 20.555° = 800.0; 800 / √3 / (3.079 ∓ 1/√3) = 184.6 and 126.3.
    image, _ = draw("outline", 0, size=(800, 600))
    assert list(np.flatnonzero(image[300].any(-1))) == [215, 273, 526, 584]
    assert list(np.flatnonzero(image[:, 400].any(-1))) == [115, 173, 426, 484]


def test_barycentric_starts_with_the_four_corners_of_its_front_face(draw):
    # 300 / tan 20° / √3 / (4.5 - 1/√3) = 121.3
    image, _ = draw("barycentric", 0, size=(800, 600))
    assert get_lit_extent(image.any(-1)) == [(279, 520), (179, 420)]
    corners = image[[179, 179, 420, 420], [279, 520, 279, 520]]
    assert abs(corners - np.array([(0, 255, 255), (255, 255, 255), (0, 0, 255), (255, 0, 255)])).max() <= 2


def test_facets_starts_with_one_face_of_known_area(draw):
    # The side is 600 / tan 20° / √3 / (4 - 1/√3) = 278.08, so c = 128 + 278.08² / 1024 = 203.5.
    image, _ = draw("facets", 0, size=(800, 600))
    assert get_lit_extent(image.any(-1)) == [(261, 538), (161, 438)]
    assert abs(image[161:439, 261:539] - (25.4, 101.8, 203.5)).max() < 1


@pytest.mark.parametrize("time", SECONDS[1:])
@pytest.mark.parametrize("preset", ["vector", "outline"])
def test_wire_presets_connect_the_right_vertices(draw, preset, time):
    reference.assert_wire(*draw(preset, time), reference.make_cube())


@pytest.mark.parametrize("time", SECONDS)
@pytest.mark.parametrize("preset", ["barycentric", "facets"])
def test_solid_presets_have_the_right_colors(draw, preset, time):
    reference.assert_surfaces(*draw(preset, time), reference.make_cube(preset == "barycentric"))


def render_characters(math, angle):
    """The ascii preset in a pipe, held at an angle, and its edges in columns and rows."""
    text = harness.run("--preset", "ascii", "--math", math, "--output", "terminal", "--size", "120x45", "--frames", 1,
                       "--spin", "0,0,0", "--angles", angle).stdout
    view = View(size=(120, 90), **{**PRESETS["ascii"], "angles": tuple(map(float, angle.split(",")))})
    edges = [(ends / (1, 2), faces) for ends, faces in reference.get_edges(view, reference.make_cube())]
    return np.array([[RAMP.index(character) for character in line] for line in text.splitlines()]), edges


@pytest.mark.parametrize("angle", ["0,0,0", "28.65,0,0", "114.6,0,0", "20,30,10"])
def test_ascii_connects_the_right_vertices(math, angle):
    density, edges = render_characters(math, angle)
    reference.assert_lines(density > 0, [ends for ends, _ in edges], radius=1.05)
    for ends, _ in edges:
        assert all(density[int(y), int(x)] for x, y in ends)


def test_ascii_is_denser_where_a_face_looks_at_the_viewer(math):
    density, edges = render_characters(math, "28,20,0")
    facing_and_density = []
    for ends, faces in edges:
        others = np.min([reference.get_distances(density > 0, other) for other, _ in edges if other is not ends],
                        axis=0)
        own = density[density > 0][others > 1.3]
        assert len(set(own)) == 1
        facing_and_density.append((max(face.get_normal()[2] for face in faces), own[0]))
    densities = [each for _, each in sorted(facing_and_density)]
    assert densities == sorted(densities) and len(set(densities)) >= 3


@pytest.mark.parametrize("time", SECONDS)
def test_ascii_on_a_pixel_screen_draws_glyphs_along_the_edges(draw, time):
    image, view = draw("ascii", time, size=(1440, 1080))
    cells = image.reshape(45, 24, 120, 12, 3).any((1, 3, 4))
    reference.assert_lines(cells, [ends / (12, 24) for ends, _ in reference.get_edges(view, reference.make_cube())],
                           radius=1.05)


@pytest.mark.parametrize("preset", PRESETS)
def test_a_preset_works_with_another_model_and_on_a_terminal(draw, math, preset):
    image, view = draw(preset, 1, "triangle")
    assert (image != reference.parse_rgb(view.background)).any() and (image != draw(preset, 1)[0]).any()
    text = harness.run("--preset", preset, "--math", math, "--output", "terminal", "--frames", 1, "triangle").stdout
    assert set(text) & set("@" if preset == "ascii" else "▀▄")
