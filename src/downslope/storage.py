"""The model file: a record's arrays in safetensors, and the rest of it as JSON in the metadata.

A record is a tree of frozen dataclasses, named tuples, tuples, plain values and NumPy arrays. Loading is
driven by the annotations of the class that the caller asks for, so a file cannot name code to run.
"""

import hashlib
import json
from pathlib import Path
from typing import Any, TypeVar

import cattrs
import numpy as np
import safetensors
import safetensors.numpy
from cattrs.cols import namedtuple_dict_structure_factory, namedtuple_dict_unstructure_factory
from cattrs.preconf.json import make_converter

from downslope.errors import InputError
from downslope.files import PathLike, replacing

FORMAT_VERSION = 1

Record = TypeVar("Record")


def save(path: PathLike, kind: str, record: object) -> None:
    arrays: dict[str, np.ndarray] = {}

    def store(array: np.ndarray) -> str:
        name = str(len(arrays))
        arrays[name] = np.asarray(array, order="C")  # safetensors scrambles any other layout
        return name

    converter = _converter()
    converter.register_unstructure_hook(np.ndarray, store)
    text = json.dumps(converter.unstructure(record), default=lambda scalar: scalar.item())
    metadata = {
        "format": "downslope",
        "version": str(FORMAT_VERSION),
        "kind": kind,
        "record": text,
        "sha256": _digest(text, arrays),
    }
    with replacing(path) as scratch:
        scratch.write_bytes(safetensors.numpy.save(arrays, metadata))


def kind_of(path: PathLike) -> str:
    """Which kind of model a file holds: "table", "line" or "sequence"."""
    return _read(path, with_arrays=False)[0]["kind"]


def load(path: PathLike, kind: str, record_type: type[Record]) -> Record:
    metadata, arrays = _read(path, with_arrays=True)
    if metadata["kind"] != kind:
        raise InputError(f"{path} holds a {metadata['kind']} model, but this needs a {kind} model.")
    if _digest(metadata["record"], arrays) != metadata["sha256"]:
        raise _damaged(path, "its checksum does not match")
    converter = _converter()
    converter.register_structure_hook(np.ndarray, lambda name, _: arrays[name])
    try:
        return converter.structure(json.loads(metadata["record"]), record_type)
    except (cattrs.BaseValidationError, KeyError, TypeError, ValueError) as error:
        raise _damaged(path, "its record is incomplete") from error


def _read(path: PathLike, with_arrays: bool) -> tuple[dict[str, str], dict[str, np.ndarray]]:
    if not Path(path).is_file():
        raise InputError(f"There is no model file at {path}.")
    try:
        with safetensors.safe_open(path, framework="numpy") as file:
            metadata = file.metadata() or {}
            _check_header(path, metadata)
            names = file.keys() if with_arrays else []
            return metadata, {name: file.get_tensor(name) for name in names}
    except safetensors.SafetensorError as error:
        raise _damaged(path, "it is cut short, or another kind of file") from error


def _check_header(path: PathLike, metadata: dict[str, str]) -> None:
    if metadata.get("format") != "downslope" or not metadata.get("version", "").isdecimal():
        raise _damaged(path, "it has no downslope header")
    if int(metadata["version"]) > FORMAT_VERSION:
        raise InputError(
            f"{path} was saved by a newer downslope, in format {metadata['version']}; "
            f"this one reads up to format {FORMAT_VERSION}. Upgrade downslope to open it."
        )
    if not {"kind", "record", "sha256"} <= metadata.keys():
        raise _damaged(path, "its header is incomplete")


def _converter() -> cattrs.Converter:
    """Named tuples are stored by field name, like dataclasses, so that fields can be added later."""

    def is_named_tuple(annotation: Any) -> bool:
        return isinstance(annotation, type) and hasattr(annotation, "_fields")

    converter = make_converter()
    converter.register_unstructure_hook_factory(is_named_tuple, namedtuple_dict_unstructure_factory)
    converter.register_structure_hook_factory(is_named_tuple, namedtuple_dict_structure_factory)
    return converter


def _digest(text: str, arrays: dict[str, np.ndarray]) -> str:
    digest = hashlib.sha256(text.encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name}{array.dtype}{array.shape}".encode())
        digest.update(array.tobytes())
    return digest.hexdigest()


def _damaged(path: PathLike, reason: str) -> InputError:
    return InputError(f"{path} is damaged or is not a downslope model: {reason}. Restore it or train again.")
