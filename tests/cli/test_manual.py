"""The manual, help and completion, against the program and its source."""

import re
import subprocess

import pytest

import option_lists
from harness import PROGRAM, ROOT, run


@pytest.mark.parametrize("page", option_lists.PAGES, ids=lambda page: page.name)
def test_the_manual_lists_the_current_options(page):
    assert page.read_text(encoding="utf-8") == option_lists.generate_page(page), "run tests/cli/option_lists.py"


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name)
def test_links_resolve_and_contain_the_named_functions(page):
    text = page.read_text(encoding="utf-8")
    for function, link in re.findall(r"(?:`(\w+)`\s+in\s+)?\[[^]]*\]\(([^):#]+)[#)]", text):
        assert (page.parent / link).exists()
        assert not function or f" {function}(" in (page.parent / link).read_text(encoding="utf-8")


def test_the_full_help_names_every_option_within_80_columns():
    text = run("--help-all").stdout
    assert all(option_lists.format_usage(option) in text for option in option_lists.read_table())
    assert max(map(len, text.splitlines())) <= 80


def test_the_short_help_fits_one_screen_and_names_real_options():
    text = run("--help").stdout
    lines = text.splitlines()
    assert lines[0] == "Examples:" and len(lines) <= 23 and max(map(len, lines)) <= 80
    assert set(re.findall(r"--([a-z-]+)", text)) <= {option["name"] for option in option_lists.read_table()}


def test_every_default_and_listed_value_is_accepted():
    """Each default comes last, since some of the other values exclude each other."""
    arguments = []
    for option in option_lists.read_table():
        values = [value for value in (*option["values"].split("|"), option["default"]) if value not in ("-", "FILE")]
        if option["scope"] != "command":
            arguments += [f"--{option['name']}={value}" for value in values]
    assert len(arguments) > 80
    run(*arguments, "--version")


@pytest.mark.parametrize("words, expected", [
    (["--shadi"], "--shading"), (["--no-p"], "--no-pointer"), (["--shading", "f"], "flat"),
    (["--rotate", "=", "1"], "180"), (["--fov", ""], ""), (["--lock", "tr"], "triangle"), (["c"], "chair.glb cube ctl"),
    (["--config", "c"], "chair.glb"), (["ctl", "s"], "set status screenshot screen"),
    (["ctl", "set", "si"], "size simd"), (["ctl", "screenshot", "c"], "chair.glb"),
    (["ctl", "set", "text", "=", "a", "proj"], "projection"), (["ctl", "set", "shading", "=", "f"], "flat"),
    (["ctl", "--control", "x", "screen", ""], "on off"), (["ctl", "set", "lock", ""], "yes no"),
])
def test_completion(tmp_path, words, expected):
    (tmp_path / "chair.glb").touch()
    script = '''. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _barecube "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[*]}"'''
    result = subprocess.run(["bash", "-c", script, ROOT / "packaging/barecube.bash", PROGRAM, *words], cwd=tmp_path,
                            capture_output=True, text=True, check=True)
    assert (result.stdout.strip(), result.stderr) == (expected, "")
