"""What of a drift to carry past the last row, as told by backtests of an additive model."""

import numpy as np

from downslope.tabular.data.dataset import Dataset
from downslope.tabular.features.additive import SAMPLE_ROWS, design, most_telling, ridge_map

FEWEST_ROWS = 50
STRETCH = 50  # neighbouring rows, sampled together
ORIGINS = np.arange(0.3, 0.95, 0.1)  # of backtests, as shares of the rows
PERIODS = 10
STEADY = 3.0  # standard errors of the rise from period to period; a random walk seldom passes this
SHIFTED = 4.0  # standard deviations of the earlier periods' levels
CLEARLY = 0.8  # of the squared error may remain, for a trend to be carried


def backtest(dataset: Dataset, place: int) -> tuple[bool, float]:
    """Whether to carry a trend, and what share of the latest level's departure from the average lasts."""
    rows = in_time_order(dataset, np.flatnonzero(dataset.positions >= 0), place)
    if len(rows) < FEWEST_ROWS or not np.ptp(dataset.raw[rows, place]):
        return False, 0.0
    terms, signal = _terms(dataset, rows, place), _signal(dataset, rows)
    signal /= signal.std(axis=0) + 1e-300
    error, lasting = _forecast(terms[:-1], signal)
    if dataset.objective.task == "regression" and _rises_steadily(terms, signal):
        with_trend, lasting_beside_it = _forecast(terms, signal)
        if with_trend < CLEARLY * error:
            return True, lasting_beside_it
    return False, lasting


def trend_slopes(dataset: Dataset, rows: np.ndarray, place: int) -> np.ndarray:
    """The rise in each output for a unit of time, with the other columns held still."""
    rows = in_time_order(dataset, rows, place)
    solve = ridge_map(_terms(dataset, rows, place), penalty=1)
    return solve[-1] @ _signal(dataset, rows) / (dataset.raw[rows, place].std() or 1)


def in_time_order(dataset: Dataset, rows: np.ndarray, place: int) -> np.ndarray:
    """With ties shuffled. Of many rows, stretches spread evenly."""
    rows = np.random.default_rng(0).permutation(rows[~np.isnan(dataset.raw[rows, place])])
    rows = rows[np.argsort(dataset.raw[rows, place], kind="stable")]
    return rows[np.arange(len(rows)) // STRETCH % (len(rows) // SAMPLE_ROWS + 1) == 0]


def _forecast(terms: np.ndarray, signal: np.ndarray) -> tuple[float, float]:
    """The squared error over all backtests, and the share of the latest level that gives it."""
    latest, later = [], []
    for past in (ORIGINS * len(signal)).astype(int):
        misses = _misses(terms, signal, past)
        latest.append(misses[past - len(signal) // (2 * PERIODS) : past].mean(axis=0))
        later.append(misses[past : past + len(signal) // 4])
    lasting = np.sum([each.mean(axis=0) for each in later] * np.array(latest)) / (
        np.sum(np.square(latest)) or 1
    )
    lasting = round(float(np.clip(lasting, 0, 1)), 1)
    error = sum(np.mean((misses - lasting * level) ** 2) for misses, level in zip(later, latest, strict=True))
    # A shift can be too recent for any backtest to have seen it last.
    levels = _levels(_misses(terms, signal, len(signal)), 2 * PERIODS)
    earlier = levels[: 3 * len(levels) // 4]
    has_shifted = np.any(np.abs(levels[-1] - earlier.mean(axis=0)) > SHIFTED * earlier.std(axis=0))
    return float(error), 1.0 if has_shifted else lasting


def _rises_steadily(terms: np.ndarray, signal: np.ndarray) -> bool:
    """Or falls. Backtests alone would trust a lucky swing."""
    others = terms[:-1].T @ (ridge_map(terms, penalty=1) @ signal)[:-1]
    rises = np.diff(_levels(signal - others, PERIODS), axis=0)
    return bool(np.any(np.abs(rises.mean(axis=0)) > STEADY * rises.std(axis=0, ddof=1) / np.sqrt(len(rises))))


def _misses(terms: np.ndarray, signal: np.ndarray, past: int) -> np.ndarray:
    return signal - terms.T @ (ridge_map(terms[:, :past], penalty=1) @ signal[:past])


def _levels(values: np.ndarray, periods: int) -> np.ndarray:
    return np.array([part.mean(axis=0) for part in np.array_split(values, periods)])


def _signal(dataset: Dataset, rows: np.ndarray) -> np.ndarray:
    """Centred, weighted, and on the scale of a network's outputs."""
    signal, weights = dataset.objective.as_outputs(dataset.signal[rows]), dataset.rate_weights[rows]
    return (signal - np.average(signal, axis=0, weights=weights)) * (weights / weights.mean())[:, None]


def _terms(dataset: Dataset, rows: np.ndarray, place: int) -> np.ndarray:
    """Of the other columns, and last the standardised time."""
    levels, times, signal = dataset.inputs.raw_levels, dataset.raw[rows, place], dataset.evidence(rows)
    used = np.setdiff1d(
        np.arange(len(levels)), (place, *dataset.inputs.muted, *dataset.unseen_season(rows, place))
    )
    terms = design(*most_telling(dataset.raw[np.ix_(rows, used)].T, levels[used], signal), signal)
    return np.vstack([terms, (times - times.mean()) / (times.std() or 1)])
