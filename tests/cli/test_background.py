"""--background and --logo."""

import numpy as np
import pytest
from PIL import Image

import harness

NO_MODEL = ("--position", "100,0,0")
needs_png = harness.needs("png")


@pytest.fixture
def save_png(tmp_path):
    def write_image(pixels, name="image.png"):
        Image.fromarray(np.array(pixels, np.uint8)).save(tmp_path / name)
        return tmp_path / name

    return write_image


def test_a_gradient_has_no_bands(render):
    image = render("--background", "#102030,#142820", *NO_MODEL, size="64x400").astype(float)
    expected = np.linspace((0x10, 0x20, 0x30), (0x14, 0x28, 0x20), 400)[:, None]
    error = image - expected
    assert abs(error).max() < 1
    assert abs(error.reshape(50, 8, 8, 8, 3).mean((1, 3))).max() < 1 / 16  # a row has 8 dither levels


@needs_png
@pytest.mark.parametrize("rotation", [90, 180, 270])
def test_backgrounds_and_the_logo_rotate_with_the_image(render, save_png, rotation):
    noise = save_png(np.random.default_rng(1).integers(0, 256, (37, 90, 4)))
    for background in (noise, "navy,white"):
        options = ("--background", background, "--logo", noise, *NO_MODEL)
        rotated = render(*options, "--rotate", rotation, size="130x150" if rotation % 180 else "150x130")
        assert (np.rot90(rotated, rotation // 90) == render(*options, size="150x130")).all()


@needs_png
@pytest.mark.parametrize("source_size", [(40, 10), (1280, 320)])
def test_an_image_is_scaled_and_cropped_to_cover_the_screen(render, save_png, source_size):
    width, height = source_size
    pixels = np.random.default_rng(2).integers(0, 256, (height, width, 3), np.uint8)
    center = Image.fromarray(pixels[:, width // 4:3 * width // 4])
    expected = np.asarray(center.resize((160, 80), Image.BILINEAR)).astype(int)
    assert abs(render("--background", save_png(pixels), *NO_MODEL, size="160x80") - expected).max() <= 1


@needs_png
@pytest.mark.parametrize("pixel_format", ["xrgb8888", "bgr888"])
def test_a_moving_model_blends_with_an_image_as_with_a_color(render, save_png, pixel_format):
    options = ("--frames", 6, "--fps", 1, "--format", pixel_format, "--shading", "smooth")
    on_image = render("--background", save_png([[(200, 120, 40)]]), *options).astype(int)
    assert abs(on_image - render("--background", "#c87828", *options)).max() <= 2


@needs_png
def test_the_logo_is_blended_into_the_top_right_corner(render, save_png):
    logo = save_png(np.full((100, 200, 4), (255, 0, 0, 128)))
    image = render("--logo", logo, "--background", "#0000ff", *NO_MODEL, size="400x280")
    rows, columns = np.nonzero(image[..., 0])
    assert (rows.min(), rows.max(), columns.min(), columns.max()) == (8, 47, 312, 391)
    assert tuple(image[20, 350]) == (128, 0, 127)


@pytest.mark.parametrize("option", ["background", "logo"])
def test_an_unreadable_file_is_named_and_changes_nothing(render, start, tmp_path, option):
    (tmp_path / "text.png").write_text("This is not an image, but it is long enough to be one.")
    result = harness.run("--output", "memory", f"--{option}", tmp_path / "missing.png", status=2)
    assert f"{option}: {tmp_path}/missing.png: No such file" in result.stderr
    options = ("--background", "red,blue", "--spin", "0,0,0")
    running = start(*options)
    status, message = harness.read_reply(running.send("set", option, tmp_path / "text.png"))
    assert status != "ok" and "text.png: not a" in message
    assert (running.quit() == render(*options)).all()


@pytest.mark.parametrize("value", ["blu", "#12345", "red,", "red,green,blue"])
def test_a_misspelled_color_is_not_taken_for_a_file(value):
    assert "expected a color" in harness.run("--background", value, status=2).stderr
