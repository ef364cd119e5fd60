"""A guest with 256 MiB, and a playlist whose textures need more than that. No option sets a memory limit."""

import numpy
import pytest
from PIL import Image

from rig import wait_until
from screens import wait_for_screen
from services import get_status

pytestmark = pytest.mark.full_matrix

SOCKET = "/tmp/control"
# With its mip levels, each takes 85 MiB.
TEXTURE_SIZE = 4096
TEXTURE_COUNTS = (1, 4, 1)  # of the red, the green and the blue model


def write_model(directory, channel):
    """Writes a square of several strips in one color, each with its own texture."""
    color = tuple(255 * (index == channel) for index in range(3))
    count = TEXTURE_COUNTS[channel]
    materials, faces = "", f"mtllib {channel}.mtl\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\n"
    for index in range(count):
        Image.new("RGB", (TEXTURE_SIZE, TEXTURE_SIZE), color).save(directory / f"{channel}-{index}.jpg")
        materials += f"newmtl {index}\nKd 1 1 1\nmap_Kd {channel}-{index}.jpg\n"
        faces += (f"v {index} 0 0\nv {index + 1} 0 0\nv {index + 1} {count} 0\nv {index} {count} 0\n"
                  f"usemtl {index}\nf -4/1 -3/2 -2/3 -1/4\n")
    (directory / f"{channel}.mtl").write_text(materials)
    (directory / f"{channel}.obj").write_text(faces)


def test_a_playlist_cycles_and_reloads_without_being_killed(boot, tmp_path):
    for channel in range(3):
        write_model(tmp_path, channel)
    machine = boot(files={"/models": tmp_path}, qemu="-m 256")
    job = machine.start("barecube /models/0.obj /models/1.obj /models/2.obj --service --size 640x480 --shading unlit "
                        f"--angles 0,0,0 --spin 0,0,0 --interval 9999 --load-timeout 600 --control {SOCKET}", vt=2)
    wait_until(lambda: machine.succeeds(f"[ -S {SOCKET} ]") and get_status(machine, SOCKET)["frames"],
               "the first model")
    for verb, channel in ("reload", 0), ("next", 1), ("reload", 1), ("next", 2), ("next", 0):
        machine.run(f"barecube ctl --control {SOCKET} --timeout 90 {verb}")
        expected = 255 * numpy.eye(3)[channel]
        wait_for_screen(machine, lambda shot: abs(shot[240, 300] - expected).max() < 8, f"model {channel}")
    assert machine.run("grep oom_kill /proc/vmstat").split() == ["oom_kill", "0"]
    assert "skipped" not in job.output and job.stop() == 0
