"""Whether the target drifts over time, and what of that a model should carry into the future."""

from dataclasses import replace

import numpy as np

from downslope.findings import Note
from downslope.tabular.data.dataset import Clock, Dataset
from downslope.tabular.data.derived import DAY
from downslope.tabular.data.inputs import DAYS_IN_YEAR
from downslope.tabular.features.additive import SAMPLE_ROWS, design, most_telling, ranks, ridge_map
from downslope.tabular.objectives.association import correlation, is_sorted

FEWEST_ROWS, FEWEST_MOMENTS = 50, 20
MOST_TRIED = 4  # columns
CYCLE_SLICES = 24
STRETCH = 50  # neighbouring rows, sampled together
DRIFT, CHANCES = 0.2, 4.0  # the least correlation of neighbours' residuals, and in standard errors
ORIGINS = (0.5, 0.65, 0.8)  # of backtests, as shares of the rows
BLOCKS, CROOKED = 10, 0.15  # of the variance between so many periods, a trend may leave this share
RECENT = 0.1  # of the rows set the latest level
CLEARLY = 0.8  # of the squared error may remain, in every backtest, for a bolder forecast to be chosen


def with_clock(dataset: Dataset, named: int | None) -> Dataset:
    """It is the time column that the user named, or a date or counter along which the target drifts."""
    inputs = dataset.inputs
    counters = (at for at in range(len(inputs.columns)) if _is_counter(dataset, at))
    tried = [named] if named is not None else [*inputs.dates, *counters][:MOST_TRIED]
    drifts = {place: _drift(dataset, place) for place in tried}
    if named is None and not any(drifts.values()):
        return dataset
    place = max(drifts, key=drifts.__getitem__)
    dataset = replace(
        dataset, inputs=replace(inputs, muted=(*inputs.muted, *_unseen_seasons(dataset, place)))
    )
    has_trend, keeps_level = _backtest(dataset, place)
    trend = Note(
        f"A straight trend in {inputs.columns[place].name!r} is carried forward, as backtests support."
    )
    clock = Clock(place, drifts[place] > 0, has_trend, keeps_level)
    return replace(dataset, clock=clock, notes=dataset.notes + (trend,) * has_trend)


def slopes(dataset: Dataset, rows: np.ndarray, place: int) -> np.ndarray:
    """The rise in each signal for a unit of time, with the other columns held still."""
    rows = _in_order(dataset, rows, place)
    terms, times = _terms(dataset, rows, place), dataset.raw[rows, place]
    spread = times.std() or 1
    terms = np.vstack([terms, (times - times.mean()) / spread])
    return ridge_map(terms, penalty=1)[-1] @ _pulls(dataset, rows) / spread


def _is_counter(dataset: Dataset, place: int) -> bool:
    if dataset.inputs.raw_levels[place] or place in (*dataset.inputs.dates, *dataset.inputs.muted):
        return False
    values = dataset.matrix[:, place]
    return is_sorted(values[:100]) and is_sorted(values) and not np.any(values % 1)


def _drift(dataset: Dataset, place: int) -> float:
    """How alike the residuals of neighbours in time are; 0 if chance could explain it."""
    rows = _in_order(dataset, np.flatnonzero(dataset.positions >= 0), place)
    if len(rows) < FEWEST_ROWS or len(np.unique(dataset.raw[rows, place])) < FEWEST_MOMENTS:
        return 0.0
    residuals = dataset.residuals(rows, without=(place, *_unseen_seasons(dataset, place)))
    if place in dataset.inputs.dates:  # the additive model's curves are too coarse for a sharp season or day
        season, is_long = (
            dataset.inputs.season(place),
            np.ptp(dataset.raw[rows, place]) > 2 * DAYS_IN_YEAR * DAY,
        )
        for part in (season, season + 2)[not is_long :]:
            slices = (ranks(dataset.raw[rows, part][None])[0] * CYCLE_SLICES).astype(int)
            residuals -= (
                np.transpose([np.bincount(slices, each)[slices] for each in residuals.T])
                / np.bincount(slices)[slices, None]
            )
    likeness = max(correlation(each[1:], each[:-1]) for each in residuals.T)
    return likeness if likeness > max(DRIFT, CHANCES / np.sqrt(len(rows))) else 0.0


def _backtest(dataset: Dataset, place: int) -> tuple[bool, bool]:
    """Whether an additive model forecasts clearly better with a trend, and from the latest level."""
    rows = _in_order(dataset, np.flatnonzero(dataset.positions >= 0), place)
    if len(rows) < FEWEST_ROWS or not np.ptp(times := dataset.raw[rows, place]):
        return False, False
    terms, signal = _terms(dataset, rows, place), _pulls(dataset, rows)
    terms, signal = (
        np.vstack([terms, (times - times.mean()) / times.std()]),
        signal / (signal.std(axis=0) + 1e-300),
    )
    errors: dict[tuple[bool, bool], list[float]] = {}
    for has_trend in (False, True)[
        : 1 + (dataset.objective.task == "regression" and _is_straight(terms, signal))
    ]:
        used = terms if has_trend else terms[:-1]
        for past in (int(share * len(rows)) for share in ORIGINS):
            misses = signal - used.T @ (ridge_map(used[:, :past], penalty=1) @ signal[:past])
            levels = 0, misses[int((1 - RECENT) * past) : past].mean(axis=0)
            for keeps_level, level in enumerate(levels):
                errors.setdefault((has_trend, bool(keeps_level)), []).append(
                    np.mean((misses[past:] - level) ** 2)
                )
    best = False, False
    for way, own in errors.items():  # from the most cautious
        if np.all(np.array(own) < CLEARLY * np.array(errors[best])):
            best = way
    used = terms if best[0] else terms[:-1]
    return best[0], best[1] or _has_just_shifted(signal - used.T @ (ridge_map(used, penalty=1) @ signal))


def _has_just_shifted(misses: np.ndarray) -> bool:
    """Too lately for a backtest to have seen it, the level has moved further than it ever did before."""
    levels = np.array([part.mean(axis=0) for part in np.array_split(misses, 2 * BLOCKS)])
    earlier = levels[: int(ORIGINS[-1] * len(levels))]
    return bool(np.any(np.abs(levels[-1] - earlier.mean(axis=0)) > CHANCES * earlier.std(axis=0)))


def _is_straight(terms: np.ndarray, signal: np.ndarray) -> bool:
    """Whether the last term, time, explains nearly all the drift. Backtests alone trust a lucky swing."""
    coefficients = ridge_map(terms, penalty=1) @ signal
    misses = signal - terms.T @ coefficients
    drift = misses + terms[-1:].T * coefficients[-1]
    left, whole = (
        np.var([part.mean(axis=0) for part in np.array_split(each, BLOCKS)], axis=0)
        for each in (misses, drift)
    )
    return bool(np.any(left < CROOKED * whole))


def _in_order(dataset: Dataset, rows: np.ndarray, place: int) -> np.ndarray:
    """By time, with ties shuffled. Of many rows, stretches spread evenly."""
    rows = np.random.default_rng(0).permutation(rows[~np.isnan(dataset.raw[rows, place])])
    rows = rows[np.argsort(dataset.raw[rows, place], kind="stable")]
    return rows[np.arange(len(rows)) // STRETCH % (len(rows) // SAMPLE_ROWS + 1) == 0]


def _pulls(dataset: Dataset, rows: np.ndarray) -> np.ndarray:
    """Like `Dataset.evidence`, but of every signal, and in its units."""
    signal, weights = dataset.signal[rows], dataset.rate_weights[rows]
    return (signal - np.average(signal, axis=0, weights=weights)) * (weights / weights.mean())[:, None]


def _terms(dataset: Dataset, rows: np.ndarray, place: int) -> np.ndarray:
    levels = dataset.inputs.raw_levels
    used = np.setdiff1d(np.arange(len(levels)), (place, *dataset.inputs.muted))
    signal = dataset.evidence(rows)
    return design(*most_telling(dataset.raw[np.ix_(rows, used)].T, levels[used], signal), signal)


def _unseen_seasons(dataset: Dataset, place: int) -> tuple[int, ...]:
    """In under a year of rows, the time of year is only the date again, and would replay its drift."""
    if place not in dataset.inputs.dates:
        return ()
    times = dataset.raw[:, place]
    return (dataset.inputs.season(place),) * bool(np.nanmax(times) - np.nanmin(times) < DAYS_IN_YEAR * DAY)
