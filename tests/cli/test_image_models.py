"""Images as extruded models."""

import numpy
import pytest
from PIL import Image, ImageDraw, ImageOps

import harness
from model_files import assert_rejected

pytestmark = harness.needs("png")

LEFT, RIGHT, BACKGROUND = (250, 240, 12), (20, 90, 200), (64, 0, 64)
FACING = ("--angles", "0,0,0", "--projection", "ortho", "--distance", "3", "--background", "#400040")


def draw_ring(margin=0):
    """A two-color ring on transparent black."""
    image = Image.new("RGBA", (120 + 2 * margin, 120))
    draw = ImageDraw.Draw(image)
    draw.pieslice((margin + 4, 4, margin + 115, 115), 90, 270, fill=LEFT)
    draw.pieslice((margin + 4, 4, margin + 115, 115), 270, 90, fill=RIGHT)
    draw.ellipse((margin + 40, 40, margin + 79, 79), fill=(0, 0, 0, 0))
    return image


@pytest.fixture
def ring(tmp_path):
    draw_ring().save(tmp_path / "ring.png")
    return tmp_path / "ring.png"


@pytest.mark.parametrize("options", [[], ["--math", "fixed"], ["--color", "#00ff00"]], ids=str)
def test_the_face_has_the_exact_colors_and_holes(render, ring, options):
    image = render(*FACING, *options, "--shadow", "0", ring, size="200x200")
    assert [tuple(image[100, x]) for x in (60, 100, 140)] == [LEFT, BACKGROUND, RIGHT]
    assert tuple(image[42, 42]) == BACKGROUND


@harness.needs("jpeg")
@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_photograph_follows_its_exif_orientation(render, tmp_path, orientation):
    """As a model, a background and a logo."""
    exif = Image.Exif()
    exif.endian = "<>"[orientation % 2]
    exif.update({0x10f: "camera", 0x112: orientation})
    pixels = numpy.random.default_rng(1).integers(0, 256, (2, 3, 3), "u1").repeat(16, axis=0).repeat(16, axis=1)
    Image.fromarray(pixels).save(tmp_path / "photo.jpg", exif=exif)
    with Image.open(tmp_path / "photo.jpg") as photo:
        ImageOps.exif_transpose(photo).save(tmp_path / "upright.png")
    actual, expected = (render(*FACING, "--shadow", "0", "--background", path, "--logo", path, path, size="200x200")
                        for path in (tmp_path / "photo.jpg", tmp_path / "upright.png"))
    assert (abs(actual.astype(int) - expected).max(axis=2) > 16).mean() < 0.001


def test_the_wall_has_thickness_and_the_outline_color(render, ring):
    image = render(*FACING, "--angles", "0,90,0", "--shading", "unlit", ring, size="200x200")
    wall = (abs(image[100] - 0.6 * numpy.array(LEFT)) <= 2).all(axis=1).sum()
    assert 3 <= wall <= 6


def test_a_transparent_margin_does_not_change_the_fit(render, ring, tmp_path):
    draw_ring(margin=150).save(tmp_path / "wide.png")
    difference = abs(render(ring).astype(int) - render(tmp_path / "wide.png")).max(axis=2)
    assert (difference > 40).mean() < 0.002


@pytest.mark.parametrize("kind", [pytest.param(kind, marks=harness.needs(kind)) for kind in ("jpeg", "webp")])
def test_an_opaque_image_is_a_slab_whatever_its_name(render, tmp_path, kind):
    Image.new("RGB", (64, 32), RIGHT).save(tmp_path / "logo.png", kind, quality=100)
    image = render(*FACING, "--shadow", "0", tmp_path / "logo.png", size="200x200").astype(int)
    rows, columns = numpy.nonzero(abs(image - RIGHT).max(axis=2) <= 3)
    assert numpy.ptp(columns) / numpy.ptp(rows) == pytest.approx(2, abs=0.1)


def test_unusable_images_name_the_cause(ring, tmp_path):
    Image.new("RGBA", (8, 8)).save(tmp_path / "clear.png")
    assert_rejected(tmp_path / "clear.png", "transparent")
    (tmp_path / "logo.svg").write_text('<?xml version="1.0"?>\n<svg xmlns="http://www.w3.org/2000/svg"/>')
    assert_rejected(tmp_path / "logo.svg", "rsvg-convert")
    ring.write_bytes(ring.read_bytes()[:200])
    assert_rejected(ring, "truncated")
