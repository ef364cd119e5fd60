"""What all formats share: format detection and limits."""

import os
import resource
import struct

import pytest

import harness
from model_files import AWKWARD, FACES, make_zip, assert_rejected, make_mesh_xml, make_3mf


def make_feature_param(feature, *values):
    return pytest.param(*values, marks=harness.needs(feature))


SAMPLES = ["ref/plain.stl", "stl-ascii.stl", "ref/plain.obj", "ply-big-endian.ply",
           make_feature_param("gltf", "ref/plain.glb"),
           make_feature_param("3mf", "ref/plain.3mf"), make_feature_param("assimp", "ref/plain.dae"),
           make_feature_param("assimp", "fbx-z-up.fbx")]


@pytest.mark.parametrize("name", ["a.stl", "a.obj", "a.fbx", "download"])
@pytest.mark.parametrize("sample", SAMPLES)
def test_content_overrides_the_extension(workspace, sample, name):
    assert (workspace.render(workspace.write(name, (AWKWARD / sample).read_bytes()))
            == workspace.render(AWKWARD / sample)).all()


@pytest.mark.parametrize("sample", [sample for sample in SAMPLES if sample != "ref/plain.obj"])
def test_truncated_files_are_rejected(workspace, sample):
    data = (AWKWARD / sample).read_bytes()
    for length in range(1, len(data) * 3 // 4, len(data) // 23):
        assert_rejected(workspace.write(sample, data[:length]))


def limit_memory():
    resource.setrlimit(resource.RLIMIT_AS, (400 << 20, 400 << 20))


@pytest.fixture(scope="module")
def memory_limit():
    """Returns run() arguments that limit the address space, unless a sanitizer needs it."""
    sanitized = b"san_init" in open(harness.PROGRAM, "rb").read()
    return {} if sanitized else {"preexec_fn": limit_memory}


def write_sparse_file(workspace, name, head, size):
    os.truncate(workspace.write(name, head), len(head) + size)
    return workspace.path / name


def test_declared_counts_over_the_limit(workspace, memory_limit):
    count = 25_000_001
    assert_rejected(write_sparse_file(workspace, "a.stl", bytes(80) + struct.pack("<I", count), 50 * count), "limit",
                    **memory_limit)
    header = "ply\nformat binary_little_endian 1.0\nelement vertex {}\nproperty char x\nproperty char y\n" \
             "property char z\nelement face {}\nproperty list char char vertex_indices\nend_header\n"
    for counts in (3, count), (count, 0), (4 * count, 1):
        assert_rejected(write_sparse_file(workspace, "a.ply", header.format(*counts), 13 * count), "limit",
                        **memory_limit)


def test_line_and_header_length_limits(workspace, memory_limit):
    assert_rejected(write_sparse_file(workspace, "a.obj", "v 0 0 0\n#", 70 << 20), "line 2", "limit of 64 MiB",
                    **memory_limit)
    assert_rejected(write_sparse_file(workspace, "a.ply", "ply\n", 2 << 20), "limit of 1 MiB", **memory_limit)


def make_nested_3mf(height, width, faces):
    """Each object holds several of the one before."""
    objects = [f'<object id="{i}"><components>' + f'<component objectid="{i - 1}"/>' * width + "</components></object>"
               for i in range(2, height + 1)]
    return make_3mf(f'<object id="1">{make_mesh_xml(faces=faces)}</object>' + "".join(objects),
                    f'<item objectid="{height}"/>')


@harness.needs("3mf")
@pytest.mark.parametrize("make, cause", [
    (lambda: make_nested_3mf(40, 2, FACES[:1]), "instance count exceeds the limit"),
    (lambda: make_nested_3mf(3, 800, FACES), "limit of 25000000"),
    (lambda: make_nested_3mf(5000, 1, FACES), "limit of 256 levels"),
    (lambda: make_3mf("<a>" * 100), "limit of 64 levels"),
    (lambda: make_3mf(" " * (17 << 20)), "limit of 16 MiB"),
    (lambda: make_zip({"3D/3dmodel.model": bytes(200 << 20)}), "limit of 200 times")])
def test_3mf_over_the_limit(workspace, memory_limit, make, cause):
    assert_rejected(workspace.write("a.3mf", make()), cause, **memory_limit)
