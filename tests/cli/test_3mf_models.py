"""Each feature of 3MF renders like an equivalent OBJ."""

import json
import struct
import zlib

import numpy
import pytest

import harness
from model_files import (COLORS, FACES, FACING, POSITIONS, REFERENCES, SQUARE, SQUARE_FACES, SQUARES, UVS, make_zip,
                         assert_rejected, encode_image, make_mesh_xml, read_warnings, make_model_xml, make_obj,
                         make_3mf)

pytestmark = harness.needs("3mf")
LETTER = f'<object id="1">{make_mesh_xml()}</object>'
PLAIN = REFERENCES / "plain.obj"


def make_assembly(number, *components):
    inner = "".join(f"<component {attributes}/>" for attributes in components)
    return f'<object id="{number}"><components>{inner}</components></object>'


def test_components_within_components(workspace):
    resources = (LETTER + make_assembly(2, 'objectid="1" transform="-2 0 0 0 1 0 0 0 1 0 0 3"', 'objectid="1"')
                 + make_assembly(3, 'objectid="2" transform="0 1 0 -1 0 0 0 0 1 1e6 0 0"'))
    both = numpy.vstack([POSITIONS * (-2, 1, 1) + (0, 0, 3), POSITIONS])[:, [1, 0, 2]] * (-1, 1, 1)
    reference = workspace.write("b.obj", make_obj(both, numpy.vstack([FACES[:, ::-1], FACES + 28])))
    workspace.assert_same(workspace.write("a.3mf", make_3mf(resources, '<item objectid="3"/>')), reference, "--up", "z")


def test_ignored_elements(workspace):
    """Triangle sets, and the type of an object that has components."""
    resources = LETTER + make_assembly(2, 'objectid="1"').replace('id="2"', 'id="2" type="other"')
    required = 'xmlns:t="http://schemas.microsoft.com/3dmanufacturing/trianglesets/2021/07" requiredextensions="t"'
    model = make_3mf(resources + make_assembly(3, 'objectid="2"'), '<item objectid="3"/>', required)
    workspace.assert_same(workspace.write("a.3mf", model), PLAIN, "--up", "y")


def test_z_is_up(workspace):
    standing = workspace.write("b.obj", make_obj(POSITIONS[:, [0, 2, 1]] * (1, 1, -1)))
    workspace.assert_same(workspace.write("a.3mf", make_3mf(LETTER)), standing)


def test_documents_have_ids_of_their_own_and_modifiers_are_hidden(workspace):
    path = 'p:path="/3D/Objects/My%20Part.model"'
    part = make_model_xml(LETTER + f'<object id="2" type="other">{make_mesh_xml(POSITIONS * 9)}</object>',
                          '<item objectid="2"/>')
    model = make_zip({
        "_rels/.rels": '<Relationships><Relationship Type="x/thumbnail" Target="/gone.png"/>'
                       '<Relationship Type="x/3dmodel" Target="/main.model"/></Relationships>',
        "main.model": make_model_xml(make_assembly(1, f'{path} objectid="1"', f'{path} objectid="2"')).encode("utf-16"),
        "3d\\objects\\my part.model": part})
    workspace.assert_same(workspace.write("a.3mf", model), PLAIN, "--up", "y")


@pytest.mark.parametrize("key, value", [
    ("volume_type", "ParameterModifier"), ("volume_type", "NegativeVolume"), ("volume_type", "SupportBlocker"),
    ("volume_type", "SupportEnforcer"), ("modifier", "1")])
def test_unprinted_volumes_of_prusaslicer(workspace, key, value):
    mesh = make_mesh_xml(numpy.vstack([POSITIONS * 9, POSITIONS]), numpy.vstack([FACES, FACES + 28, FACES]))
    hidden, shown = f'key="{key}" value="{value}"', 'key="volume_type" value="ModelPart"'
    volumes = "".join(f'<volume firstid="{48 * i}" lastid="{48 * i + 47}"><metadata {setting}/></volume>'
                      for i, setting in enumerate([hidden, shown, hidden]))
    settings = {"Metadata/Slic3r_PE_model.config": f'<config><object id="1">{volumes}</object></config>'}
    model = workspace.write("a.3mf", make_3mf(f'<object id="1">{mesh}</object>', more=settings))
    workspace.assert_same(model, PLAIN, "--up", "y")
    assert ("not cut out" in read_warnings(model)) == (value == "NegativeVolume")


@pytest.mark.parametrize("mesh_type", ["model", "other"])
@pytest.mark.parametrize("subtype", ["negative_part", "modifier_part", "support_blocker", "support_enforcer"])
def test_unprinted_parts_of_bambu_studio(workspace, subtype, mesh_type):
    """The two parts share one mesh, so its type cannot tell them apart."""
    resources = (LETTER.replace('id="1"', f'id="1" type="{mesh_type}"')
                 + make_assembly(2, 'objectid="1" transform="9 0 0 0 9 0 0 0 1 0 0 0"', 'objectid="1"'))
    parts = f'<part id="1" subtype="{subtype}"/><part id="1" subtype="normal_part"/>'
    settings = {"Metadata/model_settings.config": f'<config><object id="2">{parts}</object></config>'}
    model = workspace.write("a.3mf", make_3mf(resources, '<item objectid="2"/>', more=settings))
    workspace.assert_same(model, PLAIN, "--up", "y")


@pytest.mark.parametrize("content, warns", [
    ('<object id="1"><metadata value="nuts & bolts"/></object>', True), ('<object id="1"><volume/></object>', True),
    ('<object id="7"><part id="1" subtype="modifier_part"/></object>', False),
    ('<object id="1"><part id="1" subtype="modifier_part"/></object>', False),
    ('<object id="1"><volume firstid="48" lastid="4000000000"><metadata key="modifier" value="1"/></volume></object>',
     False)])
def test_errors_in_slicer_settings_drop_no_geometry(workspace, content, warns):
    settings = {"Metadata/model_settings.config": f"<config>{content}</config>"}
    model = workspace.write("a.3mf", make_3mf(LETTER, more=settings))
    workspace.assert_same(model, PLAIN, "--up", "y")
    assert ("model_settings.config" in read_warnings(model)) == warns


PALETTE = [(255, 0, 0), (0, 255, 0), (0, 0, 255), *[(9, 9, 9)] * 14, (255, 255, 0)]
RED, GREEN, BLUE, YELLOW, GRAY = *PALETTE[:3], PALETTE[17], (204, 204, 204)
FILAMENT_COLORS = ["#{:02X}{:02X}{:02X}".format(*color) for color in PALETTE]
BAMBU = {"Metadata/project_settings.config": json.dumps(
    {"default_filament_colour": ["#111111"], "extruder_colour": ["#018001"], "filament_colour": FILAMENT_COLORS,
     "later": ["#222222"]}, indent=4)}
PRUSA = {"Metadata/Slic3r_PE.config": f'; extruder_colour = "";{";".join(FILAMENT_COLORS[1:])}\r\n'
         f'; filament_colour = {FILAMENT_COLORS[0]};#111111\r\n; later = ;;#222222\r\n'}


def make_extruder_xml(number):
    return "" if number is None else f'<metadata key="extruder" value="{number}"/>'


@pytest.mark.parametrize("slicer", ["bambu", "prusa"])
@pytest.mark.parametrize("parent, parts, colors", [
    (None, (None, 2), [RED, GREEN]), (3, (0, 2), [BLUE, GREEN]), (3, (18, None), [YELLOW, BLUE]),
    (2, (19, None), [RED, GREEN]), (2, (None, 2), [GRAY, GRAY]), (1, (None, None), [GRAY, GRAY])])
def test_filaments_show_where_there_are_several(workspace, slicer, parent, parts, colors):
    """The halves of a square are two parts that share a mesh, or two volumes of one."""
    if slicer == "bambu":
        resources = (f'<object id="2">{make_mesh_xml(SQUARE, SQUARE_FACES[:1])}</object>'
                     + make_assembly(1, 'objectid="2"', 'objectid="2" transform="-1 0 0 0 -1 0 0 0 1 0 0 0"'))
        inner = "".join(f'<part id="2" subtype="normal_part">{make_extruder_xml(part)}</part>' for part in parts)
        name, more = "Metadata/model_settings.config", BAMBU
    else:
        resources = f'<object id="1">{make_mesh_xml(SQUARE, SQUARE_FACES)}</object>'
        inner = "".join(f'<volume firstid="{i}" lastid="{i}">{make_extruder_xml(part)}</volume>' for i,
                        part in enumerate(parts))
        name, more = "Metadata/Slic3r_PE_model.config", PRUSA
    settings = {name: f'<config><object id="1">{make_extruder_xml(parent)}{inner}</object></config>'}
    image = workspace.render(*FACING, workspace.write("a.3mf", make_3mf(resources, more=more | settings)), size="64x64")
    assert [tuple(image[38, 38]), tuple(image[26, 26])] == colors


@pytest.mark.parametrize("parent, hidden", [(1, None), (2, 3)])
def test_unprinted_volumes_use_no_filament(workspace, parent, hidden):
    """The second object has nothing else."""
    blocker = f'{make_extruder_xml(hidden)}<metadata key="volume_type" value="SupportBlocker"/></volume>'
    part = f'<volume firstid="0" lastid="1">{make_extruder_xml(2)}</volume>'
    objects = (f'<object id="1">{make_extruder_xml(parent)}{part}<volume firstid="2" lastid="3">{blocker}</object>'
               f'<object id="2"><volume firstid="0" lastid="47">{blocker}</object>')
    resources = (f'<object id="1">{make_mesh_xml(SQUARE, numpy.vstack([SQUARE_FACES] * 2))}</object>'
                 f'<object id="2">{make_mesh_xml(POSITIONS[:27] * 9, FACES % 27)}</object>')
    settings = {"Metadata/Slic3r_PE_model.config": f"<config>{objects}</config>"}
    model = make_3mf(resources, '<item objectid="1"/><item objectid="2"/>', more=PRUSA | settings)
    workspace.assert_same(workspace.write("a.3mf", model), workspace.write("b.obj", make_obj(SQUARE, SQUARE_FACES)),
                          "--up", "y")


def paint_triangle(corners, depth, rng):
    """Subdivides a triangle at random. Returns its paint digits, and its leaf triangles with their colors."""
    split_count = int(rng.integers(depth == 0, 4)) if depth < 3 else 0
    if split_count == 0:
        digits, color = [("0", RED), ("4", RED), ("8", GREEN), ("C0", BLUE), ("CF0", YELLOW)][rng.integers(5)]
        return digits, [numpy.hstack([corners, [color] * 3])]
    side = int(rng.integers(3)) if split_count < 3 else 0
    a, b, c = numpy.roll(corners, -side, axis=0)
    ab, bc, ca = (a + b) / 2, (b + c) / 2, (c + a) / 2
    children = {1: [(a, b, bc), (bc, c, a)], 2: [(a, ab, ca), (ab, b, ca), (b, c, ca)],
                3: [(a, ab, ca), (ab, b, bc), (bc, c, ca), (ab, bc, ca)]}[split_count]
    results = [paint_triangle(numpy.array(child), depth + 1, rng) for child in reversed(children)]
    return f"{4 * side + split_count:X}" + "".join(digits for digits, _ in results), sum((rows for _, rows in results),
                                                                                         [])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("attribute, more", [("paint_color", BAMBU), ("slic3rpe:mmu_segmentation", PRUSA)])
def test_painted_filaments(workspace, attribute, more, seed):
    rng = numpy.random.default_rng(seed)
    paint = {tuple(face): paint_triangle(POSITIONS[face], 3 * (i % 3 == 0), rng) for i, face in enumerate(FACES)}
    mesh = make_mesh_xml(properties=lambda face: "" if paint[face][0]
                         == "0" else f'{attribute}="{paint[face][0][::-1]}"')
    rows = numpy.vstack([child for _, children in paint.values() for child in children])
    reference = workspace.write("b.obj", make_obj(rows, numpy.arange(len(rows)).reshape(-1, 3)))
    workspace.assert_same(workspace.write("a.3mf", make_3mf(f'<object id="1">{mesh}</object>', more=more)), reference,
                          "--up", "y")


@pytest.mark.parametrize("digits", ["3", "nonsense", "1" * 9999, "F" * 99 + "C"], ids=lambda digits: digits[-8:])
def test_invalid_paint_data_drops_no_geometry(workspace, digits):
    mesh = make_mesh_xml(properties=lambda _: f'paint_color="{digits}"')
    model = workspace.write("a.3mf", make_3mf(f'<object id="1">{mesh}</object>', more=BAMBU))
    workspace.assert_same(model, PLAIN, "--up", "y", "--color", "#cccccc", "--shading", "unlit")


def test_zip64_throughout(workspace):
    """As Windows and lib3mf write even small archives: every size and offset is in a 64-bit field."""
    name, data, zip64_marker = b"3D/3dmodel.model", make_model_xml(LETTER).encode(), 0xffffffff
    fields = struct.pack("<HHHIIIIH", 45, 0, 0, 0, zlib.crc32(data), zip64_marker, zip64_marker, len(name))
    local = b"PK\3\4" + fields + struct.pack("<H", 20) + name + struct.pack("<HHQQ", 1, 16, len(data), len(data)) + data
    central = (b"PK\1\2-\0" + fields + struct.pack("<HHHHII", 28, 0, 0, 0, 0, zip64_marker) + name
               + struct.pack("<HHQQQ", 1, 24, len(data), len(data), 0))
    end = (b"PK\6\6" + struct.pack("<QHHIIQQQQ", 44, 45, 45, 0, 0, 1, 1, len(central), len(local))
           + b"PK\6\7" + struct.pack("<IQI", 0, len(local + central), 1) + b"PK\5\6" + b"\xff" * 16 + bytes(2))
    workspace.assert_same(workspace.write("a.3mf", local + central + end), PLAIN, "--up", "y")


def format_properties(face):
    return 'pid="5" p1="{}" p2="{}" p3="{}"'.format(*face)


def test_vertex_colors(workspace):
    group = "".join('<m:color color="#{:02X}{:02x}{:02X}"/>'.format(*color) for color in COLORS)
    mesh = make_mesh_xml(properties=format_properties)
    resources = f'<m:colorgroup id="5">{group}</m:colorgroup><object id="1">{mesh}</object>'
    workspace.assert_same(workspace.write("a.3mf", make_3mf(resources)), REFERENCES / "vertex-color.obj", "--up", "y")


@harness.needs("png")
def test_texture(workspace):
    group = "".join(f'<m:tex2coord u="{u}" v="{v}"/>' for u, v in UVS)
    resources = (f'<m:texture2d id="4" path="/t.png"/><m:texture2dgroup id="5" texid="4">{group}</m:texture2dgroup>'
                 f'<object id="1">{make_mesh_xml(properties=format_properties)}</object>')
    model = workspace.write("a.3mf", make_3mf(resources, more={"t.png": SQUARES}))
    workspace.assert_same(model, REFERENCES / "textured.obj", "--up", "y")
    assert "t.png" in read_warnings(workspace.write("a.3mf", make_3mf(resources)))


GROUPS = ('<basematerials id="5"><base displaycolor="#FF0000"/><base displaycolor="#0000FF"/>'
          '<base displaycolor="#FFFFFF66"/><base displaycolor="#FFFF0000"/></basematerials>'
          '<m:colorgroup id="6"><m:color color="#00FF0000"/><m:color color="#00FF00"/><m:color color="#00FF0033"/>'
          '<m:color color="#33FF33"/></m:colorgroup><m:compositematerials id="7" matid="5" matindices="1 0">'
          '<m:composite values="0.2 0.8"/><m:composite values="0 0"/></m:compositematerials>'
          '<m:multiproperties id="8" pids="5 6"><m:multi pindices="1"/><m:multi pindices="1 1"/>'
          '<m:multi pindices="1 2"/></m:multiproperties><m:multiproperties id="9" pids="7 6" blendmethods="multiply">'
          '<m:multi pindices="0 3"/></m:multiproperties>')


@pytest.mark.parametrize("on_object, on_triangle, color", [
    ("", "", [204] * 3), ('pid="5" pindex="1"', "", [0, 0, 255]), ('pid="5" pindex="1"', 'p1="0"', [255, 0, 0]),
    ('pid="5" pindex="2"', "", [102] * 3), ('pid="5" pindex="3"', "", [255, 255, 0]),
    ('pid="5" pindex="1"', 'pid="6" p1="0"', [0, 255, 0]), ('pid="6" pindex="1"', 'p1="1" p3="3"', [0, 255, 0]),
    ('pid="6" pindex="1"', 'p2="3" p3="3"', [0, 255, 0]), ('pid="7" pindex="0"', "", [204, 0, 51]),
    ('pid="7" pindex="1"', "", [128, 0, 128]), ('pid="8" pindex="0"', "", [0, 0, 255]),
    ('pid="8" pindex="1"', "", [0, 255, 0]), ('pid="8" pindex="2"', "", [0, 51, 204]),
    ('pid="9" pindex="0"', "", [41, 0, 10]), ('pid="99" pindex="0"', "", [204] * 3)])
def test_properties(workspace, on_object, on_triangle, color):
    mesh = make_mesh_xml(SQUARE, SQUARE_FACES, lambda _: on_triangle)
    resources = GROUPS + f'<object id="1" {on_object}>{mesh}</object>'
    assert workspace.render_center(workspace.write("a.3mf", make_3mf(resources))) == pytest.approx(color, abs=1)


@harness.needs("png")
@pytest.mark.parametrize("layers, indices, color", [
    ('pids="5 20"', "1 0", [102, 0, 153]), ('pids="6 20" blendmethods="multiply"', "3 0", [51, 0, 0]),
    ('pids="20 6"', "0 2", [204, 51, 0]), ('pids="5 20 6" blendmethods="mix multiply"', "1 0 3", [20, 0, 31])])
def test_texture_layers_blend_with_colors(workspace, layers, indices, color):
    resources = (GROUPS + '<m:texture2d id="5" path="/t.png"/><m:texture2dgroup id="20" texid="5">'
                 f'<m:tex2coord u="0" v="0"/></m:texture2dgroup><m:multiproperties id="30" {layers}>'
                 f'<m:multi pindices="{indices}"/></m:multiproperties>'
                 f'<object id="1" pid="30" pindex="0">{make_mesh_xml(SQUARE, SQUARE_FACES)}</object>')
    model = workspace.write("a.3mf", make_3mf(resources, more={"t.png": encode_image([[(255, 0, 0, 102)]])}))
    assert workspace.render_center(model) == pytest.approx(color, abs=2)


@harness.needs("png")
@pytest.mark.parametrize("texture_filter, is_sharp", [("nearest", True), ("linear", False)])
def test_texture_filter(workspace, texture_filter, is_sharp):
    group = "".join(f'<m:tex2coord u="{u}" v="{v}"/>' for u, v in (SQUARE[:, :2] + 1) / 2)
    resources = (f'<m:texture2d id="4" path="/t.png" filter="{texture_filter}"/><m:texture2dgroup id="5" texid="4">'
                 f'{group}</m:texture2dgroup>'
                 f'<object id="1">{make_mesh_xml(SQUARE, SQUARE_FACES, format_properties)}</object>')
    model = workspace.write("a.3mf", make_3mf(resources, more={"t.png": encode_image([[RED, BLUE]])}))
    row = workspace.render(*FACING, model, size="64x64")[32]
    assert (len(numpy.unique(row, axis=0)) == 3) == is_sharp


@pytest.mark.parametrize("setting, is_hidden", [
    ('<metadatagroup><metadata name="cura:infill_mesh">True</metadata></metadatagroup>', True),
    ('<settings><setting key="cutting_mesh"> true </setting></settings>', True),
    ('<metadatagroup><metadata name="cura:infill_mesh">False</metadata></metadatagroup>', False),
    ('<metadatagroup><metadata name="cura:support_mesh">True</metadata></metadatagroup>', False)])
def test_cura_modifiers_are_hidden(workspace, setting, is_hidden):
    resources = f'{LETTER}<object id="2">{make_mesh_xml(SQUARE * 9, SQUARE_FACES)}{setting}</object>'
    model = workspace.write("a.3mf", make_3mf(resources, '<item objectid="1"/><item objectid="2"/>'))
    assert harness.stats(model)["triangles"] == (48 if is_hidden else 50)


def make_range_xml(object_index):
    return (f'<objects><object id="{object_index}"><range min_z="1" max_z="9"><option opt_key="layer_height">0.2'
            '</option><option opt_key="extruder">2</option></range></object></objects>')


@pytest.mark.parametrize("palette, name, content, upper_color", [
    (PRUSA, "Prusa_Slicer_layer_config_ranges", make_range_xml(1), GREEN),
    (BAMBU, "layer_config_ranges", make_range_xml(1), GREEN), (BAMBU, "layer_config_ranges", make_range_xml(2), None),
    (PRUSA, "Prusa_Slicer_custom_gcode_per_print_z",
     '<codes><code print_z="0.5" type="1"/><code print_z="1" type="0" extruder="1" color="#FFFF00"/></codes>', YELLOW),
    (BAMBU, "custom_gcode_per_layer",
     '<codes><plate><plate_info id="1"/><layer top_z="1" type="2" extruder="3"/></plate>'
     '<plate><plate_info id="2"/><layer top_z="0" type="2" extruder="2"/></plate></codes>', BLUE)],
                         ids=["prusa range", "bambu range", "other object", "color change", "tool change"])
def test_filaments_by_height(workspace, palette, name, content, upper_color):
    """The square stands on the bed, 2 mm high, and the change is halfway up."""
    model = make_3mf(f'<object id="1">{make_mesh_xml(SQUARE, SQUARE_FACES)}</object>',
                     '<item objectid="1" transform="1 0 0 0 0 1 0 -1 0 0 0 1"/>',
                     more=palette | {f"Metadata/{name}.xml": content})
    image = workspace.render(*FACING, "--up", "z", workspace.write("a.3mf", model), size="64x64")
    assert {tuple(pixel) for pixel in image[20:30, 20:44].reshape(-1, 3)} == {upper_color or GRAY}
    assert {tuple(pixel) for pixel in image[34:44, 20:44].reshape(-1, 3)} == {RED if upper_color else GRAY}


def flip_bit(data):
    return data[:200] + bytes([data[200] ^ 4]) + data[201:]


@pytest.mark.parametrize("content, words", [
    (make_3mf(LETTER.replace('v1="9"', 'v1="28"')), ["3dmodel.model: line 3", "index 28 is out of range"]),
    (make_3mf(LETTER.replace('x="0.625"', 'x="wide"')), ["line 3", 'x="wide"']),
    (make_3mf(LETTER.replace('z="0.75"', "")), ["line 3", "z is missing"]),
    (make_3mf(GROUPS + LETTER.replace('id="1"', 'id="1" pid="5" pindex="4"')), ["property index 4"]),
    (make_3mf(f'{GROUPS}<m:multiproperties id="2" pids="{"6 " * 33}"/>'), ["limit of 32 layers"]),
    (make_3mf(LETTER + LETTER), ["id 1 is used twice"]),
    (make_3mf(LETTER, '<item objectid="2"/>'), ["no object 2"]),
    (make_3mf(LETTER, '<item objectid="1" transform="1 0 0"/>'), ["line 4", "transform"]),
    (make_3mf(LETTER, '<item objectid="1" p:path="/gone.model"/>'), ["/gone.model"]),
    (make_3mf(LETTER.replace('id="1"', 'id="1" s:meshresolution="lowres"')), ["slice extension"]),
    (make_3mf('<object id="1"><mesh><b:beamlattice/></mesh></object>'), ["beam lattices"]),
    (make_3mf(LETTER, ""), ["no triangles"]),
    (make_3mf(make_assembly(1, 'objectid="2"') + make_assembly(2, 'objectid="1"')), ["cycle"]),
    (make_3mf(LETTER, attributes='xmlns:b="urn:beamlattice" requiredextensions="p b"'), ["urn:beamlattice"]),
    (make_zip({"3D/3dmodel.model": make_model_xml(LETTER)[:900]}), ["truncated"]),
    (make_zip({"3D/3dmodel.model": '<!DOCTYPE model [<!ENTITY a "b">]><model/>'}), ["DOCTYPE"]),
    (make_zip({"part.stl": "solid"}), ["not a model", "ZIP"]),
    (make_3mf(LETTER)[:-30], ["truncated"]),
    (flip_bit(make_3mf(LETTER)), ["damaged"]),
], ids=lambda value: value[-1] if isinstance(value, list) else "")
def test_errors(workspace, content, words):
    assert_rejected(workspace.write("a.3mf", content), *words)
