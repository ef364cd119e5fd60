"""Root file systems of the host's Debian release: one bootstrap with systemd, and an overlay for each package set."""

import shlex
from collections.abc import Iterable, Sequence
from pathlib import Path

from .cache import APT_OPTIONS, get_digest, get_or_build, run_shell

BOOTSTRAP = """. /etc/os-release; suite=$VERSION_CODENAME
    mirror=$(apt-get {apt_options} indextargets --format '$(REPO_URI)' "Codename: $suite" 'Origin: Debian' | sed -n 1p)
    mmdebstrap --mode=root --variant=essential --include=systemd-sysv,udev,dbus --dpkgopt=force-unsafe-io \
        --dpkgopt='path-exclude=/usr/share/locale/*' --dpkgopt='path-exclude=/usr/lib/*/gconv/*' \
        --dpkgopt='path-exclude=/usr/lib/udev/hwdb.d/*' $suite tree "deb $mirror $suite main"
    chroot tree useradd -m -u 1000 -G video,input user
    # Under emulation, compiling the seccomp filters of systemd's own services takes seconds at each boot.
    sed -i -E '/^(SystemCall|Restrict|Protect|Private|MemoryDeny|LockPersonality|IPAddress|DeviceAllow)/d' \
        tree/lib/systemd/system/systemd-{{journald,logind,udevd}}.service"""


def run_with_overlay(script: str, lower_layers: Sequence[Path], directory: Path) -> str:
    """Run script in directory, with an overlay mounted on root/ in a private namespace. Changes go to upper/."""
    lower_directories = ":".join(map(str, lower_layers))
    return run_shell("mkdir -p upper work root; unshare --mount bash -eo pipefail -c " + shlex.quote(f"""
        mount -t overlay -o lowerdir={lower_directories},upperdir=upper,workdir=work overlay root
        {script}"""), directory)


def get_debian_layers(packages: Iterable[str]) -> list[Path]:
    """Return the overlay's lower directories, topmost first, for a system with systemd, "user" and packages."""
    names = " ".join(sorted(packages))

    def bootstrap(directory: Path) -> None:
        run_shell(BOOTSTRAP.format(apt_options=APT_OPTIONS), directory)

    def install(directory: Path) -> None:
        # dpkg unpacks in the order given, so it takes --force-depends to unpack a package before its Pre-Depends.
        run_with_overlay(f"""mkdir -p root/packages/partial
            apt-get -o Dir::Cache=$PWD -o Dir::Cache::archives=$PWD/root/packages \
                -o Dir::State::status=$PWD/root/var/lib/dpkg/status \
                install --yes --download-only --no-install-recommends {names}
            mount -t proc proc root/proc
            env -i PATH=/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive chroot root sh -ec '
                dpkg --unpack --force-depends /packages/*.deb; dpkg --configure --pending; rm -r /packages'""",
                         [base], directory)

    base = get_or_build(f"debian-{get_digest(BOOTSTRAP)}", bootstrap) / "tree"
    return [get_or_build(f"layer-{get_digest(BOOTSTRAP + names)}", install) / "upper", base]


def get_debian_disk(packages: Iterable[str]) -> Path:
    """Return a directory with root.img, an ext4 image of get_debian_layers(packages), and the list of its files."""
    layers = get_debian_layers(packages)

    def build(directory: Path) -> None:
        run_with_overlay("""(cd root; find . | cut -c2-) >files
            mke2fs -q -t ext4 -O ^has_journal,^metadata_csum -E lazy_itable_init=0 -d root root.img 1G""",
                         layers, directory)

    return get_or_build(f"disk-{get_digest(str(layers))}", build)
