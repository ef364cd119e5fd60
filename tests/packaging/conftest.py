"""These tests run make as a user would, on a fresh clone of the last commit."""

import os
import shutil

import pytest

from shell import PROJECT, make, run


@pytest.fixture(scope="session", autouse=True)
def clean_environment():
    """Removes the variables of the make that started these tests."""
    for name in ("MAKEFLAGS", "MAKELEVEL", "MFLAGS", "BUILD", "CC", "CFLAGS", "LDFLAGS", "FEATURES", "MATH"):
        os.environ.pop(name, None)


@pytest.fixture(scope="session")
def clone(clean_environment, tmp_path_factory):
    directory = tmp_path_factory.mktemp("clone")
    run("git", "clone", "--quiet", PROJECT.as_uri(), directory)
    return directory


@pytest.fixture(scope="session")
def prefix(clone, tmp_path_factory):
    """An installation whose source and build directories no longer exist."""
    directory = tmp_path_factory.mktemp("prefix")
    source = tmp_path_factory.mktemp("source") / "barecube"
    run("git", "clone", "--quiet", clone.as_uri(), source)
    make(source, "install", f"PREFIX={directory}", "CFLAGS=-O2")
    shutil.rmtree(source)
    return directory
