"""Slow downloads and builds, kept between runs. Delete the directory to rebuild them."""

import fcntl
import hashlib
import os
import shlex
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "barecube-vm"
# Containers disable apt's binary cache, and each command then parses the package lists for seconds.
APT_OPTIONS = f"-o Dir::Cache::pkgcache={shlex.quote(str(CACHE))}/apt.bin"


def run_shell(script: str, directory: Path | None = None) -> str:
    result = subprocess.run(["bash", "-eo", "pipefail", "-c", f"PATH=$PATH:/usr/sbin; {script}"], cwd=directory,
                            text=True, stdin=subprocess.DEVNULL, capture_output=True)
    if result.returncode:
        raise RuntimeError(f"failed: {script}\n{result.stderr[-2000:]}")
    return result.stdout


def get_digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def get_or_build(name: str, build: Callable[[Path], None]) -> Path:
    """Return the directory of that name, which is built once and created atomically."""
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(CACHE / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (CACHE / name).is_dir():
            with tempfile.TemporaryDirectory(dir=CACHE) as temporary_directory:
                directory = Path(temporary_directory, "new")
                directory.mkdir()
                build(directory)
                directory.rename(CACHE / name)
    return CACHE / name
