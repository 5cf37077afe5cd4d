"""Categories with too many levels for a feature each: every level stands for its rows' mean target."""

import numpy as np

from downslope.tabular.features.additive import SAMPLE_ROWS, design, ridge_map
from downslope.tabular.features.encoding import look_up
from downslope.tabular.features.placement import MOST_LEVELS
from downslope.tabular.features.screening import f_statistic

PRIOR_ROWS = 3.0  # a level's mean is shrunk as if it also had this many average rows
INNER_FOLDS = 8
SWEEPS = 5
CHANCES = 3.5  # standard errors
ROWS_PER_EFFECT = 2.5  # with fewer, several categories' effects cannot be told apart
CLEANER = 0.6  # of the variance within levels may remain
MOST_ADJUSTING, ADJUSTING_CELLS = 24, 500_000  # of the other columns


def level_means(
    codes: np.ndarray, signal: np.ndarray, weights: np.ndarray, levels: int, prior: float
) -> np.ndarray:
    """(signals + 1, levels + 1) shrunken means of a centred signal, then log counts. Unseen is last."""
    seen = codes >= 0
    codes, weights = codes[seen].astype(int), weights[seen]
    totals = [np.bincount(codes, weights * column, levels + 1) for column in signal[seen].T]
    means = totals / (np.bincount(codes, weights, levels + 1) + prior)
    counts = np.bincount(codes, minlength=levels + 1)
    table = np.vstack([means, np.log1p(counts)]) * (counts > 1)  # or one row's target would show
    table[-1, counts == 0] = table[-1, counts > 0].min(initial=np.log1p(len(codes)))  # no rarer than any yet
    return table.astype("f4")


def cross_fitted(
    codes: np.ndarray,
    signal: np.ndarray,
    weights: np.ndarray,
    levels: int,
    prior: float,
    units: np.ndarray,
) -> np.ndarray:
    """(outputs, rows) level means for training rows, none of which saw its own unit's target."""
    inner = np.random.default_rng(0).permutation(units.max() + 1)[units] % INNER_FOLDS
    values = np.zeros((signal.shape[1] + 1, len(signal)), "f4")
    for fold in range(INNER_FOLDS):
        own = inner == fold
        means = level_means(codes[~own], signal[~own], weights[~own], levels, prior)
        values[:, own] = look_up(means, codes[own])
    return values


def level_signals(
    raw: np.ndarray, train: np.ndarray, levels: np.ndarray, muted: tuple[int, ...], signal: np.ndarray
) -> dict[int, tuple[np.ndarray, float]]:
    """A cleaner signal, and its prior, for large categories whose plain means other columns would blur."""
    large, others = (
        np.flatnonzero(levels > MOST_LEVELS),
        np.setdiff1d(np.flatnonzero(levels <= MOST_LEVELS), muted).astype(int),
    )
    if signal.shape[1] > 1 or not 0 < levels[large].sum() < len(train) / ROWS_PER_EFFECT:
        return {}
    some = slice(None, None, len(train) // SAMPLE_ROWS + 1)
    telling = np.argsort([-f_statistic(raw[train[some], each], signal[some]) for each in others]).astype(int)
    others = others[telling[: np.clip(ADJUSTING_CELLS // len(train), 4, MOST_ADJUSTING)]]
    categories, plain = np.nan_to_num(raw[np.ix_(train, large)].T, nan=-1), signal[:, 0]
    parts = _own_parts(categories, raw[np.ix_(train, others)].T, levels[others], plain)
    return {
        int(column): (part[:, None], _prior_rows(codes, part))
        for column, codes, part in zip(large, categories, parts, strict=True)
        if _within(codes, part) < CLEANER * _within(codes, plain)
    }


def _own_parts(
    categories: np.ndarray, others: np.ndarray, levels: np.ndarray, signal: np.ndarray
) -> np.ndarray:
    """(categories, rows): what is left of a signal for each category, once all else has had its say."""
    terms = design(others, levels, signal[:, None])
    solve, effects = ridge_map(terms, penalty=1), np.zeros(categories.shape)
    codes = [np.unique(each, return_inverse=True)[1] for each in categories]
    for _ in range(SWEEPS):
        left = signal - effects.sum(axis=0)
        left -= (solve @ left.astype("f4")) @ terms
        for own, effect in zip(codes, effects, strict=True):
            part = left + effect
            effect[:] = (np.bincount(own, part) / (np.bincount(own) + _prior_rows(own, part)))[own]
            left = part - effect
    return left + effects


def differs_by_level(codes: np.ndarray, values: np.ndarray) -> float:
    """The correlation between rows of one level; 0 if chance could explain it, even with uneven noise."""
    order = np.argsort(codes, kind="stable")
    paired, values = np.diff(codes[order]) == 0, values[order] - values.mean()
    first, second = values[:-1][paired], values[1:][paired]
    if first @ second <= CHANCES * np.linalg.norm(first * second):
        return 0.0
    return float(2 * first @ second / (first @ first + second @ second))


def _within(codes: np.ndarray, values: np.ndarray) -> float:
    _, own, sizes = np.unique(codes, return_inverse=True, return_counts=True)
    squares = np.sum((values - (np.bincount(own, values) / sizes)[own]) ** 2)
    return float(squares / (len(values) - len(sizes)) if len(values) > len(sizes) else values.var(ddof=1))


def _prior_rows(codes: np.ndarray, values: np.ndarray) -> float:
    """The shrinkage that suits these values: little where levels differ far more than their rows do."""
    between = 1 - _within(codes, values) / (values.var(ddof=1) or 1)
    return float(1 / np.clip(between, 0.02, 0.99) - 1)
