"""Runs make and other programs."""

import os
import subprocess
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
# The variables of `make test-minimal`, so that ccache supplies the objects.
MINIMAL = ["FEATURES=", "MATH=fixed", "CFLAGS=-O1 -g -fno-var-tracking", "variants=scalar_fixed"]


def run(*command, status=0, cwd=None, umask=-1, **environment):
    """Checks the exit status, and returns standard output and standard error together."""
    result = subprocess.run([str(word) for word in command], cwd=cwd, env=os.environ | environment, umask=umask,
                            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                            timeout=1800)
    assert result.returncode == status, result.stdout
    return result.stdout


def make(directory, *arguments, **options):
    return run("make", f"-j{len(os.sched_getaffinity(0))}", *arguments, cwd=directory, **options)


def list_symbols(file, *options):
    """Returns a set of (name, nm's type letter)."""
    rows = (line.split() for line in run("nm", "--format=posix", *options, file).splitlines())
    return {(row[0].partition("@")[0], row[1]) for row in rows if len(row) > 1 and len(row[1]) == 1}
