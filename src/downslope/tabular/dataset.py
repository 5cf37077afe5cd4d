"""The rows to learn from, as numbers, and the checks that they are enough."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from downslope.errors import InputError
from downslope.findings import Finding
from downslope.reading import Table, to_matrix
from downslope.tabular.inputs import Inputs
from downslope.tabular.target import Target

FEWEST_ROWS = 5
MOST_CLASSES = 1_000
MOST_INPUTS = 10_000
LARGEST = 1e100  # beyond this, sums of squares overflow


@dataclass(frozen=True)
class Rows:
    """Parallel arrays, one entry a row."""

    raw: np.ndarray
    actual: np.ndarray  # as described at Target
    weights: np.ndarray
    positions: np.ndarray  # in the user's table; -1 for the rows of a validation table


@dataclass(frozen=True)
class Dataset:
    target: Target
    inputs: Inputs
    rows: Rows
    groups: np.ndarray | None = None  # a number for each row's subject
    times: np.ndarray | None = None
    source: str = ""
    given_names: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()

    def __len__(self) -> int:
        return len(self.rows.raw)

    @property
    def matrix(self) -> np.ndarray:
        return self.rows.raw[:, : len(self.inputs.columns)]


def build_dataset(
    table: Table,
    names: Sequence[str],
    target: Target,
    actual: np.ndarray,
    weights: np.ndarray,
    positions: np.ndarray,
) -> Dataset:
    """From a table that holds only the rows to train on, and the names of the columns on offer."""
    _check_target(target, actual)
    if len(names) > MOST_INPUTS:
        raise InputError(f"The table has {len(names):,} input columns; the limit is {MOST_INPUTS:,}.")
    offered, notes, columns = set(names), list(table.notes), []
    for column in (column for column in table.columns if column.name in offered):
        if column.identifier or column.kind == "text":
            why = "it names each row" if column.identifier else "it is free text"
            notes.append(f"Left out {column.name!r}: {why}.")
        else:
            columns.append(column)

    matrix = to_matrix(table.frame, columns)
    inputs = Inputs.of(tuple(columns), matrix)
    sizes = np.r_[np.fmax(-inputs.low, inputs.high), np.abs(actual).reshape(len(actual), -1).max(axis=0)]
    for column, size in zip((*columns, *target.columns), sizes, strict=True):
        if size > LARGEST:
            raise InputError(
                f"Column {column.name!r} reaches {size:.3g}; the limit is {LARGEST:g}. Rescale it."
            )
    varies = (inputs.high > inputs.low) | (inputs.had_blanks & ~np.isnan(inputs.low))
    notes += [
        f"Left out {columns[place].name!r}: it is the same in every row." for place in np.flatnonzero(~varies)
    ]
    if not varies.any():
        raise InputError(" ".join(["No column is left to predict from.", *notes[len(table.notes) :][:5]]))
    if not varies.all():
        matrix = matrix[:, varies]
        inputs = Inputs.of(tuple(columns[place] for place in np.flatnonzero(varies)), matrix)
    rows = Rows(inputs.raw(matrix), actual, weights, positions)
    return Dataset(target, inputs, rows, None, None, table.source, tuple(names), tuple(notes), table.findings)


def with_validation(dataset: Dataset, frame: Any, actual: np.ndarray, weights: np.ndarray) -> Dataset:
    """Append rows that are only ever held out."""
    if len(actual) < FEWEST_ROWS:
        raise InputError(
            f"The validation table has {len(actual)} usable rows; at least {FEWEST_ROWS} are needed."
        )
    extra = Rows(dataset.inputs.raw(dataset.inputs.read(frame)), actual, weights, np.full(len(actual), -1))
    pairs = zip(vars(dataset.rows).values(), vars(extra).values(), strict=True)
    return replace(dataset, rows=Rows(*(np.concatenate(pair) for pair in pairs)))


def with_class_weights(dataset: Dataset, class_weight: str | Mapping[Any, float] | None) -> Dataset:
    rows, classes = dataset.rows, dataset.target.classes
    if class_weight is None:
        return dataset
    if not classes:
        raise InputError("Class weights need a classification task, and this target is a number.")
    if class_weight == "balanced":
        training = rows.positions >= 0
        factors = 1 / np.bincount(rows.actual[training], rows.weights[training])
    elif isinstance(class_weight, Mapping) and set(class_weight) <= set(classes):
        factors = np.array([class_weight.get(label, 1.0) for label in classes], float)
        checked_weights(factors, "class_weight")
    else:
        raise InputError(
            f'class_weight must be "balanced" or weights for some of {classes}; got {class_weight!r}.'
        )
    # A class of weight zero keeps a trace of weight, so that no fold is left with none.
    factors = np.maximum(factors / factors.max(), 1e-12)
    return replace(dataset, rows=replace(rows, weights=rows.weights * factors[rows.actual]))


def checked_weights(weights: np.ndarray, what: str) -> np.ndarray:
    bad = ~np.isfinite(weights) | (weights < 0)
    if bad.any():
        raise InputError(
            f"{what} must hold numbers from 0 up, but entry {np.argmax(bad) + 1} is {weights[bad][0]}."
        )
    if not weights.any():
        raise InputError(f"{what} is zero everywhere; at least one weight must be above zero.")
    return weights


def _check_target(target: Target, actual: np.ndarray) -> None:
    count, name = len(actual), " and ".join(map(repr, target.names))
    if count < FEWEST_ROWS:
        raise InputError(
            f"Only {count} {'row (1 sample) has' if count == 1 else 'rows have'} a value for {name}. "
            f"Cross-validation needs at least {FEWEST_ROWS} rows."
        )
    if len(target.classes) == 1:
        raise InputError(
            f"{name} has only one class, {target.classes[0]!r}, so there is nothing to tell apart."
        )
    if len(target.classes) > MOST_CLASSES:
        raise InputError(
            f"{name} has {len(target.classes):,} classes; the limit is {MOST_CLASSES:,}. "
            "If it is a quantity, fit it as a regression."
        )
