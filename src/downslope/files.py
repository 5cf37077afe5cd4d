"""Writing files so that nothing is lost."""

import os
import secrets
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile

from downslope.errors import InputError

PathLike = str | os.PathLike[str]

UNFINISHED: set[Path] = set()  # scratch files, for a process that must leave without unwinding
# Files, and folders of files, that may not simply be replaced: what to do first, given the old and the new.
PROTECTED: dict[Path, Callable[[Path, Path], None]] = {}


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` once the block has written all of it."""
    if _is_stream(Path(path)):
        yield Path(path)
        return
    target = Path(path).resolve()
    scratch = target.with_name(f".{secrets.token_hex(6)}.partial{target.suffix}")
    UNFINISHED.add(scratch)
    try:
        # A private file must stay private when it is replaced.
        scratch.touch(mode=target.stat().st_mode & 0o777 | 0o600 if target.exists() else 0o666)
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        if protect := PROTECTED.get(target) or PROTECTED.get(target.parent):
            protect(target, scratch)
        scratch.replace(target)
    except OSError as error:
        raise _unwritable(path, error) from error
    finally:
        if scratch.exists():
            scratch.unlink()
        UNFINISHED.discard(scratch)


def check_outputs(outputs: Iterable[PathLike | None], inputs: Iterable[PathLike | None] = ()) -> None:
    """Refuse, before any work is done, outputs that cannot be written or would replace a file in use."""
    taken = [(Path(path), "is also an input") for path in inputs if path is not None]
    for path in (Path(path) for path in outputs if path is not None):
        if path.is_dir():
            raise InputError(f"Cannot write {path}: it is a folder. Give a file name.")
        if _is_stream(path):
            continue
        for other, reason in taken:
            if path.resolve() == other.resolve() or (
                path.exists() and other.exists() and path.samefile(other)
            ):
                raise InputError(f"Will not write {path}: it {reason}. Choose another name.")
        try:
            TemporaryFile(dir=path.resolve().parent).close()
        except OSError as error:
            raise _unwritable(path, error) from error
        taken.append((path, "is named for two outputs"))


def _is_stream(path: Path) -> bool:
    """Devices and pipes, such as /dev/stdout, are written to and never replaced."""
    return path.is_char_device() or path.is_fifo()


def _unwritable(path: PathLike, error: OSError) -> InputError:
    return InputError(f"Cannot write {path}: {error.strerror or error}.")
