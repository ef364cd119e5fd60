"""Each feature of glTF renders like a plain file whose numbers are computed here."""

import json
import math
import resource
import shutil
import subprocess

import numpy
import pytest

import harness
from gltf_files import (QUARTER_TURN_ABOUT_Z, ROTATED, SQUARE_UVS, assert_same_glb, assert_shows, get_first_primitive,
                        make_letter, make_square, make_textured_material)
from model_files import (AWKWARD, COLORS, FACES, FACING, POSITIONS, REFERENCES, SQUARES, UVS, Gltf, assert_rejected,
                         make_data_uri, encode_image, read_warnings)

pytestmark = harness.needs("gltf")


def test_node_tree(workspace):
    columns = [0, 1, 0, 0, -1, 0, 0, 0, 0, 0, 1, 0, 1, 0, 0, 1]
    nodes = [{"mesh": 0, "scale": [2, 1, 1], "rotation": QUARTER_TURN_ABOUT_Z, "translation": [0, 0, 3]},
             {"children": [0], "matrix": columns}, {"mesh": 0}, {"mesh": 0, "translation": [50, 0, 0]}]
    gltf = make_letter(nodes=nodes, scene=1, scenes=[{"nodes": [3]}, {"nodes": [1, 2]}])
    assert_shows(workspace, gltf, POSITIONS * (-2, -1, 1) + (1, 0, 3), POSITIONS)


def test_deep_node_tree(workspace):
    assert_shows(workspace, make_letter(nodes=[{"children": [i + 1]} for i in range(50_000)] + [{"mesh": 0}]),
                 POSITIONS)


def test_instances(workspace):
    gltf = make_letter(extensionsRequired=["EXT_mesh_gpu_instancing", "KHR_lights_punctual"])
    attributes = {"TRANSLATION": gltf.accessor(numpy.array([(0, 0, 0), (0, 0, 3)], "f4")),
                  "ROTATION": gltf.accessor(numpy.array([(0, 0, 0, 1), QUARTER_TURN_ABOUT_Z], "f4"))}
    gltf.add("nodes", mesh=0, extensions={"EXT_mesh_gpu_instancing": {"attributes": attributes}})
    assert_shows(workspace, gltf, POSITIONS, ROTATED + (0, 0, 3))


@pytest.mark.parametrize("normalized", [False, True])
@pytest.mark.parametrize("position, index", [("i1", "u1"), ("u1", "u2"), ("i2", "u4"), ("u2", "u1"), ("f4", "u2")])
def test_component_types_and_strides(workspace, position, index, normalized):
    values = (POSITIONS * 8 - 9 * (position[0] == "i")).astype(position)
    padded = numpy.pad(values, ((0, 0), (4, 1)), constant_values=77)
    gltf = Gltf()
    view = gltf.view(padded.tobytes(), byteStride=padded.strides[0])
    gltf.mesh(gltf.accessor(values, bufferView=view, byteOffset=4 * values.itemsize, normalized=normalized),
              FACES.astype(index))
    assert_shows(workspace, gltf, POSITIONS)


def make_sparse(gltf, indices, values):
    return {"count": len(indices), "values": {"bufferView": gltf.view(values.tobytes())},
            "indices": {"bufferView": gltf.view(numpy.array(indices, "u2").tobytes()), "componentType": 5123}}


@pytest.mark.parametrize("base", [{}, {"bufferView": None}], ids=["dense base", "zero base"])
def test_sparse_accessor(workspace, base):
    indices = range(28) if base else [1, 8, 27]
    overwritten = POSITIONS.copy()
    overwritten[indices] = 5
    gltf = Gltf()
    gltf.mesh(gltf.accessor(overwritten, sparse=make_sparse(gltf, indices, POSITIONS[indices]), **base))
    assert_shows(workspace, gltf, POSITIONS)


def test_primitives_that_share_their_vertices(workspace):
    gltf = Gltf()
    shared = gltf.accessor(POSITIONS)
    for faces in numpy.split(FACES, 24):
        gltf.mesh(shared, faces)
    assert_shows(workspace, gltf, POSITIONS)


@pytest.mark.parametrize("indexed", [False, True])
@pytest.mark.parametrize("mode, order, plain_mode, plain_order", [
    (5, [0, 1, 3, 2, 8], 4, [0, 1, 3, 1, 2, 3, 3, 2, 8]), (6, [0, 1, 2, 5, 9], 4, [0, 1, 2, 0, 2, 5, 0, 5, 9]),
    (3, [0, 3, 8, 19], 1, [0, 3, 3, 8, 8, 19]), (2, [0, 3, 8], 1, [0, 3, 3, 8, 8, 0]),
    (4, [0, 1, 9, 4], 4, [0, 1, 9]), (0, [0, 3, 8, 19], 0, [19, 8, 3, 0])])
def test_primitive_modes(workspace, mode, order, plain_mode, plain_order, indexed):
    gltf, plain = Gltf(materials=[{}]), Gltf(materials=[{}])  # one-sided, so that the winding shows
    gltf.mesh(*((POSITIONS, numpy.array(order, "u1")) if indexed else (POSITIONS[order], None)), mode=mode, material=0)
    plain.mesh(POSITIONS[plain_order], None, mode=plain_mode, material=0)
    actual, expected = (workspace.render("--shading", "unlit", workspace.write("a.glb", each.encode()))
                        for each in (gltf, plain))
    assert expected.any() and (actual == expected).all()


@pytest.mark.parametrize("on_node", [False, True])
def test_default_morph_weights(workspace, on_node):
    gltf = Gltf()
    gltf.mesh(targets=[{"POSITION": gltf.accessor(POSITIONS * numpy.float32(scale))} for scale in ((2, 0, 0), 9)])
    gltf["meshes"][0]["weights"] = [1, 1] if on_node else [0.5, 0]
    gltf.add("nodes", mesh=0, **({"weights": [0.5, 0]} if on_node else {}))
    assert_shows(workspace, gltf, POSITIONS * (2, 1, 1))


def test_skin_in_its_default_pose(workspace):
    weight = POSITIONS[:, 1:2] / 2.75
    weights = numpy.hstack([weight, 1 - weight, 0 * weight, 0 * weight])
    inverse_binds = numpy.stack([numpy.eye(4, dtype="f4")] * 2)
    inverse_binds[0, 3, 0] = -1
    gltf = Gltf(nodes=[{"mesh": 0, "skin": 0, "scale": [9, 1, 1]}, {"rotation": QUARTER_TURN_ABOUT_Z, "children": [2]},
                       {"translation": [3, 0, 0]}])
    gltf.mesh(attributes={"JOINTS_0": numpy.tile(numpy.uint8([0, 1, 9, 9]), (28, 1)), "WEIGHTS_0": weights})
    gltf.add("skins", joints=[2, 1], inverseBindMatrices=gltf.accessor(inverse_binds))
    assert_shows(workspace, gltf, ROTATED + weight * (0, 2, 0))


@pytest.mark.parametrize("scale", [(2, 1, 1), (-2, 1, 1), (1, -1, -3), (-1, -1, -1)])
@pytest.mark.parametrize("has_joints", [False, True])
def test_skin_under_a_node_that_moves_or_mirrors_it(workspace, has_joints, scale):
    """A primitive without joints follows its node. The material is one-sided, so that the winding shows."""
    gltf = Gltf(nodes=[{"children": [1, 2], "scale": scale}, {"mesh": 0, "skin": 0}, {}], skins=[{"joints": [2]}],
                materials=[{}])
    joints = {"JOINTS_0": numpy.zeros((28, 4), "u1"), "WEIGHTS_0": numpy.full((28, 4), 0.25, "f4")}
    gltf.mesh(attributes=joints if has_joints else {}, material=0)
    assert_shows(workspace, gltf, POSITIONS * scale, options=("--color", "#cccccc"))


def test_hidden_nodes_hide_their_children(workspace):
    hidden, visible = ({"extensions": {"KHR_node_visibility": {"visible": flag}}} for flag in (False, True))
    nodes = [{"mesh": 0, "children": [1], "translation": [9, 0, 0], **hidden}, {"mesh": 0, **visible},
             {"mesh": 0, **visible}]
    assert_shows(workspace, make_letter(nodes=nodes, extensionsRequired=["KHR_node_visibility"]), POSITIONS)


def make_material(*factor, **members):
    return {"pbrMetallicRoughness": {"baseColorFactor": factor}, **members}


def make_glass(metallic, alpha=1, mode="OPAQUE", **transmission):
    return {"pbrMetallicRoughness": {"baseColorFactor": [1, 1, 1, alpha], "metallicFactor": metallic},
            "alphaMode": mode, "extensions": {"KHR_materials_transmission": transmission}}


@pytest.mark.parametrize("material, options, color", [
    (make_glass(0, transmissionFactor=1), (), [64] * 3),
    (make_glass(0, 0.1, transmissionFactor=0.5), (), [159] * 3),
    (make_glass(0, 0.5, "BLEND", transmissionFactor=1), (), [32] * 3),
    (make_glass(1, transmissionFactor=1), (), [255] * 3),
    (make_glass(0, transmissionFactor=1, transmissionTexture={"index": 0}), (), [255] * 3),
    (make_glass(0), (), [255] * 3),
    (make_material(1, 0, 0), (), [255, 0, 0]),
    (make_material(1, 0.5, 0.002, 0.4), (), [255, 188, 7]),
    (make_material(1, 1, 1, 0.4, alphaMode="BLEND"), (), [102] * 3),
    (make_material(1, 1, 1, 0.4, alphaMode="MASK"), (), [0] * 3),
    (make_material(1, 1, 1, 0.4, alphaMode="MASK", alphaCutoff=0.3), (), [255] * 3),
    ({}, ("--angles", "0,180,0"), [0] * 3),
    ({"doubleSided": True}, ("--angles", "0,180,0"), [255] * 3),
    (make_material(0, 1, 0, 1, extensions={"KHR_materials_unlit": {}}), ("--shading", "smooth"), [0, 255, 0]),
    (make_material(0, 0, 0, 1, emissiveFactor=[0, 0, 1]), ("--shading", "smooth"), [0, 0, 255]),
    ({"extensions": {"KHR_materials_pbrSpecularGlossiness": {"diffuseFactor": [1, 0, 0, 1]}}}, (), [255, 0, 0]),
])
def test_materials(workspace, material, options, color):
    assert workspace.render_center(workspace.write("a.glb", make_square(material).encode()),
                                   *options) == pytest.approx(color, abs=1)


@pytest.mark.parametrize("color", [numpy.float32([1, 0.2, 0]), numpy.uint8([255, 51, 0, 255]),
                                   numpy.uint16([65535, 13107, 0, 65535])])
def test_vertex_colors_are_linear(workspace, color):
    gltf = make_square({}, {"COLOR_0": numpy.tile(color, (4, 1))})
    assert workspace.render_center(workspace.write("a.glb", gltf.encode())) == pytest.approx([255, 124, 0], abs=1)


@harness.needs("png")
@pytest.mark.parametrize("wrap, u, green", [(10497, 1.125, 0), (33071, 1.125, 240), (33648, 1.375, 160)])
def test_wrap_modes(workspace, wrap, u, green):
    image = encode_image([[(9, 80 * i, 9) for i in range(4)]])
    gltf = make_square(make_textured_material(), {"TEXCOORD_0": numpy.float32([(u, 0.5)] * 4)}, image=image, wrapS=wrap)
    assert workspace.render_center(workspace.write("a.glb", gltf.encode())) == pytest.approx([9, green, 9], abs=1)


@harness.needs("png")
def test_texture_transform(workspace):
    transform = {"scale": [2, 3], "rotation": 7, "offset": [0.25, 0.5], "texCoord": 1}
    u, v = (SQUARE_UVS * (2, 3)).T
    transformed = numpy.float32([math.cos(7) * u + math.sin(7) * v + 0.25, math.cos(7) * v - math.sin(7) * u + 0.5]).T
    gltf = make_square(make_textured_material(extensions={"KHR_texture_transform": transform}),
                       {"TEXCOORD_0": 0 * SQUARE_UVS, "TEXCOORD_1": SQUARE_UVS}, image=SQUARES)
    plain = make_square(make_textured_material(), {"TEXCOORD_0": transformed}, image=SQUARES)
    assert_same_glb(workspace, gltf, plain)


def make_textured_letter():
    gltf = Gltf(materials=[make_textured_material()], textures=[{"source": 0}],
                images=[{"uri": make_data_uri(SQUARES)}])
    gltf.mesh(attributes={"TEXCOORD_0": numpy.float32(UVS * (1, -1) + (0, 1))}, material=0)
    return gltf


@harness.needs("png")
@pytest.mark.parametrize("uri", [None, "100%25.bin", "100%.bin", "as%20written.bin", "C:\\x\\100%25.BIN"])
def test_uris_in_text_from_a_windows_editor(workspace, uri):
    gltf = make_textured_letter()
    workspace.write("100%.bin", gltf.data)
    workspace.write("as%20written.bin", gltf.data)
    model = workspace.write("a.gltf", "\ufeff" + gltf.text(uri).replace("\n", "\r\n"))
    workspace.assert_same(model, REFERENCES / "textured.obj")


@harness.needs("png")
def test_images_that_are_not_shown_are_not_read(workspace):
    gltf = make_textured_letter()
    gltf["materials"][0]["normalTexture"] = {"index": gltf.add("textures", source=gltf.add("images", uri="gone.png"))}
    options = ("--output", "memory", "--size", "16x16", "--shading", "smooth")
    assert harness.run(*options, workspace.write("a.glb", gltf.encode())).stderr == ""
    gltf["textures"][0]["source"] = 1
    assert "gone.png" in harness.run(*options, workspace.write("a.glb", gltf.encode())).stderr


@harness.needs("png")
def test_nearest_magnification(workspace):
    gltf = make_square(make_textured_material(), {"TEXCOORD_0": SQUARE_UVS},
                       image=encode_image([[(40, 0, 0), (240, 0, 0)]]), magFilter=9728)
    assert set(workspace.render(*FACING, workspace.write("a.glb", gltf.encode()))[..., 0].flat) == {0, 40, 240}


@harness.needs("png")
def test_ktx2_uses_the_fallback_image_or_names_the_cure(workspace):
    gltf = make_textured_letter()
    gltf["extensionsRequired"] = ["KHR_texture_basisu"]
    gltf["textures"][0]["extensions"] = {"KHR_texture_basisu": {"source": gltf.add("images", uri="a.ktx2")}}
    assert read_warnings(workspace.write("a.glb", gltf.encode())) == ""
    del gltf["textures"][0]["source"]
    assert "ktxdecompress" in read_warnings(workspace.write("a.glb", gltf.encode()))


@pytest.mark.parametrize("required", [[], ["KHR_materials_dispersion"]])
def test_unsupported_material_extension_is_one_warning(workspace, required):
    gltf = make_square({"extensions": {"KHR_materials_dispersion": {}, "KHR_xmp_json_ld": {}}})
    gltf["extensionsRequired"] = required
    warnings = read_warnings(workspace.write("a.glb", gltf.encode())).splitlines()
    assert len(warnings) == 1 and "KHR_materials_dispersion" in warnings[0]


def test_variants(workspace):
    gltf = make_square(make_material(1, 0, 0, 1))
    gltf["extensions"] = {"KHR_materials_variants": {"variants": [{"name": "plain"}, {"name": "navy"}]}}
    mapping = {"material": gltf.add("materials", **make_material(0, 0, 1, 1)), "variants": [1]}
    get_first_primitive(gltf)["extensions"] = {"KHR_materials_variants": {"mappings": [mapping]}}
    path = workspace.write("a.glb", gltf.encode())
    assert workspace.render_center(path) == workspace.render_center(path, "--variant", "plain") == [255, 0, 0]
    assert workspace.render_center(path, "--variant", "navy") == [0, 0, 255]
    message = harness.run("--output", "memory", "--variant", "teal", path, status=1).stderr
    assert all(word in message for word in ("teal", "plain", "navy"))


@pytest.mark.parametrize("count_change", [-3, 8])
def test_attributes_need_only_cover_the_indices(workspace, count_change):
    """POSITION has three unused vertices, and NORMAL a fourth component."""
    normals = numpy.float32(POSITIONS - (0.9, 1.3, 0.4))
    gltf, plain = Gltf(), Gltf()
    gltf.mesh(numpy.resize(POSITIONS, (31, 3)), attributes={"COLOR_0": numpy.resize(COLORS, (31 + count_change, 3)),
                                                            "NORMAL": numpy.pad(normals, ((0, 3), (0, 1)))})
    plain.mesh(attributes={"COLOR_0": COLORS, "NORMAL": normals})
    assert_same_glb(workspace, gltf, plain)


@harness.needs("meshopt")
@pytest.mark.skipif(not shutil.which("gltfpack"), reason="needs gltfpack")
@pytest.mark.parametrize("options", ["-c", "-cc", "-cc -vn 12", "-cc -mi"])
def test_meshopt(workspace, options):
    normals = numpy.float32(POSITIONS - (0.9, 1.3, 0.4))
    gltf = Gltf(nodes=[{"mesh": 0}, {"mesh": 0, "rotation": [0.6, 0, 0, 0.8], "translation": [3, 0, 0]}],
                scenes=[{"nodes": [0, 1]}])
    gltf.mesh(attributes={"NORMAL": normals / numpy.linalg.norm(normals, axis=1, keepdims=True)})
    plain, packed = workspace.write("a.glb", gltf.encode()), workspace.path / "b.glb"
    subprocess.run(["gltfpack", "-vp", "16", *options.split(), "-i", plain, "-o", packed], check=True)
    assert b"EXT_meshopt_compression" in packed.read_bytes()
    workspace.assert_same(packed, plain)


@pytest.mark.parametrize("corrupt, words", [
    (lambda gltf: gltf.update(extensionsRequired=["ACME_mesh_compression"]), ["ACME_mesh_compression"]),
    (lambda gltf: gltf.update(nodes=[{"mesh": 0, "scale": [1, None, 1]}]), ["nodes[0].scale", "3 numbers"]),
    (lambda gltf: gltf.update(nodes=[{"mesh": 0, "matrix": [1] * 12}]), ["nodes[0].matrix", "16 numbers"]),
    (lambda gltf: gltf.update(nodes=[{"mesh": 0, "children": 1}]), ["nodes[0].children", "an array"]),
    (lambda gltf: gltf.update(nodes=[{"mesh": 0}, 7]), ["nodes must be an array of objects"]),
    (lambda gltf: gltf["accessors"][1].update(normalized="yes"), ["accessors[1].normalized", "true or false"]),
    (lambda gltf: gltf["accessors"][0].update(count="28"), ["accessors[0].count", "a number"]),
    (lambda gltf: gltf["asset"].update(version="3.0"), ["version 3.0"]),
    (lambda gltf: gltf["asset"].update(version="2.1", minVersion="2.1"), ["reader of glTF 2.1"]),
    (lambda gltf: gltf.update(nodes=[{"children": [1]}, {"children": [0], "mesh": 0}]), ["cycle"]),
    (lambda gltf: gltf.update(nodes=[{"children": [1, 1]}, {"mesh": 0}]), ["node 0", "already has a parent"]),
    (lambda gltf: gltf.update(nodes=[{"mesh": 7}]), ["node 0", "mesh index 7 is out of range"]),
    (lambda gltf: get_first_primitive(gltf).update(material=-1), ["mesh 0", "material index -1"]),
    (lambda gltf: get_first_primitive(gltf).update(mode=7), ["mesh 0", "mode"]),
    (lambda gltf: get_first_primitive(gltf).update(indices=0), ["accessor 0", "VEC3"]),
    (lambda gltf: get_first_primitive(gltf)["attributes"].update(NORMAL=gltf.accessor(POSITIONS[:5])), ["5 elements"]),
    (lambda gltf: gltf["accessors"][0].update(count=27), ["accessor 1", "vertex index 27 is out of range"]),
    (lambda gltf: gltf["accessors"][0].update(count=29), ["accessor 0", "past the end"]),
    (lambda gltf: gltf["accessors"][0].update(byteOffset=-4), ["accessor 0", "past the end"]),
    (lambda gltf: gltf["accessors"][0].update(sparse=make_sparse(gltf, [28], POSITIONS[:1])), ["sparse index 28"]),
    (lambda gltf: gltf["accessors"][1].update(componentType=5126), ["accessor 1", "unsigned"]),
    (lambda gltf: gltf["bufferViews"][0].update(byteLength=9999), ["buffer view 0", "past the end"]),
    (lambda gltf: gltf["bufferViews"][0].update(byteStride=8), ["stride of 8"]),
])
def test_invalid_documents(workspace, corrupt, words):
    gltf = make_letter()
    corrupt(gltf)
    assert_rejected(workspace.write("a.glb", gltf.encode()), *words)


def test_only_the_first_buffer_is_the_binary_chunk(workspace):
    gltf = make_letter(buffers=[{"byteLength": 4}] * 2)
    gltf["bufferViews"][0]["buffer"] = 1
    assert_rejected(workspace.write("a.glb", gltf.encode()), "buffer 1", "no URI")


def test_invalid_text(workspace):
    text = make_letter().text("a.bin")
    workspace.write("a.bin", make_letter().data[:-1])
    assert_rejected(workspace.write("a.gltf", text), "a.bin", "truncated")
    assert_rejected(workspace.write("a.gltf", text.replace('"2.0"', "two")), "line 3", "not valid JSON")
    assert_rejected(workspace.write("a.gltf", text.replace("a.bin", "é").encode("latin-1")), "UTF-8")
    assert_rejected(workspace.write("a.gltf", make_letter().text("data:;base64,*")), "base64")
    assert_rejected(workspace.write("a.gltf", '{"error": "not found"}'), "not a model")
    assert_rejected(workspace.write("a.gltf", '{"asset":' + "[" * 100_000), "nested past the limit")
    assert_rejected(workspace.write("a.gltf", (AWKWARD / "gltf-missing-bin.gltf").read_text()[:300]), "truncated")


SMALL_BUDGET = () if harness.is_sanitized() else ("--max-memory", "48M")


def run_in_small_budget(path, status):
    return harness.run("--output", "memory", "--size", "16x16", *SMALL_BUDGET, path, status=status).stderr


@pytest.mark.parametrize("count, cause", [(600_000, "limit of 25000000"), (1_000_001, "limit of 1000000 instances")])
def test_instances_past_the_limit(workspace, count, cause):
    gltf = Gltf()
    attributes = {"TRANSLATION": gltf.accessor(numpy.zeros((count, 3), "i1"))}
    gltf.add("nodes", mesh=gltf.mesh(), extensions={"EXT_mesh_gpu_instancing": {"attributes": attributes}})
    assert cause in run_in_small_budget(workspace.write("a.glb", gltf.encode()), 1)


@pytest.mark.parametrize("count, cause", [(2 ** 31, "exceeds the limit"), (70_000_000, "no data")])
def test_accessor_count_is_checked_before_allocation(workspace, count, cause):
    gltf = Gltf()
    gltf.mesh(gltf.accessor(POSITIONS, bufferView=None), None)
    gltf["accessors"][0]["count"] = count
    assert cause in run_in_small_budget(workspace.write("a.glb", gltf.encode()), 1)


@pytest.mark.parametrize("extras", [None, 1.5, "\\", '"},', [[], {"extras": "]"}], {"a": [1, {}], "b": "{"}])
def test_extras_of_any_shape_are_skipped(workspace, extras):
    nodes = [{"extras": extras, "name": "extras", "mesh": 0}, {"mesh": 0, "extra": 1, "extras": extras}]
    path = workspace.write("a.gltf", make_letter(nodes=nodes).text())
    assert harness.stats("--size", "16x16", path)["triangles"] == 2 * len(FACES)


@pytest.mark.skipif(harness.is_sanitized(), reason="a sanitizer multiplies memory use")
class TestJsonMemory:
    def test_extras_are_free_and_other_members_are_charged(self, workspace):
        text = make_letter(extras="x").text().replace('"x"', json.dumps([{}] * 500_000))
        assert run_in_small_budget(workspace.write("a.gltf", text), 0) == ""
        assert "limit is 48 MiB" in run_in_small_budget(workspace.write("a.gltf", text.replace("extras", "other")), 1)

    @pytest.mark.parametrize("limit_mib", [20, 60, 90])
    def test_failed_allocation_in_a_long_string(self, workspace, limit_mib):
        path = workspace.write("a.gltf", '{"asset": {}, "other": "' + "x" * (34 << 20) + '"}')
        limit = (limit_mib << 20,) * 2
        assert_rejected(path, "out of memory", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, limit))
