"""FBX and COLLADA, and the helper process that reads them."""

import os
import re
import resource
import shutil
import subprocess

import pytest

import harness
from gltf_files import AT_ONE_SECOND, ROTATED, write_letters
from model_files import AWKWARD, FACES, POSITIONS, REFERENCES, assert_rejected, format_rows

pytestmark = harness.needs("assimp")
FBX = (REFERENCES / "plain.fbx").read_text()
DAE = (REFERENCES / "plain.dae").read_text()
FBX_TICKS_PER_SECOND = 46186158000


def join_numbers(values, separator=" "):
    return separator.join(map(str, values))


def format_fbx_array(name, values):
    return f"{name}: *{len(values)} {{\na: {join_numbers(values, ',')}\n}}\n"


def extend_fbx(objects="", connections=(), model_properties=""):
    text = FBX.replace("Properties70:  {\n\t\t}", f"Properties70:  {{\n{model_properties}\n}}")
    return text.replace("}\nConnections:  {", objects + "}\nConnections:  {\n"
                        + "".join(f"C: {connection}\n" for connection in connections))


def animate_fbx(target_id, name, component, values, objects="", connections=(), **arguments):
    """Adds a clip in which one component of a property goes through two values in 2 s."""
    end = 2 * FBX_TICKS_PER_SECOND
    objects += f'''
        AnimationStack: 300, "AnimStack::walk", "" {{\nProperties70:  {{\nP: "LocalStop", "KTime", "Time", "",{end}
        }}\n}}\nAnimationLayer: 301, "AnimLayer::", "" {{\n}}\nAnimationCurveNode: 302, "AnimCurveNode::", "" {{\n}}
        AnimationCurve: 303, "AnimCurve::", "" {{
        {format_fbx_array("KeyTime", [0, end])}{format_fbx_array("KeyValueFloat", values)}}}\n'''
    return extend_fbx(objects, [*connections, '"OO",301,300', '"OO",302,301', f'"OP",302,{target_id}, "{name}"',
                                f'"OP",303,302, "d|{component}"'], **arguments)


@pytest.mark.parametrize("name", ["dae-z-up.dae", "fbx-z-up.fbx"])
def test_declared_up_axis_is_only_the_default(workspace, name):
    workspace.assert_same(AWKWARD / name, REFERENCES / "plain.obj", "--color", "#cccccc")
    assert (workspace.render("--up", "z", AWKWARD / name) == workspace.render(AWKWARD / name)).all()
    assert (workspace.render("--up", "y", AWKWARD / name) != workspace.render(AWKWARD / name)).any()


@pytest.mark.parametrize("axes, signs", [((1, 0, 2), (-1, 1, 1)), ((0, 1, 2), (-1, -1, 1)), ((2, 1, 0), (-1, 1, 1)),
                                         ((0, 2, 1), (-1, 1, 1)), ((0, 2, 1), (1, -1, 1))])
def test_fbx_axes(workspace, axes, signs):
    text = FBX
    for name, axis, sign in zip(("Coord", "Up", "Front"), axes, signs):
        text = re.sub(f'("{name}Axis".*),.*\n(.*),.*', rf"\1,{axis}\n\2,{sign}", text)
    workspace.assert_same(workspace.write("a.fbx", text), write_letters(workspace, POSITIONS[:, axes] * signs))


def test_fbx_clip(workspace):
    model = workspace.write("a.fbx", animate_fbx(200, "Lcl Translation", "X", [0, -4]))
    workspace.assert_same(model, write_letters(workspace, POSITIONS - (2, 0, 0)), *AT_ONE_SECOND)


def test_fbx_clip_applies_a_pre_rotation_once(workspace):
    properties = ('P: "PreRotation", "Vector3D", "Vector", "",0,0,45\n'
                  'P: "Lcl Translation", "Lcl Translation", "", "A",1,0,0')
    model = workspace.write("a.fbx", animate_fbx(200, "Lcl Rotation", "Z", [0, 90], model_properties=properties))
    workspace.assert_same(model, write_letters(workspace, ROTATED + (1, 0, 0)), *AT_ONE_SECOND)


def test_fbx_blend_shape_clip(workspace):
    displacements = (POSITIONS * (2, 0, 0)).ravel().tolist()
    objects = f'''
        Geometry: 400, "Geometry::wide", "Shape" {{\n{format_fbx_array("Indexes", range(28))}
        {format_fbx_array("Vertices", displacements)}{format_fbx_array("Normals", [0] * 84)}}}
        Deformer: 401, "Deformer::", "BlendShape" {{\n}}
        Deformer: 402, "SubDeformer::wide", "BlendShapeChannel" {{\nDeformPercent: 0\n}}\n'''
    text = animate_fbx(402, "DeformPercent", "DeformPercent", [0, 100], objects,
                       ['"OO",401,100', '"OO",402,401', '"OO",400,402'])
    workspace.assert_same(workspace.write("a.fbx", text), write_letters(workspace, POSITIONS * (2, 1, 1)),
                          *AT_ONE_SECOND)


def format_dae_source(name, values, kind="float", stride=1):
    tag = "Name_array" if kind == "name" else "float_array"
    return (f'<source id="{name}"><{tag} id="{name}-array" count="{len(values)}">{join_numbers(values)}</{tag}>'
            f'<technique_common><accessor source="#{name}-array" count="{len(values) // stride}" stride="{stride}">'
            f'<param name="X" type="{kind}"/></accessor></technique_common></source>')


def make_translation(x):
    return [1, 0, 0, x, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1]


def test_collada_skin_and_clip(workspace):
    """The upper half of the letter follows a moving joint."""
    is_upper = POSITIONS[:, 1] > 1.5
    libraries = f'''<library_controllers><controller id="c"><skin source="#g">
        <bind_shape_matrix>{join_numbers(make_translation(0))}</bind_shape_matrix>
        {format_dae_source("joints", ["hip", "neck"], "name")}{format_dae_source("weights", [1])}
        {format_dae_source("binds", make_translation(0) + make_translation(-1), "float4x4", 16)}
        <joints><input semantic="JOINT" source="#joints"/><input semantic="INV_BIND_MATRIX" source="#binds"/></joints>
        <vertex_weights count="28"><input semantic="JOINT" source="#joints" offset="0"/>
        <input semantic="WEIGHT" source="#weights" offset="1"/><vcount>{join_numbers([1] * 28)}</vcount>
        <v>{join_numbers(f"{int(upper)} 0" for upper in is_upper)}</v></vertex_weights></skin></controller>
        </library_controllers><library_animations><animation id="a">{format_dae_source("times", [0, 2])}
        {format_dae_source("poses", make_translation(1) + make_translation(-3), "float4x4", 16)}
        <sampler id="sampler"><input semantic="INPUT" source="#times"/><input semantic="OUTPUT" source="#poses"/>
        </sampler><channel source="#sampler" target="neck/transform"/></animation></library_animations>'''
    nodes = f'''<node id="hip" sid="hip" type="JOINT"><node id="neck" sid="neck" type="JOINT">
        <matrix sid="transform">{join_numbers(make_translation(1))}</matrix></node></node>
        <node id="n"><instance_controller url="#c"><skeleton>#hip</skeleton></instance_controller></node>'''
    text = re.sub('<node id="n">.*</node>', nodes, DAE).replace("</library_geometries>",
                                                                "</library_geometries>" + libraries)
    expected = write_letters(workspace, POSITIONS - is_upper[:, None] * (2, 0, 0))
    workspace.assert_same(workspace.write("a.dae", text), expected, *AT_ONE_SECOND, "--shading", "unlit")

    without_bind_shape = workspace.write("b.dae", re.sub("<bind_shape_matrix>.*", "", text))
    workspace.assert_same(without_bind_shape, REFERENCES / "plain.dae", "--animation", "none")


def test_emission_over_black(workspace):
    material = '''Material: 500, "Material::glow", "" {\nShadingModel: "phong"\nProperties70:  {
        P: "DiffuseColor", "Color", "", "A",0,0,0\nP: "EmissiveColor", "Color", "", "A",0,0.6,1\n}\n}\n'''
    layer = ('LayerElementMaterial: 0 {\nMappingInformationType: "AllSame"\nReferenceInformationType: "IndexToDirect"\n'
             f'{format_fbx_array("Materials", [0])}}}\n'
             'Layer: 0 {\nLayerElement:  {\nType: "LayerElementMaterial"\nTypedIndex: 0\n}\n}\nGeometryVersion')
    model = workspace.write("a.fbx", extend_fbx(material, ['"OO",500,200']).replace("GeometryVersion", layer))
    assert workspace.render("--shading", "smooth", model).max(axis=(0, 1)).tolist() == [0, 153, 255]


@pytest.mark.parametrize("name, text", [("plain.dae", DAE), ("plain.fbx", FBX)], ids=["dae", "fbx"])
def test_utf8_byte_order_mark(workspace, name, text):
    workspace.assert_same(workspace.write(name, "\ufeff" + text), REFERENCES / name)


def test_utf16_is_named_as_the_cause(workspace):
    assert_rejected(workspace.write("plain.fbx", FBX.encode("utf-16")), "UTF-16")


def test_other_files_are_not_models(workspace):
    assert_rejected(workspace.write("notes.txt", "Buy milk.\n"), "not a model")


@pytest.fixture
def replace_helper(workspace, monkeypatch):
    """replace_helper(script) makes the command run a shell script as its helper."""
    monkeypatch.setattr(harness, "PROGRAM", shutil.copy(harness.PROGRAM, workspace.path))
    return lambda script: workspace.write("barecube-assimp", "#!/bin/sh\n" + script).chmod(0o755)


@pytest.mark.parametrize("script, words", [
    ("ulimit -c 0; kill -SEGV $$", ["crashed", "signal 11"]),
    ("ulimit -c 0; kill -XCPU $$", ["limit of 10 seconds"]),
    (r"printf '\3\0\0\0\0\0\0\0'", ["memory", "limit"]),
    ("echo no such library >&2", ["no such library"]),
    ("echo not a reply", ["malformed"])])
def test_helper_failures(replace_helper, script, words):
    replace_helper(script)
    assert_rejected(REFERENCES / "plain.dae", *words)


def test_helper_does_not_outlive_a_canceled_load(workspace, replace_helper):
    pid_file = workspace.path / "pid"
    replace_helper(f"echo $$ >'{pid_file}'; exec sleep 1000")
    with subprocess.Popen(harness.command("--output", "memory", REFERENCES / "plain.dae")) as process:
        helper_pid = int(harness.wait_until(lambda: pid_file.exists() and pid_file.read_text()))
        process.terminate()
        assert process.wait(harness.TIMEOUT_SECONDS) == 0
    assert not os.path.exists(f"/proc/{helper_pid}")


def test_helper_sets_its_resource_limits(workspace):
    """Its reply exceeds a pipe's capacity, so it blocks while the limits are read."""
    model = workspace.write("a.off", "OFF\n28 48000 0\n" + format_rows(POSITIONS) + format_rows(FACES, "3 ") * 1000)
    helper = os.path.join(os.path.dirname(harness.PROGRAM), "barecube-assimp")
    with subprocess.Popen([helper, "2", model, "off", "17", "1234"], stdout=subprocess.PIPE) as process:
        process.stdout.read(1)
        assert resource.prlimit(process.pid, resource.RLIMIT_CPU)[0] == 17
        assert harness.is_sanitized() or resource.prlimit(process.pid, resource.RLIMIT_DATA)[0] == 1222 << 20
        process.kill()
