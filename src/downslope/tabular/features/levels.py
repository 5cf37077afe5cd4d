"""Categories with too many levels for a feature each: every level stands for its rows' mean target."""

import numpy as np

MOST_SIGNALS = 8  # of the targets or classes, this many get a column
PRIOR_ROWS = 3.0  # a level's mean is shrunk as if it also had this many average rows
INNER_FOLDS = 5


def level_means(codes: np.ndarray, signal: np.ndarray, weights: np.ndarray, levels: int) -> np.ndarray:
    """(outputs, levels + 1) shrunken means of a centred signal. The last, for unseen and blank, is zero."""
    seen = codes >= 0
    codes, weights = codes[seen].astype(int), weights[seen]
    totals = [np.bincount(codes, weights * column, levels + 1) for column in signal[seen].T]
    repeats = np.bincount(codes, minlength=levels + 1) > 1  # or the mean would be one row's target
    return np.array(totals) * repeats / (np.bincount(codes, weights, levels + 1) + PRIOR_ROWS)


def look_up(means: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """(..., outputs, rows) from means of (..., outputs, levels + 1)."""
    return means[..., np.where(codes >= 0, codes, -1).astype(int)]


def cross_fitted(
    codes: np.ndarray, signal: np.ndarray, weights: np.ndarray, levels: int, units: np.ndarray
) -> np.ndarray:
    """(outputs, rows) level means for training rows, none of which saw its own unit's target."""
    inner = np.unique(units, return_inverse=True)[1]
    inner = np.random.default_rng(0).permutation(inner.max() + 1)[inner] % INNER_FOLDS
    values = np.zeros(signal.shape[::-1])
    for fold in range(INNER_FOLDS):
        own = inner == fold
        values[:, own] = look_up(level_means(codes[~own], signal[~own], weights[~own], levels), codes[own])
    return values
