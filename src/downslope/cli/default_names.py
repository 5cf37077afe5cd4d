"""Output names that the user did not choose. Whatever already has such a name is set aside, not lost."""

import hashlib
import re
from contextlib import suppress
from itertools import count
from pathlib import Path

from downslope.cli.output import tell
from downslope.files import PROTECTED, PathLike

_PACKED = (".gz", ".bz2", ".xz", ".zst", ".zip")
_TIMINGS = re.compile(rb"[\d,.]+ s(?=<|econds[:,])")  # as a report shows them


def stem_of(data: PathLike, if_piped: str) -> str:
    """What outputs are named after: sales, for sales.csv or sales.csv.gz."""
    path = Path(data)
    return if_piped if str(data) == "-" else Path(path.stem if path.suffix in _PACKED else path).stem


def by_default(path: Path) -> Path:
    """The path of a file or a folder, which is protected until the command ends."""
    ours: set[bytes] = set()  # a model that is saved as it trains replaces only itself
    copies: dict[tuple[Path, bytes], Path] = {}

    def set_aside(old: Path, new: Path) -> None:
        ours.add(result := _fingerprint(new))
        if copy := copies.pop((old, result), None):
            copy.unlink()
            tell(f"This run came out the same, so {copy.name} is not needed.")
        if old.exists() and (earlier := _fingerprint(old)) not in ours:
            names = (old.with_stem(f"{old.stem}.earlier-{number}") for number in count(1))
            copy = next(name for name in names if not name.exists() or _fingerprint(name) == earlier)
            if not copy.exists():
                copies[old, earlier] = old.rename(copy)
            tell(f"The earlier {old.name} is kept as {copy.name}.")

    PROTECTED[path.resolve()] = set_aside
    return path


def _fingerprint(file: Path) -> bytes:
    """The same for two runs that differ only in how long they took."""
    from downslope.storage.container import timeless

    with suppress(ValueError, LookupError):  # not a model
        return timeless(file)
    return hashlib.sha256(_TIMINGS.sub(b"", file.read_bytes())).digest() if file.is_file() else b""
