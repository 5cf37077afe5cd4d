"""Which periods a series has: those of the calendar, and any that its autocorrelation suggests."""

import numpy as np

from downslope.forecasts.rows import changes, count, mean, ratio, zeroed
from downslope.forecasts.seasons import Seasons, fit_seasons

# The evidence that a season needs. A period picked from the data had many chances to fit by luck.
EXPECTED, UNEXPECTED = 3.2, 6.0
FEWEST_CYCLES = 3  # of an unexpected period


def find_seasons(values: np.ndarray, calendar: np.ndarray) -> tuple[list[Seasons], np.ndarray]:
    """The seasons, and the values without them. Each is sought in what the one before left.

    `calendar` is (series, any number) of periods to expect, shortest first, with 0 for none.
    """
    seasons: list[Seasons] = []

    def remove(values: np.ndarray, periods: np.ndarray, needed: float) -> np.ndarray:
        season = fit_seasons(values, periods).only_where(needed)
        if not season.period.any():
            return values
        seasons.append(season)
        return season.removed(values)

    for periods in calendar.T:
        values = remove(values, periods * (_span(values) >= 2 * periods), EXPECTED)
    for clue in (changes, _off_trend):
        periods = _strongest_lag(clue(values))
        tried = np.column_stack([calendar, *(season.period for season in seasons)])
        values = remove(values, periods * (periods[:, None] != tried).all(axis=1), UNEXPECTED)
    return seasons, values


def _span(values: np.ndarray) -> np.ndarray:
    return values.shape[1] - np.argmax(~np.isnan(values), axis=1)


def _off_trend(values: np.ndarray) -> np.ndarray:
    """Less a parabola, in logs where there are any."""
    positive = ~(values <= 0).any(axis=1, keepdims=True)
    values = np.where(positive, np.log(np.where(positive, values, 1)), values)
    time = np.arange(-values.shape[1], 0) + 0 * values
    terms: list[np.ndarray] = []
    for term in (time**0 + 0 * time, time, time**2, values):
        for earlier in terms:
            term = term - earlier * ratio(mean(term * earlier), mean(earlier**2))[:, None]
        terms.append(term)
    return terms[-1]


def _strongest_lag(values: np.ndarray) -> np.ndarray:
    """The highest autocorrelation after the first negative one, if it stands out; otherwise 0."""
    cells, readings = values.shape[1], count(values)
    centred = zeroed(values - mean(values)[:, None])
    products = np.fft.irfft(np.abs(np.fft.rfft(centred, 2 << cells.bit_length())) ** 2)[:, :cells]
    likeness = ratio(products, products[:, :1])
    allowed = np.logical_or.accumulate(likeness < 0, axis=1) & (
        np.arange(cells) * FEWEST_CYCLES <= _span(values)[:, None] + 1
    )
    likeness = np.where(allowed, likeness, 0)
    best = likeness.max(axis=1)
    # A multiple of the period can win by chance, so take the first peak that is nearly as high.
    peaks = (likeness >= 0.9 * best[:, None]) & (likeness >= np.roll(likeness, -1, axis=1))
    return np.argmax(peaks, axis=1) * (best > np.maximum(0.2, 2.5 / np.sqrt(readings + 1)))
