"""Each file in tests/data/awkward renders like its reference, or gives an error that names the cause."""

import pytest

import harness
from model_files import AWKWARD, REFERENCES, assert_rejected, read_warnings

REFERENCE_OF = {
    "plain.obj": "obj-bom.obj obj-crlf.OBJ obj-cr-only.obj obj-negative-indices.obj obj-concave-ngon.obj "
                 "obj-concave-other-start.obj obj-continuation.obj obj-trailing-comments.obj obj-indented.obj "
                 "obj-decimal-comma.obj obj-georeferenced.obj obj-inverted-winding.obj obj-stray-vertex-and-line.obj "
                 "obj-missing-mtl.obj",
    "vertex-color.obj": "obj-color-0-255.obj obj-color-rgba.obj",
    "textured.obj": "mtl-spaces mtl-backslash mtl-wrong-case mtl-windows-path mtl-in-subfolder mtl-kd-zero mtl-no-kd "
                    "mtl-tr-one mtl-map-options",
    "two-color.obj": "mtl-d-zero",
    "plain.stl": "stl-binary-solid-header.STL stl-ascii.stl stl-ascii-upper-case.stl stl-ascii-bom.stl "
                 "stl-ascii-two-solids.stl stl-zero-normals.stl stl-trailing-bytes.stl",
    "plain.ply": "ply-binary-crlf-header.ply ply-first-byte-newline.ply ply-concave-ngon.ply",
    "vertex-color.ply": "ply-big-endian.ply",
    "plain.glb": "glb-mirrored-node.glb glb-quantized.glb",
    "vertex-color.glb": "glb-color-ushort.glb",
    "textured.glb": "glb-texture-transform.glb glb-webp.glb gltf-percent-uri",
    "plain.3mf": "3mf-production-parts.3mf 3mf-item-transforms.3mf 3mf-zip64.3mf",
    "plain.dae": "dae-z-up.dae",
    "plain.fbx": "fbx-z-up.fbx",
}
ERRORS = {
    "obj-utf16le.obj": ["UTF-16"],
    "obj-bad-index.obj": ["line ", "index 99", "out of range"],
    "stl-truncated.stl": ["truncated"],
    "stl-truncated-ascii.stl": ["truncated"],
    "stl-huge-count.stl": ["truncated", "2147483648"],
    "stl-html-page.stl": ["not a model", "web page"],
    "empty.stl": ["empty"],
    "ply-truncated-ascii.ply": ["truncated"],
    "ply-truncated-vertices.ply": ["truncated"],
    "ply-truncated-header.ply": ["truncated"],
    "ply-bad-index.ply": ["line ", "index 2000000", "out of range"],
    "ply-huge-count.ply": ["truncated", "2147483648"],
    "ply-large-count.ply": ["truncated", "100000000"],
    "gltf-missing-bin.gltf": ["not-shipped.bin"],
    "glb-truncated.glb": ["truncated"],
    "glb-lfs-pointer.glb": ["not a model", "Git LFS"],
}
POINT_CLOUD = "ply-point-cloud.ply"
FEATURES = {"glb": "gltf", "gltf": "gltf", "3mf": "3mf", "dae": "assimp", "fbx": "assimp", "textured": "png",
            "webp": "webp"}


def make_case(name, expected):
    marks = [harness.needs(feature) for word, feature in FEATURES.items() if word in f"{name} {expected}"]
    return pytest.param(name, expected, id=name, marks=marks)


@pytest.mark.parametrize("name, reference", [make_case(name, reference) for reference, names in REFERENCE_OF.items()
                                             for name in names.split()])
def test_image_matches_the_reference(workspace, name, reference):
    model = AWKWARD / name
    if model.is_dir():
        model, = (path for path in model.iterdir() if path.suffix in (".obj", ".gltf"))
    workspace.assert_same(model, REFERENCES / reference)
    assert ("not found" in read_warnings(model)) == (name == "obj-missing-mtl.obj")


@pytest.mark.parametrize("name, words", [make_case(*item) for item in ERRORS.items()])
def test_error_names_the_cause(name, words):
    assert_rejected(AWKWARD / name, *words)


def test_point_cloud_is_drawn(render):
    assert render(AWKWARD / POINT_CLOUD).any(axis=2).sum() >= 20


@harness.needs("png")
def test_clean_files_differ_from_each_other(render):
    names = "plain.obj", "vertex-color.obj", "textured.obj", "two-color.obj"
    assert len({render(REFERENCES / name).tobytes() for name in names}) == len(names)


def test_every_file_is_listed():
    listed = {*" ".join(REFERENCE_OF.values()).split(), *ERRORS, POINT_CLOUD}
    assert listed == {path.name for path in AWKWARD.iterdir()} - {"README.md", ".gitattributes", "ref"}
