"""Learning an Encoding from training rows."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from downslope.tabular import levels as level_coding
from downslope.tabular.dataset import Rows
from downslope.tabular.encoding import BLANK, LARGEST, Encoding, standardised
from downslope.tabular.network import Basis
from downslope.tabular.screening import screen

MOST_LEVELS = 48  # of one category get a feature each; a category with more also gets level means
FEWEST_PER_LEVEL = 2
SAMPLE_ROWS = 20_000  # enough to place quantiles
SAMPLE_CELLS = 4_000_000
SOFTNESS = 1 / 3
FINE_BINS = 48
MOST_VARIANCE = 100.0  # of all features together
NUMBER_GAIN = 3.0  # the standard deviation at which a plain number enters
BLOCK_CELLS = 2**20


class Emphasis(NamedTuple):
    """Training sees `(feature - mean) * gain`. The fitted network has both folded into its first layer."""

    mean: np.ndarray  # (features, 1)
    gain: np.ndarray
    variance: float  # summed over the features, after the gain


@dataclass(frozen=True)
class Encoder:
    """What one fold's training rows say about each column, from which any number of bins can be cut."""

    rows: Rows
    train: np.ndarray
    levels: np.ndarray  # for each raw column; 0 for a number
    units: np.ndarray
    classes: int

    def fit(self, bins: int, linear: bool = False) -> tuple[Encoding, Emphasis]:
        """A linear encoding has no bins and leaves outliers as they are."""
        signal, weights = self._signal()
        means = tuple(
            level_coding.level_means(self.rows.raw[self.train, column], signal, weights, self.levels[column])
            for column in self.large
        )
        size = min(SAMPLE_ROWS, max(SAMPLE_CELLS // len(self.levels), 1000))
        sample = np.random.default_rng(0).permutation(len(self.train))[:size]
        wide = np.concatenate([self.rows.raw[self.train[sample]].T, self._cross_fitted()[:, sample]])
        is_number = np.r_[self.levels == 0, np.ones(len(wide) - len(self.levels), bool)][:, None]

        ordered = np.sort(wide, axis=1)  # blanks go last
        centre, inverse_scale = _robust_scaling(ordered)
        scaling = (
            np.where(is_number, centre, 0),
            np.where(is_number, inverse_scale, 1),
            np.where(is_number & (not linear), SOFTNESS, 0).astype(np.float32),
        )
        gains, binned = np.ones(len(wide)), is_number[:, 0].copy()
        if not linear:
            gains[is_number[:, 0]], binned[is_number[:, 0]] = screen(wide[is_number[:, 0]], signal[sample])
        columns = enumerate(standardised(ordered, *scaling))
        parts = [
            _ramps_of(index, values, is_number[index, 0], bins * binned[index]) for index, values in columns
        ]
        source, *numbers = np.concatenate(parts, axis=1)
        middle, slope, limit, rest, mean, gain, variance = (
            each[:, None].astype(np.float32) for each in numbers
        )
        basis = Basis(source.astype(np.int32), middle, slope, limit, rest)
        gain *= gains[basis.source, None]
        # Adam moves every weight alike, so many inputs together would make the first layer's steps too large.
        gain *= np.sqrt(MOST_VARIANCE / max(np.sum(variance * gain**2), MOST_VARIANCE))
        encoding = Encoding(self.large, means, *scaling, basis, *self._target_scaling())
        return encoding, Emphasis(mean, gain, float(np.sum(variance * gain**2)))

    def training_table(self, encoding: Encoding, width: int) -> np.ndarray:
        """(training rows, width) standardised, with level means that have not seen their own row."""
        extra = self._cross_fitted()
        table = np.zeros((len(self.train), width), np.float32)
        step = max(BLOCK_CELLS // width, 1)
        for start in range(0, len(table), step):
            block = slice(start, start + step)
            wide = np.concatenate([self.rows.raw[self.train[block]].T, extra[:, block]])
            table[block, : len(wide)] = encoding.scaled(wide).T
        return table

    @property
    def large(self) -> tuple[int, ...]:
        return tuple(np.flatnonzero(self.levels > MOST_LEVELS).tolist())

    def _target_scaling(self) -> tuple[np.ndarray, np.ndarray]:
        if self.classes:
            return np.zeros((1, self.classes)), np.ones((1, self.classes))
        centre, scale = mean_and_scale(self.rows.actual[self.train], self.rows.weights[self.train])
        return centre[None], scale[None]

    def _signal(self) -> tuple[np.ndarray, np.ndarray]:
        """What level means are means of: the standardised targets, or indicators of the commonest classes."""
        actual, weights = self.rows.actual[self.train], self.rows.weights[self.train]
        if self.classes:
            commonest = np.argsort(-np.bincount(actual, minlength=self.classes), kind="stable")
            actual = actual[:, None] == commonest[: min(self.classes - 1, level_coding.MOST_OUTPUTS)]
        actual = actual[:, : level_coding.MOST_OUTPUTS]
        centre, scale = mean_and_scale(actual, weights)
        return (actual - centre) / scale, weights / weights.mean()

    def _cross_fitted(self) -> np.ndarray:
        if not self.large:
            return np.zeros((0, len(self.train)))
        signal, weights = self._signal()
        units = self.units[self.train]
        return np.concatenate(
            [
                level_coding.cross_fitted(
                    self.rows.raw[self.train, c], signal, weights, self.levels[c], units
                )
                for c in self.large
            ]
        )


def mean_and_scale(values: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    mean = np.average(values, axis=0, weights=weights)
    scale = np.sqrt(np.average((values - mean) ** 2, axis=0, weights=weights))
    return mean, np.where(scale > 1e-14 * np.abs(mean), scale, 1)


def _robust_scaling(ordered: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Median and inverse interquartile range; a column that is mostly one value uses its spread instead."""
    present = np.maximum((~np.isnan(ordered)).sum(axis=1, keepdims=True), 1)
    places = np.rint((present - 1) * np.array([0.25, 0.5, 0.75])).astype(int)
    lower, median, upper = np.nan_to_num(np.take_along_axis(ordered, places, axis=1)).T[..., None]
    spread = np.sqrt(np.nansum((ordered - median) ** 2, axis=1, keepdims=True) / present)
    scale = np.where(upper > lower, np.maximum(upper - lower, spread / 1e3), spread)
    return median, np.divide(1, scale, out=np.zeros_like(scale), where=scale > 0)


def _ramps_of(index: int, ordered: np.ndarray, is_number: bool, bins: int) -> np.ndarray:
    """One column's features, as rows of: source, middle, slope, limit, rest, mean, gain, variance."""
    values = ordered[: np.searchsorted(ordered, BLANK / 2)].astype(float)
    blank_share = 1 - len(values) / len(ordered)
    features: list[tuple[float, ...]] = []
    if blank_share > 0 and len(values):
        features.append((0, 0, BLANK / 2, 1, blank_share, 1, blank_share * (1 - blank_share)))
    if len(values) and values[0] < values[-1]:
        features += _number_ramps(values, bins) if is_number else _level_marks(values, len(ordered))
    return np.array([(index, *feature) for feature in features], float).reshape(-1, 8).T


def _number_ramps(values: np.ndarray, bins: int) -> list[tuple[float, ...]]:
    """The number itself, then a ramp across each quantile bin. A blank takes each feature's mean."""
    mean = values.mean() / LARGEST
    features: list[tuple[float, ...]] = [
        (
            0,
            1 / LARGEST,
            BLANK / 2,
            mean,
            mean,
            NUMBER_GAIN * LARGEST / values.std(),
            values.var() / LARGEST**2,
        )
    ]
    edges = _edges(values, bins)
    if len(edges) > 2:
        # Rows below an edge sit at -1, and rows above the next at 1; a running total gives those between.
        below = np.searchsorted(values, edges, side="right")
        middle, slope, inside = (
            (edges[1:] + edges[:-1]) / 2,
            2 / np.maximum(np.diff(edges), 1e-9),
            np.diff(below),
        )
        total = np.diff(np.cumsum(values)[below - 1])
        means = ((total - inside * middle) * slope + len(values) - below[1:] - below[:-1]) / len(values)
        # More bins ask for more detail, so they also get more say beside the plain number.
        gain = max(bins, 16) / 20 / np.sqrt(max(len(middle), 4))
        features += [
            (m, s, BLANK / 2, u, u, gain, 1 - u * u) for m, s, u in zip(middle, slope, means, strict=True)
        ]
    return features


def _edges(values: np.ndarray, bins: int) -> np.ndarray:
    """Quantiles of sorted values. Fine bins also look past a value that most rows share, such as zero."""
    if bins >= FINE_BINS:
        distinct, counts = np.unique(values, return_counts=True)
        if counts.max() > len(values) / 2:
            values = np.repeat(distinct, np.minimum(counts, (len(values) - counts.max()) // bins + 1))
    return np.unique(values[np.rint(np.arange(bins + 1) * ((len(values) - 1) / max(bins, 1))).astype(int)])


def _level_marks(codes: np.ndarray, rows: int) -> list[tuple[float, ...]]:
    """An indicator for each common level. An unseen level has none, like a rare one."""
    levels, counts = np.unique(codes, return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[:MOST_LEVELS]
    means = 2 * counts / rows - 1
    kept = commonest[counts[commonest] >= FEWEST_PER_LEVEL]
    return [(levels[i] - 0.5, 2, levels[i] + 0.5, -1, means[i], 0.5, 1 - means[i] ** 2) for i in kept]
