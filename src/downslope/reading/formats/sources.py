"""A file or standard input as a stream of bytes, unpacked if it is compressed."""

import bz2
import gzip
import io
import lzma
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from downslope.errors import InputError
from downslope.files import PathLike
from downslope.reading import limits

BLOCK_BYTES = 2**19
BATCH_ROWS = 2**15  # for formats that are not cut by bytes

_UNPACKERS: dict[bytes, Any] = {
    b"\x1f\x8b": gzip.open,
    **{b"BZh%d1AY" % level: bz2.open for level in range(1, 10)},
    b"\xfd7zXZ": lzma.open,
    b"\x28\xb5\x2f\xfd": lambda file: io.BufferedReader(pa.CompressedInputStream(file, "zstd")),
}
_WORKBOOK_MEMBERS = {"[Content_Types].xml", "mimetype"}


@dataclass
class Source:
    name: str
    stream: Any
    whole: bool  # whether its table must fit in memory
    size: int = 0  # if known
    done: int = 0

    def starts_with(self, *signatures: bytes) -> bool:
        return self.stream.peek(8).startswith(signatures)

    def blocks(self) -> Iterator[bytes]:
        """Each ends a line."""
        while block := self.stream.read(BLOCK_BYTES * (4 if self.whole else 1)) + self.stream.readline():
            self.done += len(block)
            limits.check(self.name, self.done * self.whole, limits.FILE_BYTES, "bytes")
            yield block

    def seekable(self) -> Any:
        return self.stream if self.size else io.BufferedReader(io.BytesIO(b"".join(self.blocks())))


@contextmanager
def open_source(path: PathLike, whole: bool = True) -> Iterator[Source]:
    piped = str(path) == "-"
    name = "standard input" if piped else Path(path).name
    try:
        size = 0 if piped else Path(path).stat().st_size
        limits.check(name, size * whole, limits.FILE_BYTES, "bytes")
        with nullcontext(sys.stdin.buffer) if piped else Path(path).open("rb") as file:
            source = Source(name, file if hasattr(file, "peek") else io.BufferedReader(file), whole, size)
            if source.starts_with(b"PK\x03\x04"):
                source = Source(name, _unzipped(source.seekable(), name), whole)
            unpack = next((each for start, each in _UNPACKERS.items() if source.starts_with(start)), None)
            yield Source(name, unpack(source.stream), whole) if unpack else source
    except (OSError, EOFError, lzma.LZMAError, zipfile.BadZipFile, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {name if piped else path}: {reason}.") from error


def _unzipped(stream: Any, name: str) -> Any:
    """The one file in an archive. A workbook is a zip too, and stays as it is."""
    archive = zipfile.ZipFile(stream)
    if _WORKBOOK_MEMBERS.intersection(archive.namelist()):
        stream.seek(0)
        return stream
    members = [each for each in archive.namelist() if each[-1] != "/" and "/." not in f"/{each}"]
    if len(members) != 1:
        raise InputError(f"{name} holds {len(members)} files. Unpack it, and name the one with the table.")
    try:
        return archive.open(members[0])
    except RuntimeError as error:  # a password, or a rare method of compression
        raise InputError(f"Cannot read {name}: {error}. Unpack it first.") from error
