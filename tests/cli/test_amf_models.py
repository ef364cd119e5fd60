"""Each feature of AMF renders like an equivalent OBJ."""

import math

import numpy
import pytest

import harness
from model_files import FACES, POSITIONS, REFERENCES, SQUARE, SQUARE_FACES, make_zip, assert_rejected, make_obj

pytestmark = harness.needs("3mf")
PLAIN = REFERENCES / "plain.obj"


def make_elements(**values):
    return "".join(f"<{name}>{value}</{name}>" for name, value in values.items())


def make_volume(faces=FACES, inner="", on_triangle=""):
    triangles = "".join(make_elements(triangle=on_triangle + make_elements(v1=a, v2=b, v3=c)) for a, b, c in faces)
    return f'<volume materialid="7">{inner}{triangles}</volume>'


def make_object(volumes=make_volume(), positions=POSITIONS, inner="", on_vertex=""):
    vertices = "".join(make_elements(vertex=make_elements(coordinates=make_elements(x=x, y=y, z=z)) + on_vertex) for x,
                       y, z in positions)
    return f'<object id="1">{inner}<mesh><vertices>{vertices}</vertices>\n{volumes}</mesh></object>\n'


def make_constellation(number, *instances):
    inner = "".join(f'<instance objectid="{target}">{make_elements(**values)}</instance>' for target,
                    values in instances)
    return f'<constellation id="{number}">{inner}</constellation>'


def make_amf(*elements):
    return f'<?xml version="1.0"?>\n<amf>{"".join(elements)}</amf>'


@pytest.mark.parametrize("name, save", [
    ("a.amf", str), ("download", str), ("a.zip.amf", lambda text: make_zip({"notes.txt": "", "A.AMF": text})),
    ("a.amf", lambda text: "\ufeff" + text.replace(">", ">\r\n" + " " * 99).replace("<", "\t<").lstrip())])
def test_volumes_in_each_container(workspace, name, save):
    volumes = "".join(map(make_volume, numpy.split(FACES, 3)))
    workspace.assert_same(workspace.write(name, save(make_amf(make_object(volumes)))), PLAIN, "--up", "y")


@pytest.mark.parametrize("name, u, v", [("map", "u", "v"), ("texmap", "utex", "vtex")])
@pytest.mark.parametrize("before", ["<v1>", "</triangle>"])
def test_texture_coordinates_do_not_affect_the_geometry(workspace, name, u, v, before):
    numbers = make_elements(**{f"{axis}{k}": k / 4 for axis in (u, v) for k in (1, 2, 3)})
    text = make_amf(make_object()).replace(before,
                                           f'<{name} rtexid="1" gtexid="1" btexid="1">{numbers}</{name}>{before}')
    workspace.assert_same(workspace.write("a.amf", text), PLAIN, "--up", "y")


def assert_shows(workspace, text, *copies):
    faces = numpy.vstack([FACES + len(POSITIONS) * i for i in range(len(copies))])
    standing = workspace.write("b.obj", make_obj(numpy.vstack(copies)[:, [0, 2, 1]] * (1, 1, -1), faces))
    workspace.assert_same(workspace.write("a.amf", text), standing)


def test_constellations_within_constellations(workspace):
    x, y, z = POSITIONS.T
    text = make_amf(make_constellation(3, (2, {"ry": 90}), (1, {})), make_object(),
                    make_constellation(2, (1, {"rx": 90, "rz": 90, "deltax": 4})))
    assert_shows(workspace, text, numpy.stack([y, x, -z - 4], 1), POSITIONS)


def test_prusaslicer_extensions(workspace):
    modifier = make_volume(FACES + 28, '<metadata type="slic3r.volume_type">ParameterModifier</metadata>')
    part = make_volume(FACES, '<metadata type="slic3r.volume_type">ModelPart</metadata>')
    text = make_amf('<metadata type="slic3rpe_amf_version">2</metadata>',
                    make_object(part + modifier, numpy.vstack([POSITIONS, POSITIONS * 9])),
                    make_constellation(1, (1, {"deltaz": 3}), (1, {"rz": math.pi, "scalex": 2, "mirrory": -1})))
    assert_shows(workspace, text, POSITIONS + (0, 0, 3), POSITIONS * (-2, 1, 1))


@pytest.mark.parametrize("given", range(6))
def test_the_innermost_color_applies(workspace, given):
    material, parent, part, vertex, triangle = (
        make_elements(color=make_elements(r=level / 5, g=1, b=0)
                      if level <= given else make_elements(r="x+y", g=0, b=0)) for level in range(1, 6))
    text = make_amf(make_object(make_volume(SQUARE_FACES, part, triangle), SQUARE, parent, vertex),
                    f'<material id="7">{material}</material>')
    assert workspace.render_center(workspace.write("a.amf", text)) == ([51 * given, 255, 0] if given else [204] * 3)


@pytest.mark.parametrize("content, words", [
    (make_amf(make_object(make_volume(FACES + 1))), ["line 3", "index 28 is out of range"]),
    (make_amf(make_object().replace("<x>0.625", "<x>0.6 25")), ["line 2", '"0.6 25"']),
    (make_amf(make_object().replace("<z>0.75</z>", "")), ["line 2", "has no x"]),
    (make_amf(make_object(), make_object()), ["used twice"]),
    (make_amf(make_object(), make_constellation(2, (9, {}))), ['no object "9"']),
    (make_amf(make_object(), make_constellation(2, (2, {}), (1, {}))), ["cycle"]),
    (make_amf(make_object(), make_constellation(2, (2, {})), make_constellation(3, (2, {}))), ["limit of 256"]),
    (make_amf(make_object(""), *(make_constellation(i + 1, (i, {}), (i, {})) for i in range(1, 40))),
     ["limit of 1000000"]),
    (make_amf(make_object())[:900], ["truncated"]),
    (make_amf(), ["nothing to draw"]),
    ("<model/>", ["not an <amf>"]),
    (make_zip({"part.stl": "solid"}), ["not a model", "ZIP"]),
], ids=lambda value: value[-1] if isinstance(value, list) else "")
def test_errors(workspace, content, words):
    assert_rejected(workspace.write("a.amf", content), *words)
