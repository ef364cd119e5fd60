"""Image formats, their limits, and textures under a memory budget."""

import re
import struct
import zlib
from pathlib import Path

import numpy
import pytest

import harness
from model_files import FACING, SQUARE, Gltf, assert_rejected, encode_image, format_rows, read_warnings


def write_squares(workspace, *images):
    """Writes a model of coincident squares, one for each image."""
    for i, image in enumerate(images):
        workspace.write(f"image-{i}", image)
    workspace.write("a.mtl", "".join(f"newmtl {i}\nmap_Kd -clamp on image-{i}\n" for i in range(len(images))))
    return workspace.write("a.obj", "mtllib a.mtl\n" + format_rows(SQUARE, "v ")
                           + format_rows((SQUARE[:, :2] + 1) / 2, "vt ")
                           + "".join(f"usemtl {i}\nf 1/1 2/2 3/3 4/4\n" for i in range(len(images))))


def make_case(kind, mode, **options):
    feature = {"TGA": "stb", "BMP": "stb"}.get(kind, kind.lower())
    return pytest.param(kind, mode, options, marks=harness.needs(feature))


QUADRANTS = numpy.uint8([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (255, 255, 255)]])


def render_quadrants(workspace, model, *options):
    return workspace.render(*FACING, "--distance", 3.2, *options, model, size="64x64")[22::20, 22::20][:2,
                                                                                                       :2].astype(int)


@pytest.mark.parametrize("kind, mode, options", [
    *(make_case("PNG", mode) for mode in ("RGB", "RGBA", "P", "L", "LA")),
    *(make_case("JPEG", mode) for mode in ("RGB", "L", "CMYK")), make_case("JPEG", "RGB", progressive=True),
    make_case("WEBP", "RGB"), make_case("WEBP", "RGBA", lossless=True),
    make_case("TIFF", "RGB"), make_case("TIFF", "P"), make_case("TIFF", "L", compression="packbits"),
    make_case("TIFF", "RGBA", compression="tiff_lzw", strip_size=4096),
    make_case("TGA", "RGB"), make_case("TGA", "RGBA", rle=True, orientation=1),
    make_case("BMP", "RGB"), make_case("BMP", "P"),
])
def test_image_formats(workspace, kind, mode, options):
    data = encode_image(QUADRANTS.repeat(35, axis=0).repeat(51, axis=1), kind, mode, **options)
    expected = QUADRANTS @ numpy.tile([[0.299], [0.587], [0.114]], 3) if mode[0] == "L" else QUADRANTS
    assert abs(render_quadrants(workspace, write_squares(workspace, data)) - expected).max() < 8

    truncated = write_squares(workspace, data[:len(data) * 2 // 3])
    assert "image-0" in read_warnings(truncated) and workspace.render_center(truncated) == [204] * 3


@harness.needs("tiff")
def test_bottom_up_tiff_in_strips(workspace):
    pixels = QUADRANTS.repeat(35, axis=0).repeat(51, axis=1)[::-1]
    data = encode_image(pixels, "TIFF", compression="tiff_lzw", strip_size=4096, tiffinfo={274: 4})
    assert abs(render_quadrants(workspace, write_squares(workspace, data)) - QUADRANTS).max() < 8


def encode_png(width, height, data, bit_depth=1, color_type=0, interlace=0):
    chunks = [b"IHDR" + struct.pack(">IIBBBBB", width, height, bit_depth, color_type, 0, 0, interlace), b"IDAT" + data]
    return b"\x89PNG\r\n\x1a\n" + b"".join(struct.pack(">I", len(chunk) - 4) + chunk
                                           + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks)


def encode_interlaced_png(pixels):
    passes = [(0, 8, 0, 8), (0, 8, 4, 8), (4, 8, 0, 4), (0, 4, 2, 4), (2, 4, 0, 2), (0, 2, 1, 2), (1, 2, 0, 1)]
    rows = (b"\0" + row.tobytes() for y, y_step, x, x_step in passes for row in pixels[y::y_step, x::x_step])
    return encode_png(pixels.shape[1], len(pixels), zlib.compress(b"".join(rows), 1), 8, 2, 1)


@harness.needs("png")
def test_texture_limits(workspace):
    assert workspace.render_center(write_squares(workspace, encode_image(numpy.full((1, 16384), 99)))) == [99] * 3
    assert_rejected(write_squares(workspace, encode_png(16385, 1, b"")), "16385x1", "limit of 16384")
    assert_rejected(write_squares(workspace, *[encode_png(16384, 16384, bytes(40_000))] * 5), "together", "limit")
    assert "cannot hold 16384x16384" in read_warnings(write_squares(workspace, encode_png(16384, 16384, b"")))


@harness.needs("png")
def test_recoloring_reads_no_image(workspace):
    model = write_squares(workspace, b"not an image, and long enough for a header")
    assert "image-0" in read_warnings(model)
    assert harness.run("--output", "memory", "--size", "16x16", "--color", "red", model).stderr == ""


@harness.needs("png")
def test_textures_are_loaded_when_recoloring_ends(workspace, start):
    model = write_squares(workspace, encode_image([[(0, 0, 200)]]))
    running = start(*FACING, "--spin", "0,0,0", "--color", "red", model)
    running.request("set", "color", "none")
    assert running.quit()[120, 160].tolist() == [0, 0, 200]


@harness.needs("png")
@pytest.mark.parametrize("width, height, max_size, level", [(128, 128, 128, 0), (128, 70, 127, 1), (72, 256, 64, 2)])
def test_max_texture_size_gives_the_image_of_a_halved_texture(workspace, width, height, max_size, level):
    """Each block of 2**level texels is a checkerboard, whose mean in linear light is known."""
    generator = numpy.random.default_rng(1)
    is_lit = generator.random((height >> level, width >> level, 3)) < 0.5
    small = numpy.uint8(is_lit * (188 if level else 255))
    large = numpy.uint8(is_lit * 255).repeat(1 << level, axis=0).repeat(1 << level, axis=1)
    if level:
        large[numpy.indices((height, width)).sum(axis=0) % 2 == 1] = 0
    actual, expected = (
        workspace.render(*FACING, "--max-texture-size", max_size,
                         write_squares(workspace, encode_image(pixels, "PNG")), size="400x400").astype(int)
        for pixels in (large, small))
    assert expected.std() > 20 and abs(actual - expected).max() <= 1


def get_peak_mib(running):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{running.process.pid}/status").read_text())[1]) / 1024


def make_large_pixels():
    """Its sides are odd, and with mip levels it takes 48 MiB."""
    return QUADRANTS.repeat(1536, axis=0).repeat(1536, axis=1)[1:, 3:]


@pytest.mark.skipif(harness.is_sanitized(), reason="a sanitizer multiplies the resident size")
class TestMemoryBudget:
    @pytest.mark.parametrize("kind, mode, options", [
        make_case("PNG", "RGB", compress_level=1), make_case("PNG", "interlaced"), make_case("JPEG", "RGB"),
        make_case("WEBP", "RGB", method=0), make_case("TIFF", "RGB", compression="tiff_lzw")])
    def test_large_image_is_reduced_while_decoding(self, workspace, start, kind, mode, options):
        pixels = make_large_pixels()
        data = encode_interlaced_png(pixels) if mode == "interlaced" else encode_image(pixels, kind, **options)
        model = write_squares(workspace, data)
        running = start("--max-memory", "32M", model)
        assert get_peak_mib(running) < 32 and "reduced" in running.read_log()
        assert abs(render_quadrants(workspace, model, "--max-memory", "32M") - QUADRANTS).max() < 8

    @harness.needs("jpeg")
    @pytest.mark.parametrize("option", ["--background", "--logo"])
    def test_large_background_or_logo_is_reduced(self, workspace, start, option):
        image = workspace.write("a.jpg", encode_image(make_large_pixels(), "JPEG"))
        running = start("--max-memory", "32M", "--position", "100,0,0", option, image)
        assert get_peak_mib(running) < 32
        pixels = running.quit().astype(int)
        assert all((abs(pixels - color).max(axis=2) < 8).sum() > 100 for color in QUADRANTS.reshape(4, 3))

    @harness.needs("pbr")
    def test_large_panorama_is_streamed(self, workspace, start):
        row = b"\2\2\x10\0" + bytes([128 + 64, 128]) * 64 * 4
        panorama = workspace.write("a.hdr", b"#?RADIANCE\n\n-Y 1024 +X 4096\n" + row * 1024)
        assert get_peak_mib(start("--environment", panorama)) < 32

    @harness.needs("jpeg")
    def test_nothing_is_reduced_with_memory_to_spare(self, workspace, start):
        running = start("--max-memory", "0.25GiB", write_squares(workspace, encode_image(make_large_pixels(), "JPEG")))
        assert get_peak_mib(running) > 48 and running.read_log() == ""

    @harness.needs("jpeg")
    def test_image_that_cannot_be_streamed_is_skipped(self, workspace, start):
        data = encode_image(make_large_pixels(), "JPEG", progressive=True)
        running = start("--max-memory", "32M", write_squares(workspace, data))
        assert get_peak_mib(running) < 32
        assert re.search(r"image-0: .* \d+ MiB .* 32 MiB; drawing without it", running.read_log())

    @harness.needs("gltf")
    def test_many_meshes_are_built_in_batches(self, workspace, start):
        """As one geometry, these 640,000 triangles would take over 60 MiB."""
        y, x = numpy.mgrid[:41, :41].reshape(2, -1)
        corners = (41 * y + x)[(x < 40) & (y < 40)]
        faces = (corners[:, None] + (0, 1, 41, 1, 42, 41)).astype("u2")
        gltf = Gltf(nodes=[{"mesh": i, "translation": [i % 20 * 50, i // 20 * 50, 0]} for i in range(200)])
        gltf.mesh(numpy.stack([x, y, x * y % 3], 1).astype("f4"), faces)
        gltf["meshes"] *= 200
        running = start("--max-memory", "52M", workspace.write("a.glb", gltf.encode()))
        assert get_peak_mib(running) < 52 and running.status()["triangles"] == 640_000

    def test_geometry_that_cannot_fit_is_rejected(self, workspace):
        triangles = numpy.random.default_rng(1).random((400_000, 25), "f4").astype("f2")
        model = workspace.write("a.stl", bytes(80) + struct.pack("<I", len(triangles)) + triangles.tobytes())
        message = harness.run("--output", "memory", "--max-memory", "32M", model, status=1).stderr
        assert int(re.search(r"a\.stl: .* (\d+) MiB .* limit is 32 MiB", message)[1]) > 32


@pytest.mark.parametrize("size", ["96", "0M", "-1G", "96X", "1e30G"])
def test_invalid_memory_size(size):
    assert "such as 96M" in harness.run("--output", "memory", f"--max-memory={size}", status=2).stderr


@harness.needs("png")
def test_mipmaps_from_idle_decoding_threads_equal_the_builders(workspace):
    """The small images are finished long before the noise, so their threads generate their mip levels."""
    generator = numpy.random.default_rng(1)
    sizes = [(131, 77), (64, 64), (1, 40), (1024, 1024)]
    model = write_squares(workspace, *(encode_image(generator.integers(0, 256, (*size, 3), numpy.uint8), "PNG", "RGB",
                                                    compress_level=1) for size in sizes))
    # Side by side, each repeated and minified.
    corners = numpy.concatenate([SQUARE + (2 * (i % 2), 2 * (i // 2), 0) for i in range(4)])
    faces = "".join(f"usemtl {i}\nf {' '.join(f'{4 * i + k}/{k}' for k in range(1, 5))}\n" for i in range(4))
    vertices = format_rows(corners, "v ") + format_rows(SQUARE[:, :2] * 2, "vt ")
    workspace.write("a.obj", "mtllib a.mtl\n" + vertices + faces)
    workspace.write("a.mtl", "".join(f"newmtl {i}\nmap_Kd image-{i}\n" for i in range(4)))
    expected = workspace.render(*FACING, "--threads", 1, model, size="96x96")
    assert len(numpy.unique(expected.reshape(-1, 3), axis=0)) > 500
    assert numpy.array_equal(workspace.render(*FACING, "--threads", 4, model, size="96x96"), expected)
