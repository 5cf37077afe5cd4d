"""The model file. Loading is driven by the schema and by the caller's class, so a file cannot name code."""

import io
from typing import Any, BinaryIO, TypeVar

import cattrs
import numpy as np
from cattrs.cols import is_namedtuple, namedtuple_dict_structure_factory
from cattrs.preconf.json import make_converter

from downslope.errors import InputError
from downslope.files import PathLike, replacing
from downslope.storage import container, format_1
from downslope.storage.schema import conform

__all__ = ["dumps", "kind_of", "load", "loads", "save"]

Record = TypeVar("Record")

_converter = make_converter()
_converter.register_structure_hook(np.ndarray, lambda array, _: array)
_converter.register_structure_hook_factory(is_namedtuple, namedtuple_dict_structure_factory)


def save(path: PathLike, kind: str, record: object) -> None:
    data = dumps(kind, record)
    with replacing(path) as scratch:
        scratch.write_bytes(data)


def dumps(kind: str, record: object) -> bytes:
    tensors: dict[str, np.ndarray] = {}
    return container.pack(kind, conform(record, kind, tensors, writing=True), tensors)


def kind_of(path: PathLike) -> str:
    """Which kind of model a file holds: "table", "line" or "sequence"."""
    with container.opened(path) as file:
        return container.read_header(file, path)["__metadata__"]["kind"]


def load(path: PathLike, kind: str, record_type: type[Record]) -> Record:
    with container.opened(path) as file:
        return _read(file, path, kind, record_type)


def loads(data: bytes, kind: str, record_type: type[Record]) -> Record:
    return _read(io.BytesIO(data), "The pickled model", kind, record_type)


def _read(file: BinaryIO, name: PathLike, kind: str, record_type: type[Record]) -> Record:
    header = container.read_header(file, name)
    if (found := header["__metadata__"]["kind"]) != kind:
        raise InputError(f"{name} holds a {found} model, but this needs a {kind} model.")
    try:
        version, document, tensors = container.unpack(header, file)
        document = format_1.migrate(kind, document, tensors) if version == 1 else document
        record: Any = _converter.structure(conform(document, kind, tensors), record_type)
        if hasattr(record, "try_out"):
            record.try_out()
    except (
        cattrs.BaseValidationError,
        ArithmeticError,
        AttributeError,
        LookupError,
        TypeError,
        ValueError,
    ) as error:
        reason = str(error) if isinstance(error, container.Damage) else "its parts do not fit together"
        raise container.damaged(name, reason) from error
    return record
