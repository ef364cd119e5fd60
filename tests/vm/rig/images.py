"""Kernels, their modules, and the programs in guest/."""

import functools
import lzma
import re
import shlex
import struct
from collections.abc import Iterable
from pathlib import Path

from .archive import BlockArchive
from .cache import APT_OPTIONS, get_digest, get_or_build, run_shell

KERNELS = {"6.1": "linux-image-amd64", "6.12": "linux-image-6.12-amd64"}
GUEST_SOURCES = Path(__file__).parent / "guest"
COMPILED_MODULES = ("vkms", "simpledrm", "vesa_simple")
SIGNATURE_MARKER = b"~Module signature appended~\n"
SIGNATURE_INFO = struct.Struct(">8xI")  # struct module_signature, which ends with the length

# Debian's kernel never registers the device that simpledrm binds to. This does, for VESA mode 0x344.
VESA_SIMPLE = """
#include <linux/module.h>
#include <linux/platform_data/simplefb.h>
#include <linux/platform_device.h>
#include <linux/screen_info.h>
int init_module(void)
{
    struct simplefb_platform_data mode = { 1024, 768, 4096, "x8r8g8b8" };
    struct resource vram = DEFINE_RES_MEM(screen_info.lfb_base, 768 * 4096);
    return PTR_ERR_OR_ZERO(
        platform_device_register_resndata(NULL, "simple-framebuffer", 0, &vram, 1, &mode, sizeof mode));
}
MODULE_LICENSE("GPL");
"""


def get_module_name(file: str) -> str:
    return Path(file).name.split(".")[0].replace("-", "_")


@functools.cache
def read_module(file: Path) -> bytes:
    return lzma.decompress(file.read_bytes()) if file.suffix == ".xz" else file.read_bytes()


def remove_signature(module: bytes) -> bytes:
    """Verifying it would add a second to an emulated boot."""
    if not module.endswith(SIGNATURE_MARKER):
        return module
    info_offset = len(module) - len(SIGNATURE_MARKER) - SIGNATURE_INFO.size
    return module[:info_offset - SIGNATURE_INFO.unpack_from(module, info_offset)[0]]


class Kernel:
    def __init__(self, version: str) -> None:
        self.package = KERNELS[version]
        self.directory = get_or_build(self.package, self._unpack)
        self.tree = next((self.directory / "lib/modules").iterdir())
        self._built_in_modules = set(map(get_module_name, (self.tree / "modules.builtin").read_text().split()))
        self._module_files = {get_module_name(file.name): file for file in self.tree.rglob("*.ko*")}

    def _unpack(self, directory: Path) -> None:
        run_shell(f"""image=$(apt-cache {APT_OPTIONS} depends {self.package} | grep -o ' linux-image-[^ ]*')
            apt-get {APT_OPTIONS} download $image
            dpkg-deb --fsys-tarfile *.deb | tar -x --exclude={{net,sound,media,scsi,amd,i915,nouveau}}
            rm *.deb; mv boot/vmlinuz-* vmlinuz""", directory)
        image = (directory / "vmlinuz").read_bytes()
        payload = image[(image[0x1F1] + 1) * 512 + struct.unpack_from("<I", image, 0x248)[0]:]
        if payload.startswith(b"\xfd7zXZ"):  # an emulated CPU takes seconds over this
            (directory / "vmlinux").write_bytes(lzma.LZMADecompressor().decompress(payload))

    def _compile(self, directory: Path) -> None:
        """Build the drivers that Debian's configuration leaves out."""
        release = self.tree.name
        (directory / "vesa_simple.c").write_text(VESA_SIMPLE)
        source = f"linux-source-{'.'.join(release.split('.')[:2])}"
        headers = f"linux-headers-{release}"
        run_shell(f"""tools=$(apt-cache {APT_OPTIONS} depends {headers} | grep -oE ' linux-(kbuild|headers)-[^ ]*')
            apt-get {APT_OPTIONS} download {source} {headers} $tools
            for deb in *.deb; do dpkg -x $deb x; done""", directory)
        archive = BlockArchive(directory / f"x/usr/src/{source}.tar.xz")
        for prefix in "vkms/vkms_", "tiny/simpledrm.c":
            for name, data in archive.read_files(f"{source}/drivers/gpu/drm/{prefix}").items():
                (directory / name).write_bytes(data)
        run_shell(f"""src=$PWD/x/usr/src
            echo vkms-y := $(ls vkms_*.c | sed s/c$/o/) >Kbuild
            echo obj-m := vkms.o simpledrm.o vesa_simple.o >>Kbuild
            env -i PATH=$PATH make -j2 -C $src/{headers} -f $src/*-common/Makefile M=$PWD \
                CONFIG_DEBUG_INFO_BTF_MODULES= KCFLAGS=-g0 modules
            rm -r x *.deb *.o""", directory)

    def image(self, with_boot_stub: bool) -> Path:
        unpacked = self.directory / "vmlinux"
        return unpacked if unpacked.exists() and not with_boot_stub else self.directory / "vmlinuz"

    def modules(self, names: Iterable[str]) -> dict[str, Path]:
        """Map the named modules and those that they need to their files, in loading order."""
        order: dict[str, Path] = {}
        for name in map(get_module_name, names):
            if name in self._built_in_modules:
                continue
            if name in COMPILED_MODULES and name not in self._module_files:
                file = get_or_build(f"modules-{self.tree.name}", self._compile) / f"{name}.ko"
            else:
                file = self._module_files[name]
            depends = re.findall(rb"\0depends=([^\0]*)", read_module(file))[0].decode()
            order |= self.modules(depends.replace(",", " ").split()) | {name: file}
        return order


def build_guest_tool(name: str) -> Path:
    """Compile one of the programs in guest/."""
    source = GUEST_SOURCES / f"{name}.c"

    def build(directory: Path) -> None:
        run_shell(f"cc -O1 -D_GNU_SOURCE -o {name} {shlex.quote(str(source))}", directory)

    return get_or_build(f"{name}-{get_digest(source.read_text())}", build) / name
