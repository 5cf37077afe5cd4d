"""Getting the bytes of a file or of standard input, and turning bytes into text."""

import sys
from dataclasses import dataclass
from pathlib import Path

from downslope.decoding import decode
from downslope.errors import InputError
from downslope.files import PathLike
from downslope.reading import limits

HEAD_BYTES = 2**18


@dataclass(frozen=True)
class Source:
    name: str
    size: int
    head: bytes  # all of it, unless there is a path
    path: Path | None = None  # of a large file, which need not pass through memory

    @classmethod
    def open(cls, source: PathLike) -> "Source":
        path = Path(source)
        name = "standard input" if source == "-" else path.name
        try:
            if source == "-":
                data = sys.stdin.buffer.read(limits.FILE_BYTES + 1)
            else:
                size = path.stat().st_size  # zero for a pipe
                limits.check(name, size, limits.FILE_BYTES, "bytes")
                with path.open("rb") as file:
                    if size > HEAD_BYTES:
                        return cls(name, size, file.read(HEAD_BYTES) + file.readline(), path.resolve())
                    data = file.read(limits.FILE_BYTES + 1)
        except OSError as error:
            raise InputError(f"Cannot read {source}: {error.strerror or error}.") from error
        limits.check(name, len(data), limits.FILE_BYTES, "bytes")
        return cls(name, len(data), data)

    def read_bytes(self) -> bytes:
        return self.path.read_bytes() if self.path else self.head

    def read_text(self, encoding: str | None) -> tuple[str, str]:
        """The text, and the name of its encoding."""
        if decoded := decode(self.read_bytes(), self.name, encoding):
            return decoded
        raise self.not_text()

    def not_text(self) -> InputError:
        return InputError(
            f"{self.name} is not a workbook, a Parquet file, or text in UTF-8, UTF-16 or Windows-1252. "
            "If it is compressed, unpack it. If it is text, name its encoding with --encoding."
        )
