"""What a guest consists of, and the initramfs and QEMU command line that make it."""

import os
import re
import shlex
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .cache import run_shell
from .debian import get_debian_disk
from .displays import DISPLAYS
from .images import GUEST_SOURCES, Kernel, build_guest_tool, get_module_name, read_module, remove_signature

QEMU = ("qemu-system-x86_64 -accel tcg -nodefaults -no-user-config -nic none -m 1024 -display none -no-reboot "
        "-machine vmport=off")
# A busy guest's clock advances by 4 ns for each instruction, and an idle guest's in real time. The timeouts of
# systemd and of the program, its frame rate and its adaptive quality are then independent of the host's load.
INSTRUCTION_CLOCK = "-icount shift=2"
KERNEL_ARGUMENTS = " ".join([
    "console=ttyS0 quiet panic=-1 no_timer_check mitigations=off 8250.nr_uarts=2",
    # Without address randomization, QEMU reuses its translations of a program, and exec is three times faster.
    "norandmaps",
    # Self-tests, hardening and subsystems that take a quarter of an emulated boot.
    "cryptomgr.notests rodata=off acpi=noirq audit=0 ipv6.disable=1",
    "init_on_alloc=0 randomize_kstack_offset=0 transparent_hugepage=never nowatchdog lsm=capability",
    "initcall_blacklist=cubictcp_register,crypto_kdf108_init,init_blk_tracer,tracer_init_tracefs,slab_sysfs_init,"
    "init_encrypted,load_system_certificate_list,btf_vmlinux_init,btf_module_init,bpf_rstat_kfunc_init,kfunc_init,"
    "bpf_key_sig_kfuncs_init,bpf_prog_test_run_init,bpf_tcp_ca_kfunc_init",
])
# The root image is never updated, so its caches need no rebuilding.
SYSTEMD_ARGUMENTS = "systemd.unit=agent.service systemd.condition-needs-update=no"
# Each costs a process at every boot, and a generator also at every daemon-reload. None affects barecube's units.
MASKED_UNITS = """dev-hugepages.mount dev-mqueue.mount sys-fs-fuse-connections.mount sys-kernel-config.mount
    sys-kernel-tracing.mount kmod-static-nodes.service modprobe@configfs.service modprobe@dm_mod.service
    modprobe@efi_pstore.service modprobe@fuse.service modprobe@loop.service systemd-journal-flush.service
    systemd-machine-id-commit.service systemd-modules-load.service systemd-random-seed.service
    systemd-remount-fs.service systemd-sysctl.service systemd-sysusers.service systemd-tmpfiles-setup-dev.service
    systemd-update-utmp.service systemd-update-utmp-runlevel.service timers.target
    integritysetup.target veritysetup.target proc-sys-fs-binfmt_misc.automount systemd-binfmt.service
    systemd-firstboot.service systemd-pcrphase.service systemd-pcrphase-sysinit.service systemd-pstore.service
    systemd-repart.service systemd-initctl.socket systemd-journald-audit.socket""".split()
MASKED_GENERATORS = """cryptsetup fstab getty gpt-auto hibernate-resume integritysetup rc-local run system-update sysv
    veritysetup""".split()
# Triggering every device, and creating every temporary file, would take a third of the boot.
UNIT_COMMANDS = {
    "systemd-udev-trigger": "udevadm trigger --action=add -s input -s drm -s graphics",
    "systemd-tmpfiles-setup": "mkdir -p /run/lock",
}
LIBRARIES = "/lib/x86_64-linux-gnu"


@dataclass(frozen=True)
class Guest:
    """BusyBox in an initramfs, or Debian under systemd. Both have "user", in the groups video and input."""

    display: str = "virtio"
    kernel: str = "6.1"
    # By their paths in the guest: a host file or directory, which brings its shared libraries, or a file's text.
    files: Mapping[str, Path | str] = field(default_factory=dict)
    systemd: bool = False
    packages: Sequence[str] = ("procps", "psmisc", "sudo")  # for a systemd guest; each set needs its own root image
    pointer: str = "mouse"  # or "tablet"
    modules: Sequence[str] = ()  # "NAME PARAMETER..."
    spare_modules: Sequence[str] = ()  # for Machine.load_module()
    append: str = ""
    qemu: str = ""
    has_real_time_clock: bool = False  # for measurements; see INSTRUCTION_CLOCK


class Tree:
    """Files for the guest, in which /bin, /sbin, /lib and /lib64 are links into /usr."""

    def __init__(self, root: Path, present: Sequence[str] = ()) -> None:
        self.root = root
        self.present = set(present)

    def prepare_path(self, name: str) -> Path:
        path = self.root / re.sub(r"^(?=(s?bin|lib|lib64)/)", "usr/", os.path.normpath(name).lstrip("/"))
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def write(self, name: str, data: bytes) -> None:
        path = self.prepare_path(name)
        path.write_bytes(data)
        path.chmod(0o755 if data.startswith((b"#!", b"\x7fELF")) else 0o644)

    def copy(self, name: str, source: Path) -> None:
        for file in source.rglob("*") if source.is_dir() else [source]:
            target = f"{name}/{file.relative_to(source)}"
            if file.is_symlink() and file != source:
                self.prepare_path(target).symlink_to(os.readlink(file))
            elif not file.is_dir():
                self._copy_file(target, file)

    def _copy_file(self, name: str, file: Path) -> None:
        data = file.read_bytes()
        self.write(name, data)
        listing = run_shell(f"ldd {shlex.quote(str(file))} || true") if data.startswith(b"\x7fELF") else ""
        for soname, library in re.findall(r"(?:(\S+) => )?(/\S+) \(0x", listing):
            # The host may find it in a directory, such as a compiler's, that the guest's loader does not search.
            target = f"{LIBRARIES}/{soname}" if soname else library
            if not {target, f"/usr{target}"} & self.present:
                self.present.add(target)
                self.write(target, Path(library).read_bytes())

    def add_files(self, files: Mapping[str, Path | str]) -> None:
        for name, source in files.items():
            if isinstance(source, str):
                self.write(name, source.encode())
            else:
                self.copy(name, source)

    def add_modules(self, script: str, kernel: Kernel, specifications: Sequence[str]) -> None:
        """Add the modules, and a script that loads those of them that are not loaded yet."""
        parameters = {get_module_name(words.split()[0]): words.partition(" ")[2] for words in specifications}
        lines = []
        for name, file in kernel.modules(parameters).items():
            self.write(f"/modules/{name}.ko", remove_signature(read_module(file)))
            lines.append(f"[ -e /sys/module/{name}/initstate ] || insmod /modules/{name}.ko {parameters.get(name, '')}")
        self.write(f"/modules/{script}", "\n".join([*lines, ""]).encode())


def add_guest_files(system: Tree, guest: Guest, kernel: Kernel) -> None:
    system.copy("/rig/agent", GUEST_SOURCES / "agent")
    system.copy("/lib/systemd/system/agent.service", GUEST_SOURCES / "agent.service")
    system.copy("/usr/local/bin/vtctl", build_guest_tool("vtctl"))
    for module in guest.spare_modules:
        system.add_modules(f"load-{module.split()[0]}", kernel, [module])
    system.add_files(guest.files)
    system.prepare_path("/tmp").mkdir(exist_ok=True)
    system.prepare_path("/tmp").chmod(0o1777)


def prepare_guest(guest: Guest, work_directory: Path) -> list[str]:
    """Write the initramfs into the directory, and return QEMU's command line."""
    display, kernel = DISPLAYS[guest.display], Kernel(guest.kernel)
    clock = "" if guest.has_real_time_clock else INSTRUCTION_CLOCK
    command = shlex.split(f"{QEMU} {clock} {display.qemu} -device virtio-{guest.pointer}-pci {guest.qemu}")
    modules = ["virtio_pci", "virtio_input", "evdev", *display.modules, *guest.modules]
    append = f"{KERNEL_ARGUMENTS} {display.append} {guest.append}"
    for head in range(display.heads):  # only a viewer can resize an output
        command += ["-vnc", f"unix:{work_directory}/vnc{head},id=vnc{head},display=gpu,head={head}"]

    initramfs = system = Tree(work_directory / "root")
    if guest.systemd:
        disk = get_debian_disk(guest.packages)
        command += ["-drive", f"file={disk}/root.img,format=raw,if=virtio,snapshot=on"]
        modules += ["virtio_blk", "crc32c_generic", "ext4"]
        append += f" {SYSTEMD_ARGUMENTS}"
        system = Tree(initramfs.root / "payload", (disk / "files").read_text().splitlines())
        for name in [*(f"system/{unit}" for unit in MASKED_UNITS),
                     *(f"system-generators/systemd-{name}-generator" for name in MASKED_GENERATORS)]:
            system.prepare_path(f"/etc/systemd/{name}").symlink_to("/dev/null")
        for unit, unit_command in UNIT_COMMANDS.items():
            system.write(f"/etc/systemd/system/{unit}.service.d/rig.conf",
                         f"[Service]\nExecStart=\nExecStart={unit_command}\n".encode())
    for tree in {initramfs, system}:
        tree.copy("/bin/busybox", Path(shutil.which("busybox") or "busybox"))
    initramfs.prepare_path("/bin/sh").symlink_to("busybox")
    initramfs.copy("/init", GUEST_SOURCES / "init")
    initramfs.add_modules("load", kernel, modules)
    for name in ("bin", "sbin", "lib", "lib64"):
        (initramfs.root / name).symlink_to(f"usr/{name}")
    add_guest_files(system, guest, kernel)
    run_shell("chmod -R a+rX .; find . | cpio -o -H newc -R 0:0 >../initrd", initramfs.root)
    shutil.rmtree(initramfs.root)
    return [*command, "-kernel", str(kernel.image(display.needs_firmware)), "-initrd", f"{work_directory}/initrd",
            "-append", append, "-serial", f"file:{work_directory}/log"]
