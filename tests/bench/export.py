"""Command lines for thumbnails and turntables, and the X server that F3D needs."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

THUMBNAILER = Path(__file__).parents[2] / "packaging/barecube.thumbnailer.in"
THUMBNAIL_SIZE = 256
TURNTABLE_OPTIONS = "--output memory --fps 36 --spin 0,360,0 --frames 36".split()


def list_thumbnail_arguments(model: str, image: Path) -> list[str]:
    """Those of the installed thumbnailer."""
    command = next(line for line in THUMBNAILER.read_text().splitlines() if line.startswith("Exec="))
    values = {"%s": str(THUMBNAIL_SIZE), "%i": model, "%o": str(image)}
    return [values.get(word, word) for word in command.split()[1:]]


def make_f3d_command(model: str, image: Path) -> list[str]:
    """Without a configuration file, F3D uses no anti-aliasing, ambient occlusion or tone mapping."""
    return ["f3d", "--dry-run", "--no-background", f"--resolution={THUMBNAIL_SIZE},{THUMBNAIL_SIZE}",
            f"--output={image}", model]


@contextmanager
def start_x_server() -> Iterator[None]:
    """Sets DISPLAY. The server outlives each client, so that its start is not timed."""
    with subprocess.Popen(["Xvfb", "-displayfd", "1", "-noreset", "-nolisten", "tcp"], stdout=subprocess.PIPE,
                          stderr=subprocess.DEVNULL, text=True) as server:
        try:
            assert server.stdout
            with mock.patch.dict(os.environ, DISPLAY=f":{int(server.stdout.readline())}"):
                yield
        finally:
            server.terminate()
