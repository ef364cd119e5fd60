"""The command's frames against the reference in reference.py, in both kinds of arithmetic."""

import numpy as np
import pytest
from PIL import Image

import harness
import reference
from reference import Face, View

pytestmark = pytest.mark.parametrize("math", ["float", "fixed"] if harness.HAS_FLOAT else ["fixed"])

SIZE = (160, 120)
SQUARE = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)])
LIT = ["unlit", "flat", "smooth"]
VIEWS = {
    "default": {},
    "later": {"spin": (31, -47, 13), "time": 2},
    "about x alone": {"spin": (30, 0, 0), "time": 3},
    "tumble": {"tumble": True, "angles": (10, 20, 30), "spin": (40, -25, 60), "time": 2},
    "pivot and position": {"pivot": (0.5, -0.2, 0.3), "position": (-0.4, 0.3, -1), "time": 4},
    "ortho": {"projection": "ortho", "distance": 4, "angles": (-35, 200, 15)},
    "wide": {"fov": 110, "distance": 1.3, "background": "#204060"},
    "narrow and far": {"fov": 0.5, "distance": 300},
    "portrait": {"size": (75, 161), "color": "#ff8000"},
    "past the edges": {"distance": 1.6, "position": (0.6, 0.3, 0)},
    "z up": {"up": "z"},
}
NEAR_CLIPPED_VIEWS = {
    "beside the camera": {"distance": 0.5, "fov": 100, "position": (0.75, 0.1, 0)},
    "around the camera": {"distance": 0.2, "fov": 120},
    "a corner clipped": {"distance": 1.01, "angles": (35.26, 45, 0), "fov": 120},
    "ortho": {"projection": "ortho", "distance": 0.6, "fov": 125},
}


@pytest.fixture
def draw(render, math):
    """draw(model, **settings) gives the command's frame and the reference's view of the same settings."""
    def render_with_view(model, *options, samples=1, time=0, size=SIZE, **settings):
        arguments = [model, "--math", math, "--shading", "smooth", "--antialias", samples, "--fps", 1, "--frames",
                     time + 1, *options]
        for name, value in settings.items():
            arguments += [f"--{name}"] if value is True else [f"--{name}", ",".join(map(str, np.ravel(value)))]
        return render(*arguments, size="%dx%d" % size), View(size=size, time=time, **settings)

    return render_with_view


@pytest.fixture
def save_obj(tmp_path):
    """save_obj(faces) writes an OBJ file with a material for each face."""
    def write_obj(faces):
        model, materials = ["mtllib model.mtl"], []
        for index, face in enumerate(faces):
            materials += [f"newmtl m{index}", "Kd %f %f %f" % tuple(face.colors[0] / 255), f"d {face.opacity}"]
            if face.texture is not None:
                Image.fromarray(face.texture.astype(np.uint8)).save(tmp_path / f"{index}.png")
                materials.append(f"map_Kd {index}.png")
            for keyword, rows in (("v", face.vertices), ("vt", face.uvs), ("vn", face.normals)):
                model += [] if rows is None else [" ".join([keyword, *map(str, row)]) for row in rows]
            vertex_format = "{0}/{0}" if face.uvs is not None else "{0}//{0}" if face.normals is not None else "{0}"
            model += [f"usemtl m{index}", "f " + " ".join(map(vertex_format.format, range(-len(face.vertices), 0)))]
        (tmp_path / "model.mtl").write_text("\n".join(materials) + "\n")
        (tmp_path / "model.obj").write_text("\n".join(model) + "\n")
        return tmp_path / "model.obj"

    return write_obj


def make_octahedron():
    """An octahedron with the normals of a sphere."""
    vertices = [np.diag([x, y, z])[::x * y * z] for x in (1, -1) for y in (1, -1) for z in (1, -1)]
    return [Face(each, (200, 120, 40), each) for each in vertices]


@pytest.mark.parametrize("settings", VIEWS.values(), ids=VIEWS)
@pytest.mark.parametrize("shading", [*LIT, "area"])
def test_the_cube_matches_the_reference(draw, shading, settings):
    reference.assert_surfaces(*draw("cube", shading=shading, **settings), reference.make_cube())


@pytest.mark.parametrize("settings", [*VIEWS.values(), *NEAR_CLIPPED_VIEWS.values()],
                         ids=[*VIEWS, *NEAR_CLIPPED_VIEWS])
def test_vertex_colors_are_perspective_correct(draw, settings):
    reference.assert_surfaces(*draw("rgb-cube", shading="unlit", **settings), reference.make_cube(True))


@pytest.mark.parametrize("settings", NEAR_CLIPPED_VIEWS.values(), ids=NEAR_CLIPPED_VIEWS)
def test_the_inside_of_a_closed_model_is_lit(draw, settings):
    reference.assert_surfaces(*draw("cube", **settings), reference.make_cube())


def test_the_near_plane_is_the_same_at_any_distance(draw):
    image, _ = draw("cube", shading="unlit", angles=(0, 0, 0), distance=100, position=(0, 0, 99.39))
    assert (image == (0xbb, 0x22, 0x22)).all()


@pytest.mark.parametrize("settings", [*VIEWS.values(), *NEAR_CLIPPED_VIEWS.values()],
                         ids=[*VIEWS, *NEAR_CLIPPED_VIEWS])
def test_wire_matches_the_reference(draw, settings):
    reference.assert_wire(*draw("cube", shading="wire", **{"color": "#40ff80", **settings}), reference.make_cube())


def test_a_wire_is_one_pixel_thick(draw, save_obj):
    image, _ = draw(save_obj([Face(SQUARE)]), shading="wire", angles=(0, 0, 17))
    rows = image[50:70].any(-1)
    assert (rows.sum(1) == 2).all()


@pytest.mark.parametrize("name", ["default", "tumble", "ortho", "wide", "z up"])
@pytest.mark.parametrize("shading", ["flat", "smooth"])
def test_normals_from_the_file_are_used(draw, save_obj, shading, name):
    reference.assert_surfaces(*draw(save_obj(make_octahedron()), shading=shading, **VIEWS[name]), make_octahedron(),
                              tolerance=3)


def test_normals_are_smoothed_only_below_the_crease_angle(draw, save_obj):
    def make_roof(slope, smoothed):
        run, rise = np.cos(np.radians(slope)), np.sin(np.radians(slope))
        halves = []
        for side in (1, -1):
            normals = np.array([(0, 0, 1), (side * rise, 0, run), (0, 0, 1)]) if smoothed else None
            halves.append(Face([(0, -side, 0), (side * run, 0, -rise), (0, side, 0)], normals=normals))
        return halves

    reference.assert_surfaces(*draw(save_obj(make_roof(28, False))), make_roof(28, True), tolerance=3)
    reference.assert_surfaces(*draw(save_obj(make_roof(32, False))), make_roof(32, False))


@pytest.mark.parametrize("shading", [*LIT, "area"])
def test_an_open_model_shows_its_back_faces(draw, save_obj, shading):
    box = reference.make_cube()[1:]
    reference.assert_surfaces(*draw(save_obj(box), shading=shading), box)


def test_intersecting_faces_are_resolved_by_depth(draw, save_obj):
    faces = [Face(SQUARE @ reference.make_rotation((1, 2, 0), degrees) * 50 + (1000, 0, 7), color)
             for degrees, color in ((0, (255, 0, 0)), (3, (0, 255, 0)), (70, (0, 0, 255)))]
    reference.assert_surfaces(*draw(save_obj(faces), shading="flat"), faces)


@harness.needs("png")
@pytest.mark.parametrize("shading", LIT)
@pytest.mark.parametrize("texels, first_uv", [((4, 4), 0), ((3, 5), -0.7), ((4, 4), 999.5)])
def test_a_texture_is_bilinear_in_perspective(draw, save_obj, shading, texels, first_uv):
    texture = np.random.default_rng(1).integers(0, 256, (*texels, 3))
    faces = [Face(SQUARE, (255, 200, 150), uvs=first_uv + (SQUARE[:, :2] + 1) * 0.75, texture=texture)]
    settings = {"shading": shading, "angles": (-40, 25, 10), "distance": 1.8, "fov": 70}
    reference.assert_surfaces(*draw(save_obj(faces), **settings), faces, tolerance=4)


@harness.needs("png")
def test_a_minified_texture_is_filtered(draw, save_obj):
    checkerboard = np.indices((256, 256, 3))[:2].sum(0) % 2 * 200
    model = save_obj([Face(SQUARE, 255, uvs=SQUARE[:, :2] * 2, texture=checkerboard)])
    # The mean of 0 and 200 in linear light.
    reference.assert_surfaces(*draw(model, shading="unlit"), [Face(SQUARE, 146)])


@pytest.mark.parametrize("shading", LIT)
@pytest.mark.parametrize("angles", [(10, 20, 0), (10, 200, 0)])
def test_transparent_faces_blend_from_far_to_near(draw, save_obj, shading, angles):
    faces = [Face(SQUARE + (0.5, 0, 0.6), (255, 0, 0), opacity=0.5), Face(SQUARE * 0.5, (0, 255, 0)),
             Face(SQUARE + (0, 0.5, -0.6), (0, 80, 255), opacity=0.25)]
    reference.assert_surfaces(*draw(save_obj(faces), shading=shading, angles=angles, background="#404040"), faces,
                              tolerance=3)


@pytest.mark.parametrize("name", ["default", "tumble", "wide"])
def test_four_samples_approach_the_true_coverage(draw, name):
    image, view = draw("cube", samples=4, **VIEWS[name])
    steps = (np.arange(6) - 2.5) / 6
    samples = np.array([reference.cast_rays(view, reference.make_cube(), (x, y)) for x in steps for y in steps])
    assert (image >= samples.min(0) - 2).mean() > 0.999 and (image <= samples.max(0) + 2).mean() > 0.999
    on_edges = np.ptp(samples, axis=0) > 8
    one_sample = reference.cast_rays(view, reference.make_cube())
    assert abs(image - samples.mean(0))[on_edges].mean() < 0.45 * abs(one_sample - samples.mean(0))[on_edges].mean()


@pytest.mark.parametrize("opacity", [1, 0.5])
@pytest.mark.parametrize("settings", [{}, {"distance": 0.3, "fov": 120, "angles": (-60, 10, 0)}],
                         ids=["unclipped", "clipped"])
def test_four_samples_leave_no_seam_within_a_face(draw, save_obj, opacity, settings):
    faces = [Face(SQUARE, (250, 200, 100), opacity=opacity)]
    reference.assert_surfaces(*draw(save_obj(faces), samples=4, background="#0000ff", **settings), faces, radius=0.5)


def test_an_antialiased_wire_keeps_its_position_and_intensity(draw, save_obj):
    image, view = draw(save_obj([Face(SQUARE)]), samples=4, shading="wire", color="#ffffff", angles=(0, 0, 17))
    reference.assert_lines(image.any(-1), [ends for ends, _ in reference.get_edges(view, [Face(SQUARE)])], radius=1.1)
    assert len(np.unique(image)) > 3
    assert image[50:70, :, 0].sum(1).mean() / 255 == pytest.approx(2, abs=0.2)


@pytest.mark.parametrize("rotation", [90, 180, 270])
@pytest.mark.parametrize("shading", ["smooth", "area"])
def test_rotate_is_clockwise_within_the_buffer(draw, shading, rotation):
    image, _ = draw("rgb-cube", "--rotate", rotation, shading=shading)
    upright = np.rot90(image, rotation // 90)
    reference.assert_surfaces(upright, View(size=upright.shape[1::-1], shading=shading), reference.make_cube(True))


@pytest.mark.parametrize("name", ["xbgr8888", "rgba8888", "bgrx8888", "rgb888", "bgr888", "xrgb2101010", "bgra1010102"])
def test_formats_of_8_or_more_bits_save_the_same_8_bit_image(draw, name):
    assert (draw("rgb-cube", "--format", name)[0] == draw("rgb-cube")[0]).all()


@pytest.mark.parametrize("name, bits", [("rgb565", (5, 6, 5)), ("bgr565", (5, 6, 5)), ("xrgb1555", (5, 5, 5)),
                                        ("rgbx4444", (4, 4, 4)), ("rgb332", (3, 3, 2))])
def test_formats_under_8_bits_are_dithered(draw, name, bits):
    close_up = {"shading": "unlit", "distance": 1.5, "angles": (0, 0, 30), "fov": 50}
    image, view = draw("rgb-cube", "--format", name, **close_up)
    error = (image - reference.cast_rays(view, reference.make_cube(True)))[28:92, 48:112]
    step = 255 / (2 ** np.array(bits) - 1)
    assert (abs(error) <= step + 2).all()
    assert (abs(error.reshape(8, 8, 8, 8, 3).mean((1, 3))) <= step / 8 + 1.5).all()
