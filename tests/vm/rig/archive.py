"""Random access to a sorted tar file in multi-block xz. Decompressing the kernel's whole source takes a minute."""

import bisect
import io
import lzma
import re
import shlex
import tarfile
from pathlib import Path

from .cache import run_shell

XZ_STREAM_HEADER_SIZE = 12
USTAR_MAGIC_OFFSET = 257


def find_tar_header(data: bytes) -> int | None:
    offsets = (magic.start() - USTAR_MAGIC_OFFSET for magic in re.finditer(b"ustar[ \0]", data))
    return next((offset for offset in offsets if offset % tarfile.BLOCKSIZE == 0), None)


class BlockArchive:
    def __init__(self, path: Path) -> None:
        self._data = path.read_bytes()
        listing = run_shell(f"xz --robot --list --verbose {shlex.quote(str(path))}")
        rows = [line.split("\t") for line in listing.splitlines()]
        self._extents = [(int(row[4]), int(row[6])) for row in rows if row[0] == "block"]

    def _decompress(self, index: int, max_length: int = -1) -> bytes:
        offset, size = self._extents[index]
        stream = self._data[:XZ_STREAM_HEADER_SIZE] + self._data[offset:offset + size]
        return lzma.LZMADecompressor().decompress(stream, max_length)

    def _get_first_path(self, index: int) -> list[str]:
        """Return the path components of the first member that starts in this block or a later one."""
        for max_length in 2**20, -1:
            data = self._decompress(index, max_length)
            if (offset := find_tar_header(data)) is not None:
                return data[offset:offset + tarfile.LENGTH_NAME].rstrip(b"\0").decode().split("/")
        return self._get_first_path(index + 1)

    def read_files(self, prefix: str) -> dict[str, bytes]:
        """Return the regular files whose paths start with prefix, by their base names."""
        first, last = (bisect.bisect(range(len(self._extents)), path.split("/"), key=self._get_first_path)
                       for path in (prefix, f"{prefix}~"))
        # The last match can continue into the next block.
        data = b"".join(map(self._decompress, range(first - 1, last + 1)))
        files = {}
        with tarfile.open(fileobj=io.BytesIO(data[find_tar_header(data):])) as archive:
            for member in archive:
                if member.name.startswith(prefix) and (stream := archive.extractfile(member)):
                    files[Path(member.name).name] = stream.read()
                elif member.name.split("/") > f"{prefix}~".split("/"):
                    break
        return files
