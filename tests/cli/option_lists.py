#!/usr/bin/python3
"""Writes the manual's lists of options from the program's own table. Run it after changing an option."""

import csv
import itertools
import re
from pathlib import Path
from typing import Callable, Iterator

import harness

Option = dict[str, str]


def read_table() -> list[Option]:
    return list(csv.DictReader(harness.run("--describe").stdout.splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE))


def group_options(table: list[Option]) -> Iterator[tuple[str, Iterator[Option]]]:
    return itertools.groupby(table, lambda option: option["group"])


def format_usage(option: Option) -> str:
    if option["argument"] == "-":
        return f"--{'[no-]' if option['default'] == 'yes' else ''}{option['name']}"
    return f"--{option['name']} {option['argument']}"


def has_default(option: Option) -> bool:
    return option["scope"] != "command" and option["default"] != "-"


def get_scope(option: Option) -> str:
    return "model" if option["per_model"] == "yes" else "live" * (option["scope"] == "live")


def format_markdown(table: list[Option]) -> Iterator[str]:
    for group, options in group_options(table):
        yield from ("", f"### {group}", "", "| Option | Default | Scope | Meaning |", "|---|---|---|---|")
        for option in options:
            cells = (f"`{format_usage(option)}`".replace("|", r"\|"), f"`{option['default']}`" * has_default(option),
                     get_scope(option), option["help"])
            yield f"| {' | '.join(cells)} |"
    yield ""


def format_roff(table: list[Option]) -> Iterator[str]:
    for group, options in group_options(table):
        yield f".SS {group}"
        for option in options:
            name, _, argument = format_usage(option).replace("-", r"\-").partition(" ")
            yield from (".TP", rf"\fB{name}\fR" + (rf" \fI{argument}\fR" if argument else ""))
            yield option["help"] + (rf" [\fB{option['default']}\fR]" if has_default(option) else "")
            if option["scope"] == "start":
                yield "(read once)"
            if get_scope(option) == "model":
                yield "(per model)"


PAGES: dict[Path, Callable[[list[Option]], Iterator[str]]] = {
    harness.ROOT / "docs/options.md": format_markdown,
    harness.ROOT / "docs/man/barecube.1.in": format_roff,
}


def generate_page(page: Path) -> str:
    """The page's text, with the present options between its two marks."""
    lines = "".join(line + "\n" for line in PAGES[page](read_table()))
    text, count = re.subn(r"(BEGIN OPTIONS[^\n]*\n).*?(^[^\n]*END OPTIONS)", lambda marks: marks[1] + lines + marks[2],
                          page.read_text(encoding="utf-8"), flags=re.DOTALL | re.MULTILINE)
    if count != 1:
        raise ValueError(f"{page} has lost its marks")
    return text


if __name__ == "__main__":
    for path in PAGES:
        path.write_text(generate_page(path), encoding="utf-8")
