"""A pattern that repeats. Every choice about it is made by predicting each cycle from the others."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from downslope.forecasts.rows import changes, count, mean, median, ratio, zeroed

MEMORIES = (1.0, 0.8, 0.5)  # the weight that a cycle keeps for each cycle of distance
BLURS = (0.0, 0.02, 0.06)  # smoothing across phases, as a share of the period
CAUTION = 15.0  # how evenly the memories and blurs are averaged; at 2, by their likelihood


@dataclass(frozen=True)
class Season:
    effects: np.ndarray  # on steps 1, 2... of each cycle to come
    relative: bool  # the effects are logs of factors, not offsets

    def restored(self, values: np.ndarray, steps: np.ndarray) -> np.ndarray:
        effects = self.effects[(steps - 1) % len(self.effects)]
        return values * np.exp(effects) if self.relative else values + effects


@dataclass(frozen=True)
class Seasons:
    """One season, or none, for each series of a pack."""

    period: np.ndarray  # (series,) in steps; 0 for none
    relative: np.ndarray  # (series,)
    past: np.ndarray  # (series, cells) the effect on each reading
    ahead: np.ndarray  # (series, longest period)
    hidden: np.ndarray  # (series,) the variance that fitting hides, as a multiple of what it leaves
    evidence: np.ndarray  # (series,) in standard errors

    def removed(self, values: np.ndarray) -> np.ndarray:
        relative = self.relative[:, None]
        return values * np.exp(-self.past * relative) - self.past * ~relative

    def only_where(self, needed: float) -> "Seasons":
        kept = self.evidence > needed
        return Seasons(*((each.T * kept).T for each in vars(self).values()))

    def of_row(self, row: int) -> Season:
        return Season(self.ahead[row, : self.period[row]].copy(), bool(self.relative[row]))


def fit_seasons(values: np.ndarray, periods: np.ndarray) -> Seasons:
    size = len(values)
    relative, hidden, evidence = np.zeros(size, bool), np.zeros(size), np.zeros(size)
    past, ahead = np.zeros_like(values), np.zeros((size, max(periods.max(), 1)))
    for period in np.unique(periods[periods > 0]):
        rows = np.flatnonzero(periods == period)
        positive = rows[~(values[rows] <= 0).any(axis=1)]
        lowest = np.full(size, np.inf)
        for some, in_logs in ((rows, False), (positive, True)):
            if not len(some):
                continue
            fit = _fit(np.log(values[some]) if in_logs else values[some], period)
            # Misses in logs and in units compare once the first are scaled by the geometric mean.
            error = fit.error * (np.exp(2 * mean(np.log(values[some]))) if in_logs else 1)
            better = error < lowest[some]
            won = some[better]
            lowest[won], relative[won] = error[better], in_logs
            past[won], ahead[won, :period] = fit.past[better], fit.ahead[better]
            hidden[won], evidence[won] = fit.hidden[better], fit.evidence[better]
    return Seasons(periods, relative, past, ahead, hidden, evidence)


@dataclass(frozen=True)
class _Fit:
    past: np.ndarray
    ahead: np.ndarray
    error: np.ndarray  # the mean squared miss on cycles left out
    hidden: np.ndarray
    evidence: np.ndarray


def _fit(values: np.ndarray, period: int) -> _Fit:
    """Trend and season are fitted in turn. The first trend leaves out the ends, where a season tilts it."""
    cells = values.shape[1]
    trend, whole = _local_line(values, period)
    rough = mean(_by_cycle(np.where(whole, values - trend, np.nan), period).swapaxes(1, 2))
    rough = (rough - rough.mean(axis=1, keepdims=True))[:, np.arange(-cells, 0) % period]
    swings = values - _local_line(values - rough, period)[0]
    swings = _by_cycle(swings - mean(swings)[:, None], period)
    pattern, unseen = _patterns(swings)

    swings, unseen = (each.reshape(len(values), -1) for each in (swings, unseen))
    agreement = mean(swings * unseen)
    trust = np.clip(ratio(agreement, mean(unseen**2 + 0 * swings)), 0, 1)[:, None]
    misses = swings - trust * unseen
    error = mean(misses**2)
    ahead, pattern = trust * pattern[:, -1], trust * pattern.reshape(len(values), -1)
    past = pattern[:, -cells:]

    alike = np.clip(ratio(mean(misses[:, 1:] * misses[:, :-1]), error), 0, 0.99)
    independent = count(swings) * (1 - alike) / (1 + alike)
    gain = np.maximum(ratio(mean(swings**2), error + 1e-9 * mean(swings**2)) - 1, 0)
    # A cycle of uneven length, such as a monthly clean-up, fits roughly but adds jumps of its own.
    smoother = _roughness(values - past) <= 1.1 * _roughness(values)
    hidden = np.clip(ratio(error, mean((swings - pattern) ** 2), 1) - 1, 0, 3)
    return _Fit(past, ahead, error, hidden, np.sqrt(gain * independent) * smoother)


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
    return pattern - pattern.mean(axis=2, keepdims=True), unseen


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
        halves = reach, (period - 1) // 2
        return sum(
            sums[:, reach + 1 + half :][:, : len(cells)] - sums[:, reach - half :][:, : len(cells)]
            for half in halves
        )

    n, x, y = total(known), total(known * cells), total(filled)
    xx, xy = total(known * cells**2) - 2 * cells * x + cells**2 * n, total(filled * cells) - cells * y
    x = (x - cells * n).astype(float)
    slope = ratio(n * xy - x * y, n * xx.astype(float) - x * x)
    return ratio(y - slope * x, n), (n > period) & (np.abs(x) <= n * period / 16)


def _roughness(values: np.ndarray) -> np.ndarray:
    moves = changes(values)
    return mean(np.abs(moves - median(moves)[:, None]))
