"""Binary and ASCII STL."""

import struct

import pytest

from model_files import (FACES, FACING, POSITIONS, REFERENCES, SQUARE, SQUARE_FACES, assert_rejected, read_warnings,
                         make_stl)


@pytest.mark.parametrize("change, words", [
    (lambda text: text.replace("vertex 0.0 0.0 0.75\n", "", 1), ["line 8", "2 of its 3 vertices"]),
    (lambda text: text.replace("endloop", "oops", 1), ["line 7", '"oops"']),
    (lambda text: text[:text.rindex("vertex") + 9], ["truncated"]),
    (lambda text: text + "solid second\n", ["truncated"]),
])
def test_stl_errors(workspace, change, words):
    assert_rejected(workspace.write("a.stl", change(make_stl(POSITIONS[FACES]))), *words)


GRAY = [204] * 3


@pytest.mark.parametrize("header, words, colors", [
    (b"VisCAM", (0xfc00, 0x83ff), [[255, 0, 0], [0, 255, 255]]),
    (b"COLOR=\1\2\3\xff", (0x001f, 0x8000), [[255, 0, 0], [1, 2, 3]]),
    (b"COLOR=\1\2\3\xff MATERIAL=", (0x801f, 0xffe0), [[255, 0, 0], [0, 255, 255]]),
    (b"STLB ATF COLOR=\1\2\3\xff", (0x5294, 0x5294), [GRAY, GRAY]),
    (b"one word throughout", (0xcdcd, 0xcdcd), [GRAY, GRAY]),
    (b"junk", (0x9234, 0x0567), [GRAY, GRAY]),
], ids=lambda value: repr(value[:8]) if isinstance(value, bytes) else "")
def test_stl_colors(workspace, header, words, colors):
    facets = b"".join(bytes(12) + SQUARE[face].tobytes() + struct.pack("<H", word)
                      for face, word in zip(SQUARE_FACES[[0, 0, 1]], (words[0], *words)))
    image = workspace.render(*FACING, workspace.write("a.stl", struct.pack("<80sI", header, 3) + facets), size="64x64")
    assert [image[38, 38].tolist(), image[26, 26].tolist()] == colors


@pytest.mark.parametrize("count", [0, 1, 47])
def test_stl_with_a_stale_triangle_count(workspace, count):
    data = (REFERENCES / "plain.stl").read_bytes()
    model = workspace.write("a.stl", data[:80] + struct.pack("<I", count) + data[84:])
    workspace.assert_same(model, REFERENCES / "plain.stl")
    assert ("all 48" in read_warnings(model)) == (count > 0)


@pytest.mark.parametrize("padding", [2, 3, 500])
def test_ascii_stl_padded_with_nuls(workspace, padding):
    text = make_stl(POSITIONS[FACES])
    workspace.assert_same(workspace.write("a.stl", text + "\0" * padding), REFERENCES / "plain.stl")
    assert_rejected(workspace.write("a.stl", text[:text.rindex("facet n")] + "\0" * padding), "truncated")


@pytest.mark.parametrize("old, new", [("endsolid x", "endsolidScene"), ("solid x", "solidScene"),
                                      ("facet normal", "facetnormal"), ("outer loop", "outerloop")])
def test_stl_keywords_without_a_space(workspace, old, new):
    workspace.assert_same(workspace.write("a.stl", make_stl(POSITIONS[FACES]).replace(old, new)),
                          REFERENCES / "plain.stl")
