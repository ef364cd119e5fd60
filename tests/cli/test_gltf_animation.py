"""At a known time, an animated glTF renders like a static model whose pose is computed here."""

import numpy
import pytest

import harness
from gltf_files import (AT_ONE_SECOND, ROTATED, SQUARE_UVS, assert_same_glb, assert_shows, make_letter, make_square,
                        make_textured_material)
from model_files import POSITIONS, SQUARES, Gltf, assert_rejected, read_warnings

pytestmark = harness.needs("gltf")


def animate(gltf, target, values, times=(0, 2), dtype="f4", **sampler):
    """Adds an animation of one channel. target is a path of node 0, or a JSON pointer."""
    if target.startswith("/"):
        target = {"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": target}}}
    else:
        target = {"node": 0, "path": target}
    output = gltf.accessor(numpy.array(values, dtype), normalized=dtype != "f4")
    gltf.add("animations", channels=[{"sampler": 0, "target": target}],
             samplers=[{"input": gltf.accessor(numpy.float32(times)), "output": output, **sampler}])
    return gltf


def make_node(**members):
    return make_letter(nodes=[{"mesh": 0, **members}])


@pytest.mark.parametrize("target, values, arguments, expected", [
    ("translation", [(0, 0, 0), (-4, 0, 0)], {}, POSITIONS - (2, 0, 0)),
    ("translation", [(0, -1, 0), (-4, 0, 0)], {"interpolation": "STEP"}, POSITIONS - (0, 1, 0)),
    ("translation", [(0, 0, 0), (0, 0, 0), (-8, 0, 0)] + [(0, 0, 0)] * 3, {"interpolation": "CUBICSPLINE"},
     POSITIONS - (2, 0, 0)),
    ("rotation", [(0, 0, 0, 32767), (0, 0, 32767, 0)], {"dtype": "i2"}, ROTATED),
    ("/nodes/0/scale", [(1, 1, 1), (3, 1, 1)], {}, POSITIONS * (2, 1, 1)),
])
def test_node_transforms(workspace, target, values, arguments, expected):
    assert_shows(workspace, animate(make_node(), target, values, **arguments), expected, options=AT_ONE_SECOND)


@pytest.mark.parametrize("target, values", [("weights", [0, 0, 0, 1]), ("/nodes/0/weights/1", [0, 1])])
def test_morph_weights(workspace, target, values):
    gltf = Gltf(nodes=[{"mesh": 0}])
    gltf.mesh(targets=[{"POSITION": gltf.accessor(POSITIONS * numpy.float32(scale))} for scale in (9, (2, 0, 0))])
    assert_shows(workspace, animate(gltf, target, values), POSITIONS * (2, 1, 1), options=AT_ONE_SECOND)


def test_skin_with_two_sets_of_influences(workspace):
    weight = POSITIONS[:, 1:2] / 2.75
    gltf = Gltf(nodes=[{}, {}, {"mesh": 0, "skin": 0}], skins=[{"joints": [1, 0]}])
    gltf.mesh(attributes={"JOINTS_0": numpy.zeros((28, 4), "u1"), "WEIGHTS_0": numpy.tile((1 - weight) / 4, 4),
                          "JOINTS_1": numpy.ones((28, 4), "u2"), "WEIGHTS_1": numpy.tile(weight / 4, 4)})
    animate(gltf, "translation", [(0, 0, 0), (-4, 0, 0)])
    assert_shows(workspace, gltf, POSITIONS - weight * (2, 0, 0), options=(*AT_ONE_SECOND, "--shading", "unlit"))


def test_visibility(workspace):
    hidden = {"extensions": {"KHR_node_visibility": {"visible": False}}}
    gltf = make_letter(nodes=[{"mesh": 0, **hidden}, {"mesh": 0, "translation": [-3, 0, 0]}])
    animate(gltf, "/nodes/0/extensions/KHR_node_visibility/visible", [0, 255, 255], (0, 0.5, 2), "u1",
            interpolation="STEP")
    assert_shows(workspace, gltf, POSITIONS, POSITIONS - (3, 0, 0), options=AT_ONE_SECOND)


def test_material_factor(workspace):
    gltf = animate(make_square({}), "/materials/0/pbrMetallicRoughness/baseColorFactor", [(1, 1, 0, 1), (1, 0, 0, 1)])
    assert workspace.render_center(workspace.write("a.glb", gltf.encode()),
                                   *AT_ONE_SECOND) == pytest.approx([255, 188, 0], abs=1)


@harness.needs("png")
@pytest.mark.parametrize("key, values, expected", [("offset", [(0, 0), (0.5, 0.25)], [0.25, 0.125]),
                                                   ("rotation", [0, 1], 0.5), ("scale", [(1, 1), (2, 1)], [1.5, 1])])
def test_texture_transform(workspace, key, values, expected):
    def make_transformed(**members):
        transform = {"offset": [0.125, 0], "rotation": 0.25, "scale": [0.5, 0.75]} | members
        return make_square(make_textured_material(extensions={"KHR_texture_transform": transform}),
                           {"TEXCOORD_0": SQUARE_UVS}, image=SQUARES)

    pointer = f"/materials/0/pbrMetallicRoughness/baseColorTexture/extensions/KHR_texture_transform/{key}"
    assert_same_glb(workspace, animate(make_transformed(), pointer, values), make_transformed(**{key: expected}),
                    *AT_ONE_SECOND, "--shading", "unlit", "--bounds", "0,0,0,1.5")


def test_unsupported_target_is_a_warning(workspace):
    gltf = animate(make_node(), "/extensions/KHR_lights_punctual/lights/0/intensity", [0, 1])
    assert "lights/0/intensity is not supported" in read_warnings(workspace.write("a.glb", gltf.encode()))


STILL = [(0, 0, 0)] * 2


@pytest.mark.parametrize("target, values, arguments, words", [
    ("translation", STILL, {"times": (2, 1)}, ["not sorted"]),
    ("translation", STILL, {"times": (0, numpy.nan)}, ["key time 1"]),
    ("translation", [(0, 0, 0), (numpy.inf, 0, 0)], {}, ["not finite"]),
    ("translation", STILL * 2, {}, ["4 elements", "2 keyframes"]),
    ("translation", STILL, {"interpolation": "BEZIER"}, ["BEZIER"]),
    ("rotation", STILL, {}, ["VEC3"]),
    ("/nodes/1/scale", STILL, {}, ["/nodes/1/scale", "out of range"]),
])
def test_invalid_channels(workspace, target, values, arguments, words):
    path = workspace.write("a.glb", animate(make_node(), target, values, **arguments).encode())
    assert_rejected(path, "animation 0: channel 0", *words)
    harness.run("--output", "memory", "--size", "16x16", "--animation", "none", path)


@pytest.mark.parametrize("joints, joint_index, words", [([7], 0, ["skin 0", "node index 7"]), ([0], 1, ["joint"])])
def test_invalid_joints(workspace, joints, joint_index, words):
    gltf = Gltf(nodes=[{"mesh": 0, "skin": 0}], skins=[{"joints": joints}])
    gltf.mesh(attributes={"JOINTS_0": numpy.full((28, 4), joint_index, "u1"), "WEIGHTS_0": numpy.ones((28, 4), "f4")})
    assert_rejected(workspace.write("a.glb", gltf.encode()), *words)
