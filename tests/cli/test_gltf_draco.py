"""A glTF whose primitives Draco's own encoder has compressed renders like the uncompressed one."""

import shutil
import subprocess

import numpy
import pytest

import harness
from gltf_files import assert_same_glb
from model_files import COLORS, FACES, POSITIONS, Gltf, assert_rejected, format_rows

pytestmark = [harness.needs("gltf"), harness.needs("draco"),
              pytest.mark.skipif(not shutil.which("draco_encoder"), reason="needs draco")]
DRACO = "KHR_draco_mesh_compression"
CHANNELS = ["uchar red", "uchar green", "uchar blue"]


def add_compressed_mesh(workspace, gltf, positions=POSITIONS, faces=FACES, colors=None, **primitive):
    """Adds a mesh. Its positions keep their type, and its colors are normalized bytes."""
    ply_type = "float" if positions.dtype == "f4" else "int"
    names = [f"{ply_type} {axis}" for axis in "xyz"] + ([] if colors is None else CHANNELS)
    rows = positions if colors is None else numpy.hstack([positions.astype(object), colors])
    ply = workspace.write("mesh.ply", f"ply\nformat ascii 1.0\nelement vertex {len(rows)}\n"
                          + "".join(f"property {name}\n" for name in names)
                          + f"element face {len(faces)}\nproperty list uchar int vertex_indices\nend_header\n"
                          + format_rows(rows) + format_rows(faces, "3 "))
    subprocess.run(["draco_encoder", "-qp", "20", "-i", ply, "-o", workspace.path / "mesh.drc"], check=True,
                   capture_output=True)
    attributes = {"POSITION": gltf.accessor(positions, bufferView=None)}
    if colors is not None:
        attributes["COLOR_0"] = gltf.accessor(colors, bufferView=None, normalized=True)
    extension = {"bufferView": gltf.view((workspace.path / "mesh.drc").read_bytes()),
                 "attributes": {name: index for index, name in enumerate(attributes)}}
    return gltf.add("meshes", primitives=[{"attributes": attributes, "extensions": {DRACO: extension}, **primitive,
                                           "indices": gltf.accessor(faces.ravel(), bufferView=None)}])


@pytest.mark.parametrize("required", [[], [DRACO, "KHR_mesh_quantization", "EXT_mesh_gpu_instancing"]])
def test_draco_beside_other_extensions(workspace, required):
    integers = (POSITIONS * 8).astype("i2")
    compressed, plain = Gltf(extensionsRequired=required), Gltf()
    add_compressed_mesh(workspace, compressed, integers, colors=COLORS)
    plain.mesh(integers, attributes={"COLOR_0": COLORS})
    for gltf in compressed, plain:
        attributes = {"TRANSLATION": gltf.accessor(numpy.float32([(0, 0, 0), (0, 0, 20)]))}
        gltf.add("nodes", mesh=0, extensions={"EXT_mesh_gpu_instancing": {"attributes": attributes}})
    assert_same_glb(workspace, compressed, plain)


def test_primitives_that_share_accessors_keep_their_own_data(workspace):
    compressed, plain = Gltf(), Gltf()
    for positions in POSITIONS, POSITIONS[:, [1, 2, 0]] + numpy.float32(2):
        add_compressed_mesh(workspace, compressed, positions)
        plain.mesh(positions)
    first, second = (mesh["primitives"][0] for mesh in compressed["meshes"])
    second.update(attributes=first["attributes"], indices=first["indices"])
    workspace.write("my data.bin", compressed.data)
    workspace.assert_same(workspace.write("a.gltf", compressed.text("my%20data.bin")),
                          workspace.write("b.glb", plain.encode()))


def make_grid(side):
    x, y = numpy.mgrid[:side, :side].reshape(2, -1)
    corner = (x * side + y)[(x < side - 1) & (y < side - 1)]
    faces = numpy.stack([corner, corner + side, corner + 1, corner + 1, corner + side, corner + side + 1], 1)
    positions = numpy.stack([x, y, 20 * numpy.sin(x / 30) * numpy.cos(y / 40)], 1)
    return positions.astype("f4"), faces.reshape(-1, 3).astype("u4"), numpy.stack([x, y, x + y], 1).astype("u1")


@pytest.mark.slow
@pytest.mark.parametrize("side", [255, 257])
def test_on_both_sides_of_16_bit_indices(workspace, side):
    positions, faces, colors = make_grid(side)
    compressed, plain = Gltf(), Gltf()
    add_compressed_mesh(workspace, compressed, positions, faces, colors)
    plain.mesh(positions, faces, {"COLOR_0": colors})
    assert_same_glb(workspace, compressed, plain)


@pytest.mark.parametrize("corrupt, words", [
    (lambda gltf: gltf["bufferViews"][0].update(byteLength=30), ["mesh 0", "Draco"]),
    (lambda gltf: gltf["bufferViews"][0].update(byteLength=9999), ["mesh 0", "past the end"]),
    (lambda gltf: gltf["accessors"][0].update(type="VEC2"), ["mesh 0", "accessor 0", "type is invalid"]),
    (lambda gltf: gltf["meshes"][0]["primitives"][0]["extensions"][DRACO]["attributes"].update(POSITION=9),
     ["mesh 0", "no attribute with id 9"]),
])
def test_invalid_data(workspace, corrupt, words):
    gltf = Gltf()
    add_compressed_mesh(workspace, gltf)
    corrupt(gltf)
    assert_rejected(workspace.write("a.glb", gltf.encode()), *words)


@pytest.mark.parametrize("count", [27, 29, 2 ** 31])
def test_decoded_counts_override_the_accessors(workspace, count):
    compressed, plain = Gltf(), Gltf()
    add_compressed_mesh(workspace, compressed)
    plain.mesh()
    for accessor in compressed["accessors"]:
        accessor["count"] = count
    assert_same_glb(workspace, compressed, plain)


@harness.needs("png")
@harness.needs("webp")
def test_texture_coordinates(workspace):
    directory = harness.ROOT / "tests/data/draco"
    workspace.assert_same(directory / "packed.glb", directory / "plain.glb")
