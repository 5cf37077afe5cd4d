"""Opening a saved model of any kind."""

from pkgutil import resolve_name
from typing import Any

from downslope import storage
from downslope.errors import InputError
from downslope.files import PathLike

# Each kind's record and its wrapper. By name, so that opening one kind does not import the others.
_KINDS = {
    "table": ("tabular.fitted.record:FittedTable", "api.estimators:from_record"),
    "line": ("lines.record:FittedLine", "api.line:Line"),
    "sequence": ("sequences.record:FittedSequence", "api.sequence:SequenceModel"),
}


def load(path: PathLike) -> Any:
    """A NetRegressor, NetClassifier, Line or SequenceModel, whichever was saved. Loading runs no code."""
    record = load_record(path)
    return resolve_name(f"downslope.{_KINDS[storage.kind_of(path)][1]}")(record)


def load_record(path: PathLike) -> Any:
    if (kind := storage.kind_of(path)) not in _KINDS:
        raise InputError(f"{path} holds a {kind}, not a model.")
    return storage.load(path, kind, resolve_name(f"downslope.{_KINDS[kind][0]}"))
