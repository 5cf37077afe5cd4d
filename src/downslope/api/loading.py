"""Opening a saved model of any kind."""

from importlib import import_module
from typing import Any

from downslope import storage
from downslope.errors import InputError
from downslope.files import PathLike

# By name, so that opening one kind does not import the others.
_RECORDS = {
    "table": ("downslope.tabular.record", "FittedTable"),
    "line": ("downslope.lines.record", "FittedLine"),
    "sequence": ("downslope.sequences.record", "FittedSequence"),
}
_WRAPPERS = {
    "table": ("downslope.api.estimators", "from_record"),
    "line": ("downslope.api.line", "Line"),
    "sequence": ("downslope.api.sequence", "SequenceModel"),
}


def load(path: PathLike) -> Any:
    """A NetRegressor, NetClassifier, Line or SequenceModel, whichever was saved. Loading runs no code."""
    record = load_record(path)
    return _named(*_WRAPPERS[storage.kind_of(path)])(record)


def load_record(path: PathLike) -> Any:
    kind = storage.kind_of(path)
    if kind not in _RECORDS:
        raise InputError(f"{path} holds a {kind}, not a model.")
    return storage.load(path, kind, _named(*_RECORDS[kind]))


def _named(module: str, name: str) -> Any:
    return getattr(import_module(module), name)
