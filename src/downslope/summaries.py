"""What reports draw, in a form that gives no row away and does not grow with the table."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from downslope.ranking import Detection

CELLS = 40  # the most across a chart
ROWS_PER_GROUP, MOST_GROUPS = 25, 12
MOST_CONFUSED = 10
BINS = 10


@dataclass(frozen=True)
class Dots:
    """Points, counted in the cells of a grid whose lines fall on round numbers."""

    cells: np.ndarray  # (occupied cells, 3) the centre's x and y, and the group
    counts: np.ndarray

    @classmethod
    def of(cls, x: np.ndarray, y: np.ndarray, group: np.ndarray | int = 0) -> Self:
        points = np.column_stack(np.broadcast_arrays(_centres(x), _centres(y), group))
        return cls(*np.unique(points[np.isfinite(points).all(axis=1)], axis=0, return_counts=True))

    def only(self, kept: np.ndarray) -> "Dots":
        return Dots(self.cells[kept], self.counts[kept])


@dataclass(frozen=True)
class Misses:
    """How the predictions of one quantity differ from the truth."""

    rmse: float
    r_squared: float
    median: float  # of the misses' sizes
    actual: Dots  # against the prediction, like the next two
    residuals: Dots
    trend: np.ndarray  # (groups of rows, 2) the mean prediction and the mean miss

    @classmethod
    def of(cls, predicted: np.ndarray, actual: np.ndarray, weights: np.ndarray | None = None) -> Self:
        misses, groups = actual - predicted, min(len(actual) // ROWS_PER_GROUP, MOST_GROUPS)
        parts = np.array_split(np.argsort(predicted), groups) if groups >= 3 else []
        return cls(
            rmse=float(np.sqrt(np.average(misses**2, weights=weights))),
            r_squared=r_squared(predicted, actual, weights),
            median=float(f"{np.median(np.abs(misses)):.3g}"),
            actual=Dots.of(predicted, actual),
            residuals=Dots.of(predicted, misses),
            trend=np.array([(predicted[part].mean(), misses[part].mean()) for part in parts]).reshape(-1, 2),
        )


@dataclass(frozen=True)
class Confusion:
    """How predicted classes differ from the true ones."""

    accuracy: float  # by weight, like the next
    commonest: float  # the share of the commonest class
    weighted: bool
    tallies: (
        np.ndarray
    )  # (4, classes) rows that have it, are given it, and both; and its usual mistake, or -1
    shown: np.ndarray  # the classes most often confused
    counts: np.ndarray  # of those: (actual, predicted)
    calibration: np.ndarray  # see the function
    detection: Detection | None = None

    @classmethod
    def of(
        cls,
        predicted: np.ndarray,
        chosen: np.ndarray,
        actual: np.ndarray,
        weights: np.ndarray,
        detection: Detection | None = None,
    ) -> Self:
        classes, likeliest = predicted.shape[1], predicted.argmax(axis=1)
        counts = np.bincount(actual.astype(int) * classes + chosen, minlength=classes**2).reshape(classes, -1)
        mistakes = counts - np.diag(np.diag(counts))
        usual = np.where(mistakes.any(axis=1), mistakes.argmax(axis=1), -1)
        shown = np.sort(
            np.argsort(-mistakes.sum(axis=0) - mistakes.sum(axis=1), kind="stable")[:MOST_CONFUSED]
        )
        event = np.ones_like(likeliest) if classes == 2 else likeliest
        return cls(
            accuracy=float(np.average(chosen == actual, weights=weights)),
            commonest=float(np.bincount(actual, weights).max() / weights.sum()),
            weighted=bool(np.ptp(weights)),
            tallies=np.array([counts.sum(axis=1), counts.sum(axis=0), np.diag(counts), usual]),
            shown=shown,
            counts=counts[np.ix_(shown, shown)],
            calibration=calibration(predicted[np.arange(len(event)), event], actual == event, weights),
            detection=detection,
        )


def r_squared(predicted: np.ndarray, actual: np.ndarray, weights: np.ndarray | None) -> float:
    variance = np.average((actual - np.average(actual, weights=weights)) ** 2, weights=weights)
    return (
        float(1 - np.average((actual - predicted) ** 2, weights=weights) / variance) if variance else np.nan
    )


def calibration(stated: np.ndarray, happened: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(3, tenths of the range that have rows): the mean probability, the share that came true, the rows."""
    bins = np.minimum(stated * BINS, BINS - 1).astype(int)
    totals = np.bincount(bins, weights)
    used = totals > 0
    means, shares = (np.bincount(bins, weights * each)[used] / totals[used] for each in (stated, happened))
    return np.array([means, np.minimum(shares, 1), np.bincount(bins)[used]])


def _centres(values: np.ndarray) -> np.ndarray:
    least = float(np.fmax.reduce(values) - np.fmin.reduce(values)) / CELLS
    if not least > 0:
        return values
    steps = 10 ** np.floor(np.log10(least)) * np.array([1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10])
    step = steps[min(np.searchsorted(steps, least), len(steps) - 1)]
    return (np.floor(values / step) + 0.5) * step
