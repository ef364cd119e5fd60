"""make install and make uninstall."""

import json
import re
import stat

import pytest

from shell import MINIMAL, PROJECT, make, run


@pytest.fixture(scope="module")
def make_minimal(clone):
    """Runs make on a build that is quick to compile, under a umask that would hide the files from other users."""
    return lambda *arguments: make(clone, *MINIMAL, *arguments, umask=0o077)


def list_files(directory):
    return {str(path.relative_to(directory)) for path in directory.rglob("*") if path.is_symlink() or not path.is_dir()}


@pytest.mark.parametrize("model", ["stl-ascii.stl", "glb-webp.glb", "dae-z-up.dae"])
def test_an_installation_draws_models_after_its_clone_is_deleted(prefix, model):
    path = PROJECT / "tests/data/awkward" / model
    stats = run(prefix / "bin/barecube", path, "--output", "memory", "--stats", cwd="/")
    assert json.loads(stats)["triangles"] > 0


def test_another_prefix_keeps_its_own_configuration(prefix):
    unit = (prefix / "lib/systemd/system/barecube.service").read_text()
    assert f"ExecStart={prefix}/bin/barecube " in unit and f"--config {prefix}/etc/barecube.conf" in unit
    assert (prefix / "etc/barecube.conf").is_file()


def test_destdir_receives_every_file_and_is_embedded_in_none(make_minimal, tmp_path):
    staging_directory = tmp_path / "a packager's directory"
    make_minimal("install", f"DESTDIR={staging_directory}", "PREFIX=/usr")
    assert list_files(staging_directory) >= {
        "etc/barecube.conf", "etc/barecube-splash.conf", "usr/bin/barecube", "usr/lib/libbarecube.so.2",
        "usr/lib/systemd/system/barecube-splash-quit.service", "usr/share/man/man1/barecube.1",
        "usr/lib/systemd/system/barecube-sysrq.socket", "usr/lib/systemd/system/barecube-sysrq@.service",
        "usr/share/man/man5/barecube.conf.5", "usr/share/bash-completion/completions/barecube",
        "usr/share/doc/barecube/examples/own_screen.c", "usr/share/doc/barecube/options.md",
    }
    for path in staging_directory.rglob("*"):
        assert path.stat().st_mode & stat.S_IROTH, path
        if path.is_file():
            assert bytes(tmp_path) not in path.read_bytes(), path
            assert not re.search(rb"@(\w+DIR|PREFIX|VERSION|PRIVATE_LIBS)@", path.read_bytes()), path


def test_a_source_directory_may_have_any_name(clone, tmp_path):
    sibling, source = tmp_path / "my", tmp_path / "my friend's code"
    sibling.mkdir()
    run("git", "clone", "--quiet", clone.as_uri(), source)
    make(source, *MINIMAL, "deb")
    assert sibling.is_dir()
    package, = source.glob("build/barecube_*.deb")
    assert "libc6" in run("dpkg-deb", "--field", package, "Depends")
    make(source, *MINIMAL, "BUILD=build/deb", "test-cli", "PYTEST_FLAGS=-k test_help")


def test_uninstall_removes_all_that_install_wrote(make_minimal, tmp_path):
    make_minimal("install", f"DESTDIR={tmp_path}")
    assert "usr/local/bin/barecube" in list_files(tmp_path)
    make_minimal("uninstall", f"DESTDIR={tmp_path}")
    assert list(tmp_path.rglob("*barecube*")) == []


def test_an_edited_configuration_survives_install_and_uninstall(make_minimal, tmp_path):
    make_minimal("install", f"DESTDIR={tmp_path}")
    configuration = tmp_path / "etc/barecube.conf"
    configuration.write_text("preset = facets\n")
    make_minimal("install", f"DESTDIR={tmp_path}")
    assert "has been edited" in make_minimal("uninstall", f"DESTDIR={tmp_path}")
    assert list_files(tmp_path) == {"etc/barecube.conf"}
    assert configuration.read_text() == "preset = facets\n"
