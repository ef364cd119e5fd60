"""Debian on a LUKS root, booted through an initramfs that its own initramfs-tools or dracut built.

The tools run natively, in a chroot on an overlay in a private mount namespace.
"""

import select
import shlex
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from .cache import run_shell
from .debian import get_debian_layers, run_with_overlay
from .displays import SCREEN_SIZE
from .guest import (INSTRUCTION_CLOCK, KERNEL_ARGUMENTS, MASKED_GENERATORS, MASKED_UNITS, QEMU, Guest, Tree,
                    add_guest_files)
from .images import GUEST_SOURCES, Kernel, remove_signature
from .machine import Machine, Pixels

TOOLS = ("initramfs-tools", "dracut")
PASSPHRASE = "open sesame"
LUKS_UUID = "0b5e55ed-0000-4000-8000-000000000001"
# The package dracut would conflict with initramfs-tools, and only adds a kernel hook to dracut-core.
PACKAGES = ("kbd", "busybox", "cryptsetup-initramfs", "initramfs-tools", "dracut-core", "fonts-dejavu-core")
# The guest's kernel has no other modules, so the tools' own selection is quick.
MODULES = ("virtio_pci", "virtio_blk", "bochs", "ext4", "crc32c_generic", "dm_crypt", "xts", "ecb", "aesni_intel")
# These take much of an emulated boot, and have no part in the splash.
UNUSED_UNITS = [*MASKED_UNITS, "dbus.service", "dbus.socket", "e2scrub_reap", "modprobe@drm", "systemd-logind",
                "systemd-tmpfiles-setup", "systemd-udev-trigger", "systemd-udevd", "systemd-udevd-control.socket",
                "systemd-udevd-kernel.socket", "sys-kernel-debug.mount", "getty-static"]
# An emulated AES instruction is much faster than an emulated implementation of it.
FAST_CPU = f"-cpu qemu64,+aes {INSTRUCTION_CLOCK}"
BOOT_ARGUMENTS = (KERNEL_ARGUMENTS.replace("console=ttyS0", "console=tty0") +
                  " root=/dev/mapper/root rw systemd.condition-needs-update=no systemd.unit=agent.service")
UNLOCK_ARGUMENTS = {"initramfs-tools": "cryptopts=source=/dev/vda,target=root,luks",
                    "dracut": f"rd.luks.name={LUKS_UUID}=root"}
# The root never appears, so the boot stays in the initramfs.
EARLY_AGENT_ARGUMENTS = "rdinit=/rig/init root=/dev/absent"
# The default timeouts are too short for an emulator on a busy host, and would mask a unit that hangs.
TIMEOUTS_FILE = "/etc/systemd/system.conf.d/timeouts.conf"
CONFIGURATION = {
    "/etc/initramfs-tools/conf.d/test": "COMPRESS=gzip\nCOMPRESSLEVEL=1\nRESUME=none\n",
    "/etc/dracut.conf.d/test.conf": f"""hostonly=no compress=cat early_microcode=no do_strip=no do_hardlink=no
        omit_dracutmodules+=" i18n kernel-modules-extra lunmask nvdimm resume terminfo usrmount virtiofs "
        install_items+=" {TIMEOUTS_FILE} "\n""",
    TIMEOUTS_FILE: "[Manager]\nDefaultDeviceTimeoutSec=1h\nDefaultTimeoutStartSec=1h\nDefaultTimeoutStopSec=1h\n",
    "/etc/machine-id": "0123456789abcdef0123456789abcdef\n",
}


class EncryptedSystem:
    """Install with run(), then call build_initramfs() and build_disk(). Nothing outside directory changes."""

    def __init__(self, directory: Path, packages: Sequence[str], files: Mapping[str, Path | str]) -> None:
        self.directory = directory
        self.kernel = Kernel("6.1")
        self.disk = directory / "disk.img"
        self._layers = get_debian_layers([*PACKAGES, *packages])
        self._upper = directory / "upper"
        release = self.kernel.tree.name
        files = {**CONFIGURATION, f"/boot/vmlinuz-{release}": "", **files}
        files[f"/boot/config-{release}"] = self.kernel.directory / f"boot/config-{release}"
        present = [f"/{path.relative_to(layer)}" for layer in self._layers for path in layer.glob("usr/lib*/**/*.so*")]
        tree = Tree(self._upper, present)
        add_guest_files(tree, Guest(files=files), self.kernel)
        for file in [*self.kernel.modules(MODULES).values(), *self.kernel.tree.glob("modules.[bo]*")]:
            name = f"/lib/modules/{release}/{file.relative_to(self.kernel.tree)}"
            tree.write(name, remove_signature(file.read_bytes()))
        self.run(f"depmod {release}")

    def _run_with_root(self, script: str) -> str:
        return run_with_overlay(script, self._layers, self.directory)

    def run(self, script: str) -> str:
        """Run a script in the system's root. Return all that it printed."""
        return self._run_with_root(f"""mount -t proc proc root/proc
            env -i PATH=/usr/sbin:/usr/bin $(command -v chroot) root sh -ec {shlex.quote(script)} 2>&1 |
                tee /dev/stderr""")

    def shorten_initramfs_boot(self) -> None:
        """Limit udev's coldplug to the disk, and remove the units and generators that dracut can do without."""
        self.run("""cd /usr/lib/systemd
            sed -i '/--type=subsystems/d; s/--type=devices/-s pci -s virtio -s block/' \
                /usr/share/initramfs-tools/scripts/init-top/udev
            sed -i 's/--type=all/-s pci -s virtio -s block/' system/systemd-udev-trigger.service
            rm system-generators/systemd-debug-generator system-generators/systemd-gpt-auto-generator
            cd system/sysinit.target.wants
            rm kmod-static-nodes.service systemd-modules-load.service systemd-sysctl.service systemd-tmpfiles-*""")

    def build_initramfs(self, tool: str, command: str, name: str) -> Path:
        """Run a command that rebuilds the initramfs, where tool is the only generator. Return it uncompressed."""
        image = f"boot/initrd.img-{self.kernel.tree.name}"
        hide_other_tool = "mount --bind /dev/null /usr/sbin/update-initramfs" if tool == "dracut" else ""
        self.run(f"{hide_other_tool}\n: >/{image}\n{command}")
        run_shell(f"zcat -f upper/{image} >{name}; rm upper/{image}*", self.directory)
        return self.directory / name

    def build_disk(self) -> None:
        """Encrypts in place, which needs no device mapper. The key derivation is as cheap as LUKS allows."""
        generators = " ".join(f"systemd-{name}-generator" for name in MASKED_GENERATORS)
        self.run(f"systemctl mask {' '.join(UNUSED_UNITS)}; cd /usr/lib/systemd/system-generators; rm -f {generators}")
        self._run_with_root(f"""size=$(($(du -sm root | cut -f1) + 64))
            mke2fs -q -t ext4 -O ^has_journal -N 20000 -E lazy_itable_init=0 -d root {self.disk} ${{size}}M
            truncate -s +8M {self.disk}
            printf %s '{PASSPHRASE}' | cryptsetup reencrypt --batch-mode --encrypt --reduce-device-size 8M \
                --key-file - --key-size 256 --pbkdf pbkdf2 --pbkdf-force-iterations 1000 --uuid {LUKS_UUID} \
                --resilience none --disable-locks {self.disk}""")

    def remove(self) -> None:
        shutil.rmtree(self.directory)


def add_early_agent(initramfs: Path) -> Path:
    """Return a copy in which Machine.run() works before switch_root, given EARLY_AGENT_ARGUMENTS."""
    tree = Tree(initramfs.with_name(f"{initramfs.name}-agent.d"))
    tree.copy("/rig/busybox", Path(shutil.which("busybox") or "busybox"))
    tree.copy("/rig/agent", GUEST_SOURCES / "agent")
    tree.copy("/rig/init", GUEST_SOURCES / "early-init")
    run_shell(f"{{ cat ../{initramfs.name}; find rig | cpio -o -H newc; }} >../{initramfs.name}-agent", tree.root)
    return initramfs.with_name(f"{initramfs.name}-agent")


class EncryptedMachine(Machine):
    """The console is tty1. After a power-off or a reboot, the last image stays available to screenshot()."""

    def __init__(self, system: EncryptedSystem, tool: str, initramfs: Path, append: str, qemu: str) -> None:
        self._command = [
            *shlex.split(f"{QEMU} -no-shutdown -device VGA,id=gpu,xres={SCREEN_SIZE[0]},yres={SCREEN_SIZE[1]}"),
            "-drive", f"file={system.disk},format=raw,if=virtio,snapshot=on", *shlex.split(qemu),
            "-kernel", str(system.kernel.image(with_boot_stub=False)), "-initrd", str(initramfs),
            "-append", f"{BOOT_ARGUMENTS} {UNLOCK_ARGUMENTS[tool]} {append}"]
        super().__init__(Guest(display="bochs"))

    def _prepare(self, work_directory: Path) -> list[str]:
        return [*self._command, "-serial", f"file:{work_directory}/log"]

    def screenshot(self, head: int = 0) -> Pixels:
        """Pauses the guest, so that the image is not torn."""
        self.monitor.call("stop")
        shot = super().screenshot(head)
        if not self.has_shut_down:
            self.monitor.call("cont")
        return shot

    @property
    def has_shut_down(self) -> bool:
        return bool(self.monitor.call("query-status")["status"] == "shutdown")

    def start_deferred_agent(self) -> None:
        """For a boot with defer_agent=1."""
        self._port.sendall(b"\n")

    def has_agent_started(self) -> bool:
        """Does not block, unlike run()."""
        return self._is_up or bool(select.select([self._port], [], [], 0)[0])

    def type_keys(self, text: str) -> None:
        """Type lowercase letters, spaces and newlines on the keyboard."""
        self.key(*({" ": "spc", "\n": "ret"}.get(character, character) for character in text))
