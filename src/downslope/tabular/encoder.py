"""Learning an Encoding from training rows."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from downslope.tabular import levels as level_coding
from downslope.tabular.dataset import Rows
from downslope.tabular.encoding import Encoding, standardised
from downslope.tabular.network import Basis
from downslope.tabular.placement import MOST_LEVELS, Ramps, bin_ramps, plain_ramps
from downslope.tabular.screening import screen

SAMPLE_ROWS = 20_000  # enough to place quantiles
SAMPLE_CELLS = 4_000_000
SOFTNESS = 1 / 3
MOST_VARIANCE = 100.0  # of all features together
BLOCK_CELLS = 2**20


class Emphasis(NamedTuple):
    """Training sees `(feature - mean) * gain`. The fitted network has both folded into its first layer."""

    mean: np.ndarray  # (features, 1)
    gain: np.ndarray
    variance: float  # summed over the features, after the gain


class Scheme(NamedTuple):
    """What a candidate asks of an encoding."""

    bins: int
    linear: bool = False  # leave outliers as they are, and screen nothing
    strict: bool = False  # of a wide table's numbers, keep only those with a clear effect


Encoded = tuple[Encoding, Emphasis]


@dataclass(frozen=True)
class Encoder:
    """What one fold's training rows say about each column, from which any number of bins can be cut."""

    rows: Rows
    train: np.ndarray
    levels: np.ndarray  # for each raw column; 0 for a number
    units: np.ndarray
    classes: int

    def fit(self, schemes: Iterable[Scheme]) -> dict[Scheme, Encoded]:
        signal, weights = self._signal()
        means = tuple(
            level_coding.level_means(self.rows.raw[self.train, column], signal, weights, self.levels[column])
            for column in self.large
        )
        size = min(SAMPLE_ROWS, max(SAMPLE_CELLS // len(self.levels), 1000))
        sample = np.random.default_rng(0).permutation(len(self.train))[:size]
        wide = np.concatenate([self.rows.raw[self.train[sample]].T, self._cross_fitted()[:, sample]])
        is_number = np.r_[self.levels == 0, np.ones(len(wide) - len(self.levels), bool)]
        screened = screen(wide, is_number, signal[sample])

        ordered = np.sort(np.ascontiguousarray(wide), axis=1)  # blanks go last
        centre, inverse_scale = _robust_scaling(ordered)
        centre[~is_number], inverse_scale[~is_number] = 0, 1
        target_scaling = self._target_scaling()

        @cache
        def unbinned(softness: float) -> tuple[tuple[np.ndarray, np.ndarray, np.ndarray], np.ndarray, Ramps]:
            scaling = centre, inverse_scale, np.float32(softness) * is_number[:, None]
            standard = standardised(ordered, *scaling)
            return scaling, standard, plain_ramps(standard, is_number)

        fitted = {}
        for scheme in schemes:
            scaling, standard, ramps = unbinned(0 if scheme.linear else SOFTNESS)
            if scheme.bins:
                ramps = Ramps.joined(ramps, bin_ramps(standard, np.flatnonzero(screened.binned), scheme.bins))
            if scheme.strict:
                ramps = ramps.only(screened.clear[ramps.source.astype(int)])
            basis, emphasis = _emphasised(ramps, np.ones(len(wide)) if scheme.linear else screened.gains)
            fitted[scheme] = Encoding(self.large, means, *scaling, basis, *target_scaling), emphasis
        return fitted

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


def _emphasised(ramps: Ramps, column_gains: np.ndarray) -> tuple[Basis, Emphasis]:
    source = ramps.source.astype(np.int32)
    middle, slope, limit, rest, mean, variance, gain = np.array(ramps[1:], np.float32)[..., None]
    gain *= column_gains[source, None]
    # Adam moves every weight alike, so many inputs together would make the first layer's steps too large.
    gain *= np.sqrt(MOST_VARIANCE / max(np.sum(variance * gain**2), MOST_VARIANCE))
    return Basis(source, middle, slope, limit, rest), Emphasis(mean, gain, float(np.sum(variance * gain**2)))
