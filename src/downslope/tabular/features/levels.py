"""Categories with too many levels for a feature each: every level stands for its rows' mean target."""

import numpy as np

MOST_SIGNALS = 8  # of the targets or classes, this many get a column
PRIOR_ROWS = 3.0  # a level's mean is shrunk as if it also had this many average rows
INNER_FOLDS = 8


def level_means(codes: np.ndarray, signal: np.ndarray, weights: np.ndarray, levels: int) -> np.ndarray:
    """(signals + 1, levels + 1) shrunken means of a centred signal, then log counts. Unseen is last."""
    seen = codes >= 0
    codes, weights = codes[seen].astype(int), weights[seen]
    totals = [np.bincount(codes, weights * column, levels + 1) for column in signal[seen].T]
    counts, means = (
        np.bincount(codes, minlength=levels + 1),
        totals / (np.bincount(codes, weights, levels + 1) + PRIOR_ROWS),
    )
    return (np.vstack([means, np.log1p(counts)]) * (counts > 1)).astype(
        "f4"
    )  # or a mean would be one row's target


def look_up(means: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """(..., outputs, rows) from means of (..., outputs, levels + 1)."""
    return means[..., np.where(codes >= 0, codes, -1).astype(int)]


def cross_fitted(
    codes: np.ndarray, signal: np.ndarray, weights: np.ndarray, levels: int, units: np.ndarray
) -> np.ndarray:
    """(outputs, rows) level means for training rows, none of which saw its own unit's target."""
    inner = np.random.default_rng(0).permutation(units.max() + 1)[units] % INNER_FOLDS
    values = np.zeros((signal.shape[1] + 1, len(signal)), "f4")
    for fold in range(INNER_FOLDS):
        own = inner == fold
        values[:, own] = look_up(level_means(codes[~own], signal[~own], weights[~own], levels), codes[own])
    return values
