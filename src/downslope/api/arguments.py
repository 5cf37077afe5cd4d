"""From the arguments of an estimator's `fit`, with scikit-learn's conventions, to a dataset."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import narwhals.dependencies
import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionDtype
from sklearn.utils import check_array, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from downslope.errors import InputError
from downslope.reading import Column, find_column, to_matrix, type_frame
from downslope.reading.schema.arrays import as_pandas
from downslope.tabular.dataset import Dataset, build_dataset, checked_weights, with_validation
from downslope.tabular.roles import group_numbers, times_of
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
    check_consistent_length(frame, labels, weights, groups, time)
    weights = np.ones(len(frame)) if weights is None else np.asarray(weights, float)
    if weights.ndim != 1:
        raise InputError(f"sample_weight must have one number for each row, not the shape {weights.shape}.")
    blank = _blank(labels)
    kept = ~blank & (checked_weights(weights, "sample_weight") > 0)

    table = type_frame(frame if kept.all() else frame[kept])
    if blank.any():
        table = replace(table, notes=(*table.notes, f"Left out {blank.sum():,} rows with a blank target."))
    names = [column.name for column in table.columns]
    target = _target(y, labels[kept], classify, names)
    dataset = build_dataset(
        table, names, target, _actual(target, labels[kept]), weights[kept], np.flatnonzero(kept)
    )
    if groups is not None:
        dataset = replace(dataset, groups=group_numbers(pd.Series(column_or_1d(groups)[kept]), "groups"))
    if time is not None:
        dataset = replace(
            dataset, times=times_of(type_frame(pd.DataFrame({"time": pd.Series(time)[kept]})), "time")
        )
    return dataset if validation is None else _validated(dataset, validation)


def column_or_values(frame: pd.DataFrame, given: Any) -> Any:
    if not isinstance(given, str):
        return given
    names = [str(name) for name in frame.columns]
    return frame.iloc[:, names.index(find_column(names, given))]


def for_stratifying(y: Any) -> Any:
    """A splitter refuses blank labels. Those rows are left out afterwards, so a neighbour's will do."""
    labels = pd.Series(_labels(y, classify=True))
    return labels.ffill().bfill().infer_objects() if labels.hasnans else y


def _validated(dataset: Dataset, validation: Any) -> Dataset:
    if not (isinstance(validation, tuple | list) and len(validation) == 2):
        raise InputError(f"validation must be a pair (X, y), not {type(validation).__name__}.")
    if dataset.groups is not None or dataset.times is not None:
        raise InputError("validation is a split already, so it cannot be combined with groups or time.")
    target, (X, y) = dataset.target, validation
    y = to_matrix(y, target.columns) if is_frame(y) and len(target.columns) > 1 else y
    frame, labels = as_frame(X, dataset.given_names), _labels(y, bool(target.classes))
    check_consistent_length(frame, labels)
    present = ~_blank(labels)
    return with_validation(dataset, frame[present], _actual(target, labels[present]), np.ones(present.sum()))


def _labels(y: Any, classify: bool) -> np.ndarray:
    if y is None:
        raise InputError("Fitting requires y to be passed, but the target y is None.")
    # Among blanks, NumPy would turn whole numbers into floats, and NaN into the word "nan".
    keep_types = classify and (isinstance(y, list) or isinstance(getattr(y, "dtype", None), ExtensionDtype))
    labels = np.array(list(y), object) if keep_types else np.asarray(y)
    if labels.dtype.kind == "c":
        raise InputError("Complex data not supported: y holds complex numbers.")
    return column_or_1d(labels, warn=True) if classify else labels


def _blank(labels: np.ndarray) -> np.ndarray:
    return pd.isna(labels).reshape(len(labels), -1).any(axis=1)


def _target(y: Any, labels: np.ndarray, classify: bool, inputs: list[str]) -> Target:
    taken = {name.casefold() for name in inputs}
    unnamed = next(name for name in ("y", "target", "target of the fit") if name not in taken)
    names = list(y.columns) if is_frame(y) else [getattr(y, "name", None) or unnamed]
    if not classify:
        count = labels.shape[1] if labels.ndim > 1 else 1
        names = names if len(names) == count else [f"{unnamed}_{index}" for index in range(count)]
        return Target(tuple(Column(str(name).strip(), "number") for name in names))
    labels = pd.Series(labels).infer_objects().to_numpy()
    if len(labels) and labels.dtype.kind not in "biuf" and not isinstance(labels[0], str):
        raise InputError(f"Unknown label type {type(labels[0]).__name__}. Convert y with astype(str).")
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
