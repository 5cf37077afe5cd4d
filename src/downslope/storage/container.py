"""The safetensors file around a document: its header, version and checksum."""

import hashlib
import json
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import safetensors.numpy

from downslope.errors import InputError
from downslope.files import PathLike

VERSION = 2
DOCUMENT = "document"  # the tensor that holds the JSON, since a header may not exceed 100 MB

Tensors = dict[str, np.ndarray]


class Damage(ValueError):
    """Its text completes "The file is damaged:"."""


def pack(kind: str, document: Any, tensors: Tensors) -> bytes:
    tensors = {**tensors, DOCUMENT: np.frombuffer(json.dumps(document).encode(), np.uint8)}
    metadata = {"format": "downslope", "version": str(VERSION), "kind": kind, "sha256": _digest("", tensors)}
    return safetensors.numpy.save(tensors, metadata)


def opened(path: PathLike) -> BinaryIO:
    if not Path(path).is_file():
        raise InputError(f"There is no model file at {path}.")
    return Path(path).open("rb")


def read_header(file: BinaryIO, name: PathLike) -> dict[str, Any]:
    """Not by safetensors, which refuses the largest headers that format 1 wrote."""
    available, _, length = file.seek(0, 2), file.seek(0), int.from_bytes(file.read(8), "little")
    try:
        header = json.loads(file.read(length) if length < available else b"")
        metadata = header["__metadata__"]
        version, is_ours = (
            int(metadata["version"]),
            metadata["format"] == "downslope" and metadata["kind"].isalpha(),
        )
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise damaged(name, "it is cut short, or another kind of file") from error
    if not is_ours or version < 1:
        raise damaged(name, "it has no downslope header")
    if version > VERSION:
        raise InputError(
            f"{name} was saved by a newer downslope, in format {version}; "
            f"this one reads up to format {VERSION}. Upgrade downslope to open it."
        )
    return header


def unpack(header: dict[str, Any], rest: BinaryIO) -> tuple[int, Any, Tensors]:
    """The version, the document and the tensors."""
    metadata, listing = header.pop("__metadata__"), json.dumps(header).encode()
    try:
        tensors = safetensors.numpy.load(len(listing).to_bytes(8, "little") + listing + rest.read())
    except (safetensors.SafetensorError, KeyError, TypeError) as error:  # the last two for an unknown dtype
        raise Damage("it is cut short, or its tensors are not as listed") from error
    inline = metadata.get("record", "")  # where format 1 has its document
    if _digest(inline, tensors) != metadata["sha256"]:
        raise Damage("its checksum does not match")
    return int(metadata["version"]), json.loads(inline or tensors[DOCUMENT].tobytes()), tensors


def timeless(path: PathLike) -> bytes:
    """A digest of all that a model file holds, apart from how long its training took."""
    with opened(path) as file:
        _, document, tensors = unpack(read_header(file, path), file)
    untimed = json.loads(json.dumps(document), object_hook=lambda fields: fields | {"seconds": 0})
    return _digest(
        json.dumps(untimed), {name: each for name, each in tensors.items() if name != DOCUMENT}
    ).encode()


def damaged(name: PathLike, reason: str) -> InputError:
    return InputError(f"{name} is damaged or is not a downslope model: {reason}. Restore it or train again.")


def _digest(text: str, tensors: Tensors) -> str:
    digest = hashlib.sha256(text.encode())
    for name, array in sorted(tensors.items()):
        digest.update(f"{name}{array.dtype}{array.shape}".encode())
        digest.update(array.tobytes())
    return digest.hexdigest()
