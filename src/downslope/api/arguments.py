"""From the arguments of an estimator's `fit`, with scikit-learn's conventions, to a dataset."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import narwhals.dependencies
import numpy as np
import pandas as pd
from sklearn.utils import check_array, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from downslope.errors import InputError
from downslope.tables import Column, type_frame
from downslope.tables.arrays import as_pandas
from downslope.tabular.dataset import Dataset, build_dataset, checked_weights, with_validation
from downslope.tabular.roles import checked_times, group_numbers
from downslope.tabular.target import Target


def is_frame(X: Any) -> bool:
    return isinstance(X, pd.DataFrame) or narwhals.dependencies.is_into_dataframe(X)


def as_frame(X: Any, names: Sequence[str] | None = None) -> pd.DataFrame:
    """An array's columns take `names`, if there are as many of them."""
    if is_frame(X):
        return as_pandas(X)
    if isinstance(X, list | tuple) and np.asarray(X).dtype.kind == "U":
        X = np.array(X, object)  # or NumPy would turn the numbers among the strings into text
    array = check_array(X, dtype=None, ensure_all_finite=False, input_name="X")
    if array.dtype == object:
        for cell in array.flat:
            if not pd.api.types.is_scalar(cell):
                raise TypeError(
                    f"Each cell of the X argument must be a string, a date or a number, not {cell!r}."
                )
    frame = as_pandas(array)
    return frame.set_axis(names, axis=1) if names is not None and len(names) == frame.shape[1] else frame


def dataset_from(
    frame: pd.DataFrame, y: Any, classify: bool, weights: Any, groups: Any, time: Any, validation: Any
) -> Dataset:
    labels = _labels(y, classify)
    time = frame[time] if isinstance(time, str) and time in frame else time
    if isinstance(time, str):
        raise InputError(f"time names the column {time!r}, which X does not have.")
    check_consistent_length(frame, labels, weights, groups, time)
    weights = np.ones(len(frame)) if weights is None else np.asarray(weights, float)
    if weights.ndim != 1:
        raise InputError(f"sample_weight must have one number for each row, not the shape {weights.shape}.")
    blank = pd.isna(labels).reshape(len(labels), -1).any(axis=1)
    kept = ~blank & (checked_weights(weights, "sample_weight") > 0)

    table = type_frame(frame if kept.all() else frame[kept])
    if blank.any():
        table = replace(table, notes=(*table.notes, f"Left out {blank.sum():,} rows with a blank target."))
    target = _target(y, labels[kept], classify)
    names = [column.name for column in table.columns]
    dataset = build_dataset(
        table, names, target, _actual(target, labels[kept]), weights[kept], np.flatnonzero(kept)
    )
    if groups is not None:
        dataset = replace(dataset, groups=group_numbers(pd.Series(column_or_1d(groups)[kept]), "groups"))
    if time is not None:
        times = type_frame(pd.DataFrame({"time": pd.Series(time)[kept]}))
        times.require_clean("time")
        dataset = replace(dataset, times=checked_times(times, times.columns[0]))
    if validation is None:
        return dataset
    held_out, actual = as_frame(validation[0], names), _labels(validation[1], classify)
    check_consistent_length(held_out, actual)
    present = ~pd.isna(actual).reshape(len(actual), -1).any(axis=1)
    return with_validation(
        dataset, held_out[present], _actual(target, actual[present]), np.ones(present.sum())
    )


def _labels(y: Any, classify: bool) -> np.ndarray:
    if y is None:
        raise InputError("Fitting requires y to be passed, but the target y is None.")
    labels = np.asarray(y)
    if labels.dtype.kind == "c":
        raise InputError("Complex data not supported: y holds complex numbers.")
    return column_or_1d(labels, warn=True) if classify else labels


def _target(y: Any, labels: np.ndarray, classify: bool) -> Target:
    names = list(y.columns) if is_frame(y) else [getattr(y, "name", None) or "y"]
    if not classify:
        count = labels.shape[1] if labels.ndim > 1 else 1
        names = names if len(names) == count else [f"y{index}" for index in range(count)]
        return Target(tuple(Column(str(name).strip(), "number") for name in names))
    labels = pd.Series(labels).infer_objects().to_numpy()
    if len(labels):
        check_classification_targets(labels)
    classes = tuple(sorted(pd.unique(labels).tolist()))
    if labels.dtype.kind in "iuf":
        return Target((Column(str(names[0]).strip(), "number"),), classes)
    return Target((Column(str(names[0]).strip(), "category", tuple(map(str, classes))),), classes)


def _actual(target: Target, labels: np.ndarray) -> np.ndarray:
    if target.classes:
        positions = pd.Index(target.classes).get_indexer(labels)
        if (positions < 0).any():
            raise InputError(
                f"The validation rows hold a class that training lacks: {labels[positions < 0][0]!r}."
            )
        return positions
    try:
        values = labels.astype(float).reshape(len(labels), len(target.columns))
    except (TypeError, ValueError) as error:
        raise InputError(f"y must hold numbers ({error}). For labels, use NetClassifier.") from error
    if not np.isfinite(values).all():
        raise InputError(
            f"y holds infinity or NaN in {np.sum(~np.isfinite(values)):,} cells. Remove those rows."
        )
    return values
