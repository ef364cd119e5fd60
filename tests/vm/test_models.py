"""glTF models on a VT with the default shading: PBR in motion, and an animation clip."""

import numpy
import pytest

from conftest import create_machine
from harness import DEFAULT_SHADING
from model_files import Gltf
from rig import SCREEN_SIZE
from screens import render_reference, wait_for_screen
from services import get_status


def create_model():
    """A green metal part whose clip moves it along X."""
    gltf = Gltf()
    material = gltf.add("materials", pbrMetallicRoughness={"baseColorFactor": [0, 1, 0, 1], "roughnessFactor": 0.5})
    node = gltf.add("nodes", mesh=gltf.mesh(material=material))
    gltf.add("scenes", nodes=[node])
    sampler = {"input": gltf.accessor(numpy.float32([0, 5, 10]), min=[0], max=[10]),
               "output": gltf.accessor(numpy.float32([[0, 0, 0], [4, 0, 0], [0, 0, 0]]))}
    gltf.add("animations", samplers=[sampler],
             channels=[{"sampler": 0, "target": {"node": node, "path": "translation"}}])
    return gltf.encode()


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "part.glb"
    path.write_bytes(create_model())
    return path


@pytest.fixture(scope="module")
def machine(model):
    with create_machine(files={"/part.glb": model}) as booted:
        yield booted


@pytest.fixture
def start_viewer(machine):
    jobs = []

    def start(options):
        command = f"barecube /part.glb --fps 5 --control /tmp/control {options}"
        jobs.append(machine.start(command, vt=2))

    yield start
    assert [job.stop() for job in jobs] == [0]


def wait_for_motion(machine):
    """Wait until the model's silhouette has been seen in three different states."""
    silhouettes = set()

    def has_moved(shot):
        mask = shot[..., 1] > shot[..., 0].astype(int) + 30
        if mask.mean() > 0.002:
            silhouettes.add(mask.tobytes())
        return len(silhouettes) >= 3

    wait_for_screen(machine, has_moved, "the model to move")


def test_a_pbr_model_matches_the_memory_output_and_spins(machine, model, start_viewer):
    options = "--animation none --spin 0,0,0"
    start_viewer(options)
    expected = render_reference(f"{model} {options}", *SCREEN_SIZE).astype(int)
    assert expected.any(axis=2).mean() > 0.02
    # PBR is not bit-exact across instruction sets.
    wait_for_screen(machine, lambda shot: shot.shape == expected.shape and (abs(shot - expected) > 4).mean() < 0.001,
                    "the PBR image")
    assert get_status(machine, "/tmp/control")["shading"] == DEFAULT_SHADING
    machine.run("barecube ctl --control /tmp/control set spin 0,30,0")
    wait_for_motion(machine)


def test_an_animation_plays_without_a_spin(machine, start_viewer):
    start_viewer("--spin 0,0,0")
    wait_for_motion(machine)
