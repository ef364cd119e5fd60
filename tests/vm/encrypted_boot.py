"""A LUKS system with the package installed, and a recorder that checks every screenshot of its splash."""

import functools
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy
from PIL import Image, ImageDraw, ImageFont

from rig import SCREEN_SIZE, Machine
from rig.cache import run_shell
from rig.encrypted import EncryptedSystem
from rig.machine import BOOT_TIMEOUT_SECONDS, Pixels
from screens import BARECUBE

FONT = Path("/usr/share/fonts/truetype/dejavu/DejaVuSerif-Bold.ttf")
BACKGROUND, TEXT_COLOR, LOGO_COLOR = (0x20, 0x30, 0x40), (0xff, 0xff, 0x00), (0xd7, 0x0a, 0x53)
# The rows above BAR_TOP hold the logo and the caption.
BAR_TOP, BAR_MIDDLE = 454, 459
SAMPLE_INTERVAL_SECONDS = 0.1


def create_system(directory: Path, files: Mapping[str, Path | str], packages: Sequence[str] = ()) -> EncryptedSystem:
    """Has the package installed, and a logo in /srv/logo.png."""
    package = max(BARECUBE.parent.glob("barecube_*.deb"), key=lambda path: path.stat().st_mtime)
    depends = re.findall(r"(?:^|, )([^ ,]+)", run_shell(f"dpkg-deb --field '{package}' Depends").strip())
    logo = Image.new("RGBA", (320, 100))
    ImageDraw.Draw(logo).text((10, 10), "Linux", font=ImageFont.truetype(str(FONT), 72), fill=LOGO_COLOR)
    logo.save(directory / "logo.png")
    system = EncryptedSystem(directory, [*depends, *packages],
                             {"/srv/barecube.deb": package, "/srv/logo.png": directory / "logo.png", **files})
    system.run("dpkg --install /srv/barecube.deb")
    return system


def get_mask(pixels: Pixels, color: tuple[int, int, int]) -> numpy.ndarray:
    return (pixels[..., 0] == color[0]) & (pixels[..., 1] == color[1]) & (pixels[..., 2] == color[2])


def is_splash(shot: Pixels) -> bool:
    return bool(get_mask(shot[::8, ::8], BACKGROUND).mean() > 0.5)


def has_logo(shot: Pixels) -> bool:
    return bool(((shot[..., 0] > 150) & (shot[..., 1] < 60)).mean() > 0.02)


@functools.cache
def render_caption_mask(caption: str, progress: str) -> numpy.ndarray:
    """Uses the initramfs program, since the command shapes text with another library."""
    with tempfile.NamedTemporaryFile(suffix=".ppm") as file:
        subprocess.run([BARECUBE.parent / "deb/barecube-initramfs", "--size", "%dx%d" % SCREEN_SIZE, "--font", FONT,
                        "--text", caption, "--text-color", "#%02x%02x%02x" % TEXT_COLOR, "--color", "#000000",
                        "--progress", progress, "--output", "memory", "--save", file.name], check=True)
        with Image.open(file.name) as image:
            return get_mask(numpy.array(image)[:BAR_TOP], TEXT_COLOR)


class Recorder:
    """From the splash's first frame on, each screenshot must show the splash, and its bar must not shrink."""

    def __init__(self, machine: Machine, name: str) -> None:
        self.machine = machine
        self.output_directory = BARECUBE.parent / "screenshots" / name
        shutil.rmtree(self.output_directory, ignore_errors=True)
        self.output_directory.mkdir(parents=True)
        self.has_started = False
        self.bar_lengths = [0]
        self._saved_count = 0

    def _save(self, shot: Pixels, name: str) -> Path:
        path = self.output_directory / f"{self._saved_count:02}-{name}.png"
        self._saved_count += 1
        Image.fromarray(shot).save(path)
        return path

    def _check(self, shot: Pixels) -> None:
        if is_splash(shot):
            self.has_started = True
            bar_length = int(get_mask(shot[BAR_MIDDLE], TEXT_COLOR).sum())
            assert bar_length >= self.bar_lengths[-1], f"the bar shrank; see {self._save(shot, 'failed')}"
            self.bar_lengths.append(bar_length)
        else:
            assert not self.has_started, f"the splash was interrupted; see {self._save(shot, 'failed')}"

    def wait_for(self, condition: Callable[[Pixels], bool], name: str) -> Pixels:
        """Return the first screenshot that meets the condition, and save it under that name."""
        deadline = time.monotonic() + BOOT_TIMEOUT_SECONDS
        while not condition(shot := self.machine.screenshot()):
            self._check(shot)
            assert time.monotonic() < deadline, f"timed out waiting for {name}; see {self._save(shot, 'failed')}"
            time.sleep(SAMPLE_INTERVAL_SECONDS)
        self._save(shot, name)
        return shot

    def wait_for_caption(self, caption: str, name: str) -> Pixels:
        expected = render_caption_mask(caption, "0")
        assert expected.any()
        return self.wait_for(lambda shot: is_splash(shot) and has_logo(shot) and
                             numpy.array_equal(get_mask(shot[:BAR_TOP], TEXT_COLOR), expected), name)
