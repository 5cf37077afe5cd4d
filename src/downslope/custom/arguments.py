"""From the arguments of `tune` to arrays and splits."""

from numbers import Real
from typing import Any

import jax
import numpy as np
import pandas as pd

from downslope.descent.problem import Tree
from downslope.descent.settings import check_count
from downslope.errors import InputError
from downslope.search.repeats import copies
from downslope.search.splits import Splits, dealt_folds, given_folds


def as_arrays(data: Any, name: str) -> Tree:
    """An array, a frame or a list, or a dict or tuple of them, in the types that JAX would give them."""

    def converted(leaf: Any) -> np.ndarray:
        array = np.asarray(leaf)
        if (
            isinstance(leaf, pd.DataFrame)
            and array.dtype == object
            and all(each.kind in "biuf" for each in leaf.dtypes)
        ):
            array = leaf.to_numpy(float, na_value=np.nan)
        if array.dtype.kind not in "biuf" or not array.ndim:
            raise InputError(
                f"{name} must be an array of numbers with one entry for each row. For a table with text or "
                "categories, encode those first, or use NetRegressor or NetClassifier."
            )
        if blanks := np.count_nonzero(~np.isfinite(array)):
            raise InputError(f"{name} holds NaN or infinity in {blanks:,} cells. Fill or remove them.")
        narrow = array.astype(jax.dtypes.canonicalize_dtype(array.dtype), copy=False)
        if not (np.isfinite(narrow) if array.dtype.kind == "f" else narrow == array).all():
            raise InputError(f"{name} holds numbers too large for {narrow.dtype}. Rescale them.")
        return narrow

    return jax.tree.map(converted, data, is_leaf=lambda node: isinstance(node, list))


def splits_of(X: Tree, y: Tree, cv: Any, groups: Any, seed: int) -> Splits:
    """Whole numbers in `y` are spread evenly over the folds. The final model is refitted on all rows."""
    lengths = {len(each) for each in [*jax.tree.leaves((X, y)), *([] if groups is None else [groups])]}
    if len(lengths) != 1:
        raise InputError(f"X, y and groups must have the same number of rows, but have {sorted(lengths)}.")
    rows = np.arange(lengths.pop())
    units, together = _units(X, y, groups, len(rows))
    if (units < 0).any():
        raise InputError(f"groups is blank in {np.sum(units < 0):,} rows.")
    if not isinstance(cv, Real):
        folds = given_folds(
            cv.split(rows, y, groups) if hasattr(cv, "split") else cv, rows, None if groups is None else units
        )
        return Splits(folds, units, f"the {len(folds)} given splits", refit=rows)
    check_count("cv", cv, least=2)
    has_labels = isinstance(y, np.ndarray) and y.ndim == 1 and y.dtype.kind in "biu"
    folds = dealt_folds(units, y if has_labels else np.zeros_like(rows), int(cv), seed)  # type: ignore[call-overload]
    return Splits(folds, units, f"{cv}-fold cross-validation{together}", refit=rows)


def _units(X: Tree, y: Tree, groups: Any, rows: int) -> tuple[np.ndarray, str]:
    if groups is not None:
        return pd.factorize(np.asarray(groups))[0], ", with each group's rows kept together"
    inputs, targets = (
        np.hstack([np.zeros((rows, 1), "f4"), *(leaf.reshape(rows, -1) for leaf in jax.tree.leaves(side))])
        for side in (X, y)
    )
    units = copies(inputs, targets)
    return (np.arange(rows), "") if units is None else (units, ", with repeated rows kept together")
