"""Records a shared library's ABI, or checks that the library is backward compatible with a recorded one.

New functions and enumerators are compatible. So are struct members that take the place of a trailing member named
`reserved`, as long as the struct keeps its size. abidiff judges everything else.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

ABIDW = ["abidw", "--drop-private-types", "--drop-undefined-syms", "--no-corpus-path", "--no-comp-dir-path",
         "--no-show-locs", "--no-elf-needed", "--no-parameter-names", "--type-id-style", "hash"]


def dump_abi(library: Path, header_directory: Path) -> str:
    """header_directory must be spelled as it was for the compiler."""
    # --headers-dir compares base names only, and so would take src/model/model.h for a public header.
    header_options = [word for path in header_directory.glob("*.h") for word in ("--header-file", str(path))]
    abi = subprocess.run([*ABIDW, *header_options, library], check=True, stdout=subprocess.PIPE, text=True).stdout
    if "<data-member" not in abi:
        sys.exit(f"{library} has no debug information for the structs in {header_directory}")
    return abi


def get_offset(member: ElementTree.Element) -> int:
    return int(member.attrib["layout-offset-in-bits"])


def find_reserved_offsets(abi: ElementTree.Element) -> dict[str, int]:
    """Maps each struct that ends in a member named `reserved` to that member's offset in bits."""
    return {struct.attrib["name"]: get_offset(member) for struct in abi.iter("class-decl")
            for member in struct.findall("data-member")[-1:] if member.find("var-decl[@name='reserved']") is not None}


def remove_reserved_tails(abi: ElementTree.Element, offsets: dict[str, int]) -> None:
    """Each struct's size is an attribute of its own, so abidiff still compares that."""
    for struct in abi.iter("class-decl"):
        if struct.attrib["name"] in offsets:
            for member in struct.findall("data-member"):
                if get_offset(member) >= offsets[struct.attrib["name"]]:
                    struct.remove(member)


def is_compatible(baseline_text: str, current_text: str) -> bool:
    baseline, current = ElementTree.fromstring(baseline_text), ElementTree.fromstring(current_text)
    offsets = find_reserved_offsets(baseline)
    with tempfile.TemporaryDirectory() as directory:
        paths = [Path(directory, "baseline.abi"), Path(directory, "current.abi")]
        for abi, path in zip((baseline, current), paths):
            remove_reserved_tails(abi, offsets)
            ElementTree.ElementTree(abi).write(path)
        return subprocess.run(["abidiff", "--no-default-suppression", "--no-added-syms", *paths]).returncode == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["check", "update"])
    parser.add_argument("library", type=Path)
    parser.add_argument("header_directory", type=Path)
    parser.add_argument("baseline", type=Path)
    arguments = parser.parse_args()
    abi = dump_abi(arguments.library, arguments.header_directory)
    if arguments.action == "update":
        arguments.baseline.write_text(abi)
    elif is_compatible(arguments.baseline.read_text(), abi):
        print(f"{arguments.library.name} is compatible with {arguments.baseline}")
    else:
        sys.exit(f"{arguments.library.name} breaks the ABI in {arguments.baseline}. If that is intended, raise the "
                 "major version and run `make update-abi`.")


if __name__ == "__main__":
    main()
