"""The command's PBR options: the default shading, environments, exposure and the ground shadow."""

import os

import numpy
import pytest

import harness

pytestmark = pytest.mark.skipif(harness.DEFAULT_SHADING != "pbr", reason="built without pbr")

HEADER = b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n"
FIXED_VIEW = ("--distance", "3.2")


def encode_hdr(pixels, run_length=True):
    """pixels are rows of RGB from 0 to under 2."""
    height, width, _ = pixels.shape
    rgbe = numpy.dstack([pixels * 128, numpy.full((height, width), 129)]).astype(numpy.uint8)
    rows = [bytes([2, 2, 0, width]) + b"".join(bytes([width]) + channel.tobytes() for channel in row.T)
            if run_length else row.tobytes() for row in rgbe]
    return HEADER + f"-Y {height} +X {width}\n".encode() + b"".join(rows)


def make_panorama():
    """Red around +X, green at the top and blue behind the camera."""
    pixels = numpy.zeros((16, 32, 3))
    pixels[4:12, 20:28, 0] = pixels[:4, :, 1] = pixels[4:12, :4, 2] = pixels[4:12, 28:, 2] = 1
    return pixels


def test_auto_follows_the_arithmetic(render):
    assert (render() == render("--shading", "pbr")).all()
    assert (render("--math", "fixed") == render("--math", "fixed", "--shading", "smooth")).all()
    assert "floating point" in harness.run("--shading", "pbr", "--math", "fixed", status=2).stderr


@pytest.mark.parametrize("run_length", [True, False])
def test_a_panorama_is_fixed_to_the_camera(render, tmp_path, run_length):
    path = tmp_path / "light.hdr"
    path.write_bytes(encode_hdr(make_panorama(), run_length))
    for angles, channel in ("0,0,0", 2), ("0,70,0", 0), ("-70,0,0", 1):
        image = render("triangle", "--color", "#ffffff", "--environment", path, "--angles", angles, *FIXED_VIEW,
                       size="64x64")
        assert image[32, 32].argmax() == channel


GOOD = encode_hdr(make_panorama())


@pytest.mark.parametrize("header", [
    b"#?RGBE\n\n", HEADER.replace(b"\n", b"\r\n"),
    b"#?RADIANCE\n# " + b"c" * 253 + b"\nEXPOSURE=1\nFORMAT=32-bit_rle_rgbe\n\n",
], ids=["no-format", "crlf", "long-comment"])
def test_headers_of_other_writers_give_the_same_light(render, tmp_path, header):
    (tmp_path / "plain.hdr").write_bytes(GOOD)
    (tmp_path / "other.hdr").write_bytes(GOOD.replace(HEADER, header))
    plain, other = (render("--environment", tmp_path / name, size="32x32") for name in ("plain.hdr", "other.hdr"))
    assert (plain == other).all()


@pytest.mark.parametrize("content, cause", [
    (b"", "not a Radiance"), (b"\x89PNG\r\n\x1a\n" + bytes(64), "not a Radiance"),
    (GOOD.replace(b"-Y 16", b"+Y 16"), "resolution line"), (GOOD.replace(b"rgbe", b"xyze"), "FORMAT"),
    (GOOD.replace(b"+X 32", b"+X 99999"), "limit of 16384x8192"),
    (GOOD.replace(b"-Y 16 +X 32", b"-Y 8000 +X 16000"), "truncated"),
    (GOOD[:-1], "truncated"), (GOOD[:500], "truncated"), (GOOD[:-33], "truncated"),
    (encode_hdr(make_panorama(), False)[:-2], "truncated"),
    (GOOD.replace(b"\2\2\0\x20\x20", b"\2\2\0\x20\x70"), "invalid pixel data"),
    (None, "not a regular file"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_bad_panorama_gives_one_line(tmp_path, content, cause):
    path = tmp_path / "bad.hdr"
    if content is None:
        os.mkfifo(path)
    else:
        path.write_bytes(content)
    message = harness.run("--output", "memory", "--environment", path, status=2).stderr
    assert message.count("\n") == 1 and "bad.hdr" in message and cause in message


def test_exposure_scales_the_model_and_not_the_background(render):
    dim, normal = (render("--exposure", factor, "--background", "#808080", "--shadow", "0", "--color", "#b0b0b0",
                          *FIXED_VIEW) for factor in ("0.5", "1"))
    assert (dim[0, 0] == 128).all() and (normal[0, 0] == 128).all()
    linear = [((image[130, 180] / 255 + 0.055) / 1.055) ** 2.4 + 0.04 for image in (dim, normal)]
    assert linear[1] / linear[0] == pytest.approx(2, abs=0.05)


@pytest.mark.parametrize("options, has_shadow", [
    ([], True), (["--shading", "smooth"], False), (["--shading", "smooth", "--shadow", "1"], True),
    (["--math", "fixed", "--shadow", "0.5"], True), (["--spin", "10,30,0"], False), (["--angles", "20,30,40"], False),
    (["--angles", "-20,30,0"], False), (["--shading", "wire", "--shadow", "1"], False),
], ids=str)
def test_the_shadow_darkens_the_ground_under_an_upright_model(render, options, has_shadow):
    common = (*options, "--background", "#ffffff", *FIXED_VIEW)
    darkening = render(*common, "--shadow", "0").astype(int) - render(*common)
    assert darkening.min() >= -1 and darkening[:100].max() <= 1
    assert (darkening.max() > 30) == has_shadow


def test_status_names_the_shading_in_use(start):
    assert start("--output", "memory", "--size", "32x32").status()["shading"] == "pbr"
