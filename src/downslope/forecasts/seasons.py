"""A pattern that repeats. Every choice about it is made by predicting each cycle from the others."""

from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from downslope.forecasts.rows import count, mean, median, ratio, roughness, zeroed

MEMORIES = (1.0, 0.8, 0.5)  # the weight that a cycle keeps for each cycle of distance
BLURS = (0.0, 0.02, 0.06)  # smoothing across phases, as a share of the period
CAUTION = 15.0  # how evenly the memories and blurs are averaged; at 2, by their likelihood
FREAK = 6.0  # times the mean miss
LEAST_GAIN = 0.02  # of the variance, however long the series


@dataclass(frozen=True)
class Season:
    effects: np.ndarray  # on steps 1, 2... of each cycle to come
    relative: bool  # the effects are logs of factors, not offsets

    def restored(self, values: np.ndarray, steps: np.ndarray) -> np.ndarray:
        effects = self.effects[(steps - 1) % len(self.effects)]
        return values * np.exp(effects) if self.relative else values + effects


class Seasons(NamedTuple):
    """One season, or none, for each series of a pack."""

    period: np.ndarray  # (series,) in steps; 0 for none
    past: np.ndarray  # (series, cells) the effect on each reading
    ahead: np.ndarray  # (series, period or more)
    hidden: np.ndarray  # (series,) the variance that fitting hides, as a multiple of what it leaves


def fit_seasons(values: np.ndarray, periods: np.ndarray, needed: float) -> Seasons:
    """Only those with the evidence that is `needed` are kept."""
    size = len(values)
    seasons = Seasons(0 * periods, np.zeros_like(values), np.zeros((size, periods.max())), np.zeros(size))
    for period in np.unique(periods[periods > 0]):
        rows = np.flatnonzero(periods == period)
        fit, evidence = _fit(values[rows], period)
        rows, kept = rows[evidence > needed], evidence > needed
        seasons.period[rows], seasons.hidden[rows] = period, fit.hidden[kept]
        seasons.past[rows], seasons.ahead[rows, :period] = fit.past[kept], fit.ahead[kept]
    return seasons


def _fit(values: np.ndarray, period: int) -> tuple[Seasons, np.ndarray]:
    """With its evidence: how far it beats no season on cycles left out, in something like standard errors."""
    size, cells = values.shape
    swings = _swings(values, period)
    pattern, unseen = (each.reshape(size, -1) for each in _patterns(swings))
    swings = swings.reshape(size, -1)
    trust = np.clip(ratio(mean(swings * unseen), mean(unseen**2 + 0 * swings)), 0, 1)[:, None]
    pattern, misses = trust * pattern, swings - trust * unseen
    error = mean(misses**2)
    hidden = np.clip(ratio(error, mean((swings - pattern) ** 2), 1) - 1, 0, 3)
    cycles = pattern.reshape(size, -1, period)
    cycles = cycles - cycles.mean(axis=2, keepdims=True)
    past = cycles.reshape(size, -1)[:, -cells:]

    alike = np.clip(ratio(mean(misses[:, 1:] * misses[:, :-1]), error), 0, 0.99)
    # Misses count for less if neighbours are alike, or if a few large ones outweigh the rest.
    even = np.minimum(ratio(3 * error**2, mean((misses**2) ** 2), 1), 1)
    independent = count(swings) * even * (1 - alike) / (1 + alike)
    gain = np.maximum(ratio(mean(swings**2), error + 1e-18 * mean(values**2)) - 1, 0)
    # A cycle of uneven length fits roughly, but taking it out adds jumps of its own.
    useful = (gain > LEAST_GAIN) & (roughness(values - past) <= 1.1 * roughness(values))
    return Seasons(np.full(size, period), past, cycles[:, -1], hidden), np.sqrt(gain * independent) * useful


def _swings(values: np.ndarray, period: int) -> np.ndarray:
    """(series, cycles, phases) about the trend. The first trend leaves out the ends, which a season tilts."""
    trend, whole = _local_line(values, period)
    rough = zeroed(median(_by_cycle(np.where(whole, values - trend, np.nan), period).swapaxes(1, 2)))
    rough = rough[:, np.arange(-values.shape[1], 0) % period]
    swings = _by_cycle(values - _local_line(values - rough, period)[0], period)
    # A freak reading must not come back every cycle.
    usual = median(swings.swapaxes(1, 2))[:, None]
    most = FREAK * mean(np.abs(swings - usual).reshape(len(values), -1))[:, None, None]
    swings = np.clip(swings, usual - most, usual + most)
    return swings - mean(swings.reshape(len(values), -1))[:, None, None]


def _patterns(swings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each cycle's pattern, with its own readings and without. All are (series, cycles, phases)."""
    size, _, period = swings.shape
    known = np.stack([zeroed(swings), ~np.isnan(swings)])
    blurred = [_blurred(known, blur * period) for blur in BLURS if blur == 0 or blur * period > 0.5]
    fits = []
    for memory, own in product(MEMORIES, blurred):
        others = _earlier(own, memory) + _earlier(own[..., ::-1, :], memory)[..., ::-1, :]
        fits.append([ratio(*(others + own)), ratio(*others)])
    patterns = np.array(fits)
    errors = mean(((swings - patterns[:, 1]) ** 2).reshape(len(fits), size, -1))
    votes = ratio(errors.min(axis=0), errors, 1) ** (count(swings.reshape(size, -1)) / CAUTION)
    pattern, unseen = np.einsum("fs,fkscp->kscp", votes / votes.sum(axis=0), patterns)
    return pattern, unseen


def _earlier(cycles: np.ndarray, memory: float) -> np.ndarray:
    """For each cycle, the fading sum of those before it. Each pass doubles how far back that goes."""
    total = np.zeros_like(cycles)
    total[..., 1:, :] = memory * cycles[..., :-1, :]
    for back in 2 ** np.arange(cycles.shape[-2].bit_length()):
        total[..., back:, :] += memory**back * total[..., :-back, :]
    return total


def _blurred(cycles: np.ndarray, width: float) -> np.ndarray:
    if not width:
        return cycles
    period = cycles.shape[-1]
    kernel = np.exp(-0.5 * (np.fft.fftfreq(period, 1 / period) / width) ** 2) + 1e-9
    return np.fft.irfft(np.fft.rfft(cycles) * np.fft.rfft(kernel), period)


def _by_cycle(values: np.ndarray, period: int) -> np.ndarray:
    padded = np.pad(values, ((0, 0), (-values.shape[1] % period, 0)), constant_values=np.nan)
    return padded.reshape(len(values), -1, period)


def _local_line(values: np.ndarray, period: int) -> tuple[np.ndarray, np.ndarray]:
    """A line through the cycle around each cell, and whether most of that cycle has readings."""
    cells, reach = np.arange(values.shape[1]), period // 2
    known, filled = (~np.isnan(values)).astype(np.int64), zeroed(values)

    def total(terms: np.ndarray) -> np.ndarray:
        """Twice the window's sum. With an even period its two ends are one phase, and count half each."""
        sums = np.cumsum(np.pad(terms, ((0, 0), (reach + 1, reach))), axis=1)
        ends = [sums[:, start:][:, : len(cells)] for start in (0, 1 - period % 2, period, 2 * reach + 1)]
        return ends[3] + ends[2] - ends[1] - ends[0]

    n, x, y = total(known), total(known * cells), total(filled)
    xx, xy = total(known * cells**2) - 2 * cells * x + cells**2 * n, total(filled * cells) - cells * y
    x = (x - cells * n).astype(float)
    slope = ratio(n * xy - x * y, n * xx.astype(float) - x * x)
    return ratio(y - slope * x, n), (n > period) & (np.abs(x) <= n * period / 16)
