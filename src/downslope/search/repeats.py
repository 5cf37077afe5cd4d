"""Telling copied rows, which must not be split between folds, from rows that are alike by nature."""

import math

import numpy as np
import pandas as pd

AGREEMENT = 0.95  # natural twins sometimes differ in their target; copies never do
LOOSE = 0.8  # where nearly every row has an exact twin, as if the whole table had been copied


def copies(matrix: np.ndarray, actual: np.ndarray) -> np.ndarray | None:
    """A number for each row, shared by rows with the same inputs; None if there are no copies."""
    rows = len(matrix)
    inputs, targets = pd.DataFrame(matrix, copy=False), pd.DataFrame(actual.reshape(rows, -1))
    alike = _numbered(inputs)
    if not min(20, rows // 4) <= alike.max() + 1 < rows:
        return None
    same = _numbered(targets.assign(inputs=alike))
    input_twins, full_twins = np.bincount(alike)[alike] - 1, np.bincount(same)[same] - 1
    repeated = input_twins > 0
    if np.mean(full_twins[repeated] / input_twins[repeated]) < (
        LOOSE if np.mean(full_twins > 0) > 0.9 else AGREEMENT
    ):
        return None
    expected = rows * _chance_of_a_match(inputs)
    too_many = full_twins.mean() > 2 * expected or expected * _chance_of_a_match(targets) < 0.5
    return alike if too_many else None


def _numbered(frame: pd.DataFrame) -> np.ndarray:
    return pd.factorize(pd.util.hash_pandas_object(frame, index=False))[0]


def _chance_of_a_match(frame: pd.DataFrame) -> float:
    """Between two rows, if the columns were independent."""
    return math.prod((frame[name].value_counts(normalize=True, dropna=False) ** 2).sum() for name in frame)
