"""Builds the small glTF documents that several test modules share."""

import math

import numpy

from model_files import FACES, POSITIONS, SQUARE, SQUARE_FACES, Gltf, make_obj

QUARTER_TURN_ABOUT_Z = [0, 0, math.sqrt(0.5), math.sqrt(0.5)]
ROTATED = POSITIONS[:, [1, 0, 2]] * (-1, 1, 1)
SQUARE_UVS = (SQUARE[:, :2] + 1) / 2
# The last of these frames shows the time 1 s, without rotation or an automatic fit.
AT_ONE_SECOND = ("--fps", 2, "--frames", 3, "--spin", "0,0,0", "--bounds", "0,0,0,6", "--distance", 3)


def make_letter(**members):
    gltf = Gltf(**members)
    gltf.mesh()
    return gltf


def make_square(material, attributes=(), **texture):
    gltf = Gltf(materials=[material])
    gltf.mesh(SQUARE, SQUARE_FACES, attributes, material=0)
    if texture:
        gltf.texture(**texture)
    return gltf


def make_textured_material(**info):
    return {"pbrMetallicRoughness": {"baseColorTexture": {"index": 0, **info}}, "doubleSided": True}


def get_first_primitive(gltf):
    return gltf["meshes"][0]["primitives"][0]


def write_letters(workspace, *positions):
    """Writes an OBJ with a copy of the letter for each array of positions."""
    faces = numpy.vstack([FACES + len(POSITIONS) * i for i in range(len(positions))])
    return workspace.write("expected.obj", make_obj(numpy.vstack(positions), faces))


def assert_shows(workspace, gltf, *positions, options=()):
    workspace.assert_same(workspace.write("a.glb", gltf.encode()), write_letters(workspace, *positions), *options)


def assert_same_glb(workspace, actual, expected, *options):
    workspace.assert_same(workspace.write("a.glb", actual.encode()), workspace.write("b.glb", expected.encode()),
                          *options)
