"""Rolling backtests: from points all through the past, each shape forecasts what then came next."""

from dataclasses import dataclass

import numpy as np

from downslope.forecasts.points import Points
from downslope.forecasts.rows import mean, pick, ratio
from downslope.forecasts.trends import Trends

WARM_UP = 3  # points seen by the first origin
OCTAVES = 1.5  # the spread of leads whose tests speak for each other


@dataclass(frozen=True)
class Backtests:
    leads: np.ndarray  # 1, 2, 4... steps ahead
    misses: np.ndarray  # (shapes, series, leads) mean absolute
    surprise: np.ndarray  # (shapes, series, leads) mean miss, in the shape's own standard errors
    trials: np.ndarray  # (series, leads) how many tests there were that do not overlap

    def near(self, steps: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The three at (series, n) leads, by smoothing over those tested. The misses come as logs."""
        closeness = np.exp(-0.5 * (np.log2(self.leads[:, None] / steps[:, None]) / OCTAVES) ** 2)

        def smoothed(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
            return ratio((values * weights)[..., None, :] @ closeness, weights[:, None] @ closeness)[
                ..., 0, :
            ]

        log_misses = np.log(self.misses + 1e-6 * self.misses.mean(axis=0) + 1e-300)
        weights = np.sqrt(self.trials)
        return (
            smoothed(log_misses, weights),
            smoothed(self.surprise, weights),
            smoothed(self.trials, weights > 0),
        )


def backtest(trends: Trends) -> Backtests:
    points = trends.points
    leads = 2 ** np.arange(int(1 - np.nanmin(points.times) / 2).bit_length())
    results = [_at_lead(trends, lead) for lead in leads.tolist()]
    return Backtests(leads, *(np.stack(each, axis=-1) for each in zip(*results, strict=True)))


def _at_lead(trends: Trends, lead: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Every point is an origin, and its target is the first point that is at least `lead` later."""
    points = trends.points
    targets = _first_from(points, points.times + lead - 0.5)
    gaps, seen = pick(points.times, targets) - points.times, np.cumsum(points.counts > 0, axis=1)
    usable = (seen >= WARM_UP) & (gaps >= lead - 0.5) & (gaps < 2 * lead + 1)
    usable &= lead <= 1 - np.nanmin(points.times, axis=1, keepdims=True) / 2
    share = 1 / np.maximum(pick(points.counts, targets), 1)
    centre, spread = trends.ahead(slice(None), np.where(usable, gaps, 1), share)
    misses = np.abs(trends.unscaled(centre) - pick(points.values, targets))
    surprise = np.abs(centre - pick(trends.scaled, targets[None])) / spread
    trials = (usable * np.minimum(points.counts / lead, 1)).sum(axis=1)
    weights = usable * seen  # later tests count for more
    return mean(misses, weights), mean(surprise, weights), trials


def _first_from(points: Points, times: np.ndarray) -> np.ndarray:
    """The first point of each series at or after each time, or else its last."""
    sorted_times = np.nan_to_num(points.times, nan=-np.inf)
    found = np.array([row.searchsorted(wanted) for row, wanted in zip(sorted_times, times, strict=True)])
    return np.minimum(found, times.shape[1] - 1)
