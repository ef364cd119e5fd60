"""--distance auto, --sway and the transitions between models."""

import numpy as np
import pytest
from PIL import Image

import harness
import reference
from harness import read_image, write_fan

AUTO = ("--distance", "auto", "--shading", "unlit", "--color", "#ff0000", "--antialias", 4)
MOTIONS = {
    "turntable": ("--spin", "0,30,0"),
    "about x": ("--spin", "30,0,0", "--angles", "10,50,20"),
    "about z, off center": ("--spin", "0,0,30", "--pivot", "0.5,0.2,0"),
    "tumble": ("--tumble", "--spin", "18,0,24"),
    "sway": ("--sway", 50),
    "still": ("--spin", "0,0,0"),
    "ortho": ("--projection", "ortho", "--fov", 120),
    "wide": ("--fov", 100),
}


@pytest.fixture
def render_frames(tmp_path_factory):
    """render_frames(count, *options) returns every frame of one run."""
    def render_sequence(count, *options):
        directory = tmp_path_factory.mktemp("frames")
        harness.run("--output", "memory", "--frames", count, "--save", directory / "%03d.ppm", *options)
        return np.array([read_image(directory / f"{index:03}.ppm") for index in range(count)])

    return render_sequence


def get_gaps(frames, free_height=None):
    """Returns the left, right, top and bottom gaps between the free area and all red pixels."""
    covered = ((frames[..., 0] > 0) & (frames[..., 1] == 0)).any(0)
    columns, rows = np.flatnonzero(covered.any(0)), np.flatnonzero(covered.any(1))
    height, width = covered.shape
    return columns[0], width - 1 - columns[-1], rows[0], (free_height or height) - 1 - rows[-1]


def assert_tight_fit(gaps):
    """The margin is 5 pixels on a screen whose shorter side is 120."""
    assert min(gaps) >= 4 and min(max(gaps[:2]), max(gaps[2:])) <= 8, gaps


@pytest.mark.parametrize("size", ["240x120", "120x240"])
@pytest.mark.parametrize("motion", MOTIONS.values(), ids=MOTIONS)
def test_the_whole_motion_just_fits(render_frames, tmp_path, motion, size):
    model = write_fan(tmp_path / "fan.obj", 400)
    assert_tight_fit(get_gaps(render_frames(96, model, *AUTO, "--size", size, "--fps", 8, *motion)))


def test_a_spin_about_several_axes_is_never_cropped(render_frames):
    assert_tight_fit(get_gaps(render_frames(80, *AUTO, "--size", "160x120", "--spin", "47,31,13", "--fps", 2)))


@pytest.mark.parametrize("overlay", [("--text", "Chair\n349 EUR"), ("--progress", 50)], ids=["caption", "bar"])
@pytest.mark.parametrize("rotation", [0, 90])
def test_the_model_stays_above_the_caption_and_the_bar(render_frames, overlay, rotation):
    size = "120x240" if rotation else "240x120"
    frames = render_frames(12, *AUTO, *overlay, "--size", size, "--rotate", rotation, "--fps", 4)
    frames = np.rot90(frames, rotation // 90, (1, 2))
    first_text_row = np.flatnonzero(frames[0, :, :, 1].any(1))[0]
    left, right, top, bottom = get_gaps(frames, first_text_row)
    assert 4 <= top <= 7 and 4 <= bottom <= 13


@harness.needs("png")
@pytest.mark.parametrize("size, area_ratio", [("240x120", 1), ("150x120", (90 / 110)**2), ("120x150", 1)])
def test_the_model_stays_clear_of_the_logo(render_frames, tmp_path, size, area_ratio):
    logo = tmp_path / "logo.png"
    Image.new("RGBA", (40, 17), (0, 255, 0, 128)).save(logo)
    options = (*AUTO, "--size", size, "--angles", "0,0,0", "--spin", "0,0,0")
    frame, without_logo = render_frames(1, *options, "--logo", logo)[0], render_frames(1, *options)[0]
    in_logo = frame[..., 1] > 0
    assert in_logo.sum() == 40 * 17 and not frame[in_logo, 0].any()
    assert (frame[..., 0] > 0).sum() / (without_logo[..., 0] > 0).sum() == pytest.approx(area_ratio, abs=0.04)


@harness.needs("pbr")
def test_the_caption_cuts_no_box_into_the_ground_shadow(render):
    """The caption is black, so it cannot make a pixel lighter; a plate would."""
    options = ("--distance", "auto", "--shadow", 1, "--background", "white", "--angles", "40,0,0",
               "--spin", "0,0,0")
    # Both captions have the same height, so the fit is the same, and the narrow one covers only the middle.
    narrow, wide = (render(*options, "--text", text)[..., 0].astype(int) for text in (".", "_" * 30))
    assert narrow[-30:, 100:150].min() < 245
    assert (wide[:, :150] <= narrow[:, :150]).all()


def test_auto_is_the_default_and_presets_keep_their_distance(render):
    assert (render("--preset", "none") == render("--distance", "auto")).all()
    assert (render("--preset", "facets") == render("--preset", "facets", "--distance", 4)).all()


def test_a_new_caption_refits_the_model(render, start):
    options = (*AUTO, "--spin", "0,0,0")
    running = start(*options)
    running.request("set", "text", "Two\nlines")
    assert (running.quit() == render(*options, "--text", "Two\nlines")).all()


@pytest.mark.parametrize("seconds, offset", [(1, 40 * 0.5 ** 0.5), (2, 40), (6, -40), (8, 0)])
def test_sway_is_a_sine_about_y(render, seconds, offset):
    image = render("--sway", 40, "--fps", 1, "--frames", seconds + 1, "--shading", "flat", "--antialias", 1,
                   size="160x120")
    view = reference.View(size=(160, 120), shading="flat", angles=(20, 30 + offset, 0))
    reference.assert_surfaces(image, view, reference.make_cube())


@pytest.fixture
def two_cubes(tmp_path):
    """A red cube on black, then a green one on blue, for one second each."""
    path = tmp_path / "two.conf"
    path.write_text("[a]\nmodel = cube\ncolor = #c80000\n[b]\nmodel = cube\ncolor = #00c800\nbackground = #0000c8\n")
    return "--config", path, "--interval", 1, "--fps", 20, "--shading", "unlit", "--spin", "0,0,0", "--size", "64x48"


def test_models_crossfade_without_a_dark_frame(render_frames, two_cubes):
    frames = render_frames(32, *two_cubes).astype(int)
    red, green, _ = frames[:, 24, 32].T
    assert (abs(red + green - 200) <= 2).all()
    assert (red[:20] == 200).all() and (np.diff(red[19:28]) < 0).all() and (green[28:] == 200).all()
    assert (abs(frames[:, 0, 0, 2] - green) <= 1).all()
    assert (frames[28:] == frames[-1]).all()


def test_a_still_is_never_saved_in_mid_transition(render, two_cubes):
    assert tuple(render(*two_cubes, "--frames", 22)[24, 32]) == (0, 200, 0)
