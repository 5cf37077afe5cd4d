"""Walking a record, or a document read from a file, along `schema.toml`, which explains its notation."""

import re
import tomllib
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import numpy as np

from downslope.storage.container import Damage, Tensors

SCHEMA = tomllib.loads(Path(__file__).with_name("schema.toml").read_text(encoding="utf-8"))
SCALARS: dict[str, Any] = {
    "text": str,
    "int": Integral,
    "number": Real,
    "flag": Integral,
    "label": str | Real,
}
DTYPES = {"float": "f", "int": "iu", "bool": "b"}
_TYPE = re.compile(r"(\w+)(?:\[(.*?)\])? ?(.*)")


def conform(value: Any, kind: str, tensors: Tensors, writing: bool = False) -> Any:
    """What the schema lists of `value`, checked. Arrays and their names in `tensors` change places."""

    names: dict[int, str] = {}

    def walk(value: Any, notation: str, path: str, sizes: dict[str, int]) -> Any:
        def require(condition: object) -> None:
            if not condition:
                raise Damage(f"{path or kind} should be {notation}")

        if value is None:
            return require(notation.endswith("?"))
        name, axes, rest = _TYPE.findall(notation.removesuffix("?"))[0]
        if name in ("list", "map"):
            require(isinstance(value, dict if name == "map" else list | tuple))
            require(_fits((len(value),), axes or "_", sizes))
            items = value.items() if name == "map" else enumerate(value)
            walked = {key: walk(item, rest, f"{path}.{key}", dict(sizes)) for key, item in items}
            return walked if name == "map" else list(walked.values())
        if axes:
            array: Any = tensors.get(value) if isinstance(value, str) else value
            require(isinstance(array, np.ndarray) and array.dtype.kind in DTYPES[name])
            require(_fits(array.shape, axes, sizes))
            if writing and names.setdefault(id(array), path) == path:  # one that recurs is stored once
                tensors[path] = np.asarray(array, order="C")  # safetensors scrambles any other layout
            return names[id(array)] if writing else array
        if name in SCALARS:
            value = value.item() if isinstance(value, np.generic) else value
            require(isinstance(value, SCALARS[name]))
            return value
        given = (
            value
            if isinstance(value, dict)
            else value._asdict()
            if hasattr(value, "_fields")
            else vars(value)
        )
        for fields in (SCHEMA[option] for option in notation.removesuffix("?").split(" | ")):
            if all(key in given or each.endswith("?") for key, each in fields.items()):
                keys = [key for key in fields if key in given]
                return {
                    key: walk(given[key], fields[key], f"{path}.{key}".lstrip("."), sizes) for key in keys
                }
        return require(False)

    return walk(value, kind, "", {})


def _fits(shape: tuple[int, ...], axes: str, sizes: dict[str, int]) -> bool:
    names = axes.removeprefix("...").split()
    shape = shape[len(shape) - len(names) :] if axes.startswith("...") else shape
    return len(shape) == len(names) and all(
        name == "_" or size == (int(name) if name.isdigit() else sizes.setdefault(name, size))
        for name, size in zip(names, shape, strict=True)
    )
