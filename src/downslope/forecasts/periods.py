"""Which periods a series has: those of the calendar, and any that its autocorrelation suggests."""

from typing import NamedTuple

import numpy as np

from downslope.forecasts.rows import changes, count, mean, outside, polynomials, ratio, zeroed
from downslope.forecasts.seasons import Season, Seasons, fit_seasons

# The evidence that a season needs. A period picked from the data had many chances to fit by luck.
EXPECTED, UNEXPECTED = 3.2, 6.0
FEWEST_CYCLES = 3  # of an unexpected period


class Seasonal(NamedTuple):
    """All the seasons of each series. They all add to its trend, or all multiply it."""

    relative: np.ndarray  # (series,)
    past: np.ndarray  # (series, cells) offsets, or the logs of factors
    hidden: np.ndarray  # (series,)
    ahead: np.ndarray  # (series,) tuples of `Season`

    def removed(self, values: np.ndarray) -> np.ndarray:
        relative = self.relative[:, None]
        return values * np.exp(-self.past * relative) - self.past * ~relative


def find_seasons(values: np.ndarray, calendar: np.ndarray) -> Seasonal:
    """`calendar` is (series, any number) of periods to expect, shortest first, with 0 for none."""
    positive = np.nanmin(values, axis=1, keepdims=True) > 0
    added = _gathered(_one_by_one(values, calendar), relative=False)
    multiplied = _gathered(
        _one_by_one(np.log(np.where(positive, values, 1)), calendar * positive), relative=True
    )
    # The form that leaves less noise wins. Noise is judged halfway between units and percentages.
    size = np.where(positive, multiplied.removed(values), 1)
    noises = [
        mean(changes(each.removed(values)) ** 2 / size) * (1 + each.hidden) for each in (added, multiplied)
    ]
    relative = positive[:, 0] & (noises[1] <= noises[0])
    return Seasonal(
        *(np.where(relative, logs.T, offsets.T).T for offsets, logs in zip(added, multiplied, strict=True))
    )


def _gathered(found: list[Seasons], relative: bool) -> Seasonal:
    size = len(found[0].period)
    ahead = (
        tuple(
            Season(each.ahead[row, : each.period[row]].copy(), relative) for each in found if each.period[row]
        )
        for row in range(size)
    )
    past, hidden = (
        np.sum([each.past for each in found], axis=0),
        np.sum([each.hidden for each in found], axis=0),
    )
    return Seasonal(np.full(size, relative), past, hidden, np.fromiter(ahead, object, size))


def _one_by_one(values: np.ndarray, calendar: np.ndarray) -> list[Seasons]:
    """Each season is sought in what those before it left."""
    seasons: list[Seasons] = []
    for periods in calendar.T:
        seasons.append(fit_seasons(values, periods * (_span(values) >= 2 * periods), EXPECTED))
        values = values - seasons[-1].past
    for clue in (changes, _off_trend):
        periods, tried = _strongest_lag(clue(values)), np.column_stack([calendar, seasons[-1].period])
        seasons.append(fit_seasons(values, periods * (periods[:, None] != tried).all(axis=1), UNEXPECTED))
        values = values - seasons[-1].past
    return seasons


def _span(values: np.ndarray) -> np.ndarray:
    return values.shape[1] - np.argmax(~np.isnan(values), axis=1)


def _off_trend(values: np.ndarray) -> np.ndarray:
    known = ~np.isnan(values)
    parabola = polynomials(np.arange(-values.shape[1], 0.0), known, degree=2)
    return np.where(known, outside(zeroed(values), parabola), np.nan)


def _strongest_lag(values: np.ndarray) -> np.ndarray:
    """The highest autocorrelation after the first negative one, if it stands out; otherwise 0."""
    cells, readings = values.shape[1], count(values)
    centred = zeroed(values - mean(values)[:, None])
    products = np.fft.irfft(np.abs(np.fft.rfft(centred, 2 << cells.bit_length())) ** 2)[:, :cells]
    likeness = ratio(products, products[:, :1])
    lags = np.arange(cells)
    allowed = np.logical_or.accumulate(likeness < 0, axis=1) & (
        lags * FEWEST_CYCLES <= _span(values)[:, None] + 1
    )
    allowed &= (
        likeness[:, np.minimum(2 * lags, cells - 1)] > 0.1 * likeness
    )  # or two freaks would make a season
    likeness = np.where(allowed, likeness, 0)
    best = likeness.max(axis=1)
    # A multiple of the period can win by chance, so take the first peak that is nearly as high.
    peaks = (likeness >= 0.9 * best[:, None]) & (likeness >= np.roll(likeness, -1, axis=1))
    return np.argmax(peaks, axis=1) * (best > np.maximum(0.2, 3.3 / np.sqrt(readings + 1)))
