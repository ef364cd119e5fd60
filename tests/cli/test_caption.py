"""The caption and the bar, as the command draws them."""

import random
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont, features

import harness

CAPTION = ("--text", "Starting up", "--progress", 40)
FONTS = Path("/usr/share/fonts/truetype/dejavu")
needs_fonts = pytest.mark.skipif(not (harness.has_feature("freetype") and FONTS.exists()), reason="no font to read")


def test_the_overlay_changes_only_the_bottom_rows(render):
    rows = np.flatnonzero((render(*CAPTION) != render()).any((1, 2)))
    assert 180 <= rows[0] < rows[-1] < 239


def test_the_bar_fills_in_proportion(render):
    lit = [(render("--distance", 100, "--progress", percent)[120:] == 255).all(-1).any(0).sum()
           for percent in (0, 25, 50, 100)]
    assert lit[0] == 0 and lit[1:] == pytest.approx([lit[3] / 4, lit[3] / 2, lit[3]], abs=2)


@pytest.mark.parametrize("rotation", [90, 180, 270])
def test_the_overlay_rotates_with_the_image(render, rotation):
    options = (*CAPTION, "--position", "100,0,0")
    rotated = render(*options, "--rotate", rotation, size="240x320" if rotation % 180 else "320x240")
    assert (np.rot90(rotated, rotation // 90) == render(*options)).all()


@pytest.mark.parametrize("shading", ["smooth", "ascii"])
def test_a_moving_model_leaves_no_stale_pixels_under_the_overlay(render, shading):
    options = (*CAPTION, "--shading", shading, "--distance", 2.6)
    after_many = render(*options, "--angles", "0,0,0", "--spin", "20,30,0", "--fps", 1, "--frames", 6)
    assert (after_many == render(*options, "--angles", "100,150,0")).all()


@pytest.mark.parametrize("size", ["1x1", "8192x1", "1x8192", "13x17", "128x32"])
def test_any_text_fits_any_screen(render, size):
    assert render("--text", "word " * 800, "--progress", 100, "--position", "1000,0,0", size=size).any()


@needs_fonts
def test_another_font_replaces_the_first_while_running(render, start):
    options = (*CAPTION, "--spin", "0,0,0")
    running = start(*options)
    for name in ("DejaVuSansMono.ttf", "DejaVuSerif.ttf"):
        running.request("set", "font", FONTS / name)
    image = running.quit()
    assert (image == render(*options, "--font", FONTS / "DejaVuSerif.ttf")).all()
    assert (image != render(*options)).any()


@needs_fonts
def test_truncating_an_open_font_has_no_effect(render, start, tmp_path):
    font = tmp_path / "font.ttf"
    font.write_bytes((FONTS / "DejaVuSerif.ttf").read_bytes())
    running = start("--spin", "0,0,0", "--font", font, "--text", "before")
    font.write_bytes(b"")
    running.request("set", "text", "Grüße")
    assert (running.quit() == render("--font", FONTS / "DejaVuSerif.ttf", "--text", "Grüße")).all()


@needs_fonts
@pytest.mark.parametrize("seed", range(8))
def test_corrupt_glyphs_are_skipped(render, tmp_path, seed):
    corrupt, generator = bytearray((FONTS / "DejaVuSerif.ttf").read_bytes()), random.Random(seed)
    entry = corrupt.index(b"glyf")
    outlines = int.from_bytes(corrupt[entry + 8:entry + 12], "big")
    for _ in range(500):
        corrupt[outlines + generator.randrange(15000)] = generator.randrange(256)
    (tmp_path / "font.ttf").write_bytes(corrupt)
    options = ("--font", tmp_path / "font.ttf", "--position", "100,0,0")
    assert render(*options, "--text", bytes(range(33, 127))).any()


def crop_to_text(mask):
    rows, columns = np.nonzero(mask > 64)
    return mask[rows.min():rows.max() + 1, columns.min():columns.max() + 1]


def render_text(render, text, *options):
    return render("--text", text, "--position", "100,0,0", *options, size="640x352")


def test_the_first_of_several_lines_is_a_larger_title(render):
    image = render_text(render, "HHH\nHHH")[..., 0]
    title, body = np.split(rows := np.flatnonzero((image > 64).any(1)), np.flatnonzero(np.diff(rows) > 1) + 1)
    assert 1.3 < len(title) / len(body) < 1.8


def test_color_and_size_are_applied(render):
    normal = render_text(render, "HHHHHH", "--text-size", 2)
    large = render_text(render, "HHHHHH", "--text-size", 4, "--text-color", "#ff8000")
    assert tuple(large.max((0, 1))) == (255, 128, 0)
    assert crop_to_text(large[..., 0]).shape == pytest.approx(2 * np.array(crop_to_text(normal[..., 0]).shape),
                                                              rel=0.08)


@needs_fonts
@harness.needs("raqm")
def test_a_decomposed_accent_equals_the_composed_one(render):
    assert (render_text(render, "Cafe\u0301 I\u0308") == render_text(render, "Caf\u00e9 \u00cf")).all()


@needs_fonts
@harness.needs("raqm")
@pytest.mark.skipif(not features.check("raqm"), reason="Pillow cannot shape text")
@pytest.mark.parametrize("text, font", [
    ("السلام عليكم", FONTS / "DejaVuSans.ttf"),
    ("כיסא (Oak) 349!", FONTS / "DejaVuSans.ttf"),
    ("किताबक्षेत्र", FONTS.parent / "lohit-devanagari/Lohit-Devanagari.ttf"),
], ids=["arabic", "hebrew", "devanagari"])
def test_complex_scripts_match_pillow(render, text, font):
    if not font.exists():
        pytest.skip(f"{font.name} is not installed")
    expected = Image.new("L", (640, 200))
    ImageDraw.Draw(expected).text((20, 20), text, 255, ImageFont.truetype(str(font), 64))
    expected = crop_to_text(np.asarray(expected))
    actual = crop_to_text(render_text(render, text, "--text-size", 4, "--font", font)[..., 0])
    assert actual.shape == pytest.approx(expected.shape, abs=4)
    actual = np.asarray(Image.fromarray(actual).resize(expected.shape[::-1]))
    assert np.corrcoef(actual.ravel(), expected.ravel())[0, 1] > 0.8


@needs_fonts
@harness.needs("raqm")
def test_a_missing_character_comes_from_another_font(render):
    options = ("שלום", "--text-size", 4)
    assert (render_text(render, *options, "--font", FONTS / "DejaVuSerif.ttf") > 0).sum() == pytest.approx(
        (render_text(render, *options) > 0).sum(), rel=0.02)
