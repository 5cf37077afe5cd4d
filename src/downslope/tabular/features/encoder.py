"""Learning an Encoding from one fold's training rows."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from downslope.tabular.features.encoding import Basis, Encoding, standardised
from downslope.tabular.features.levels import MOST_SIGNALS, cross_fitted, level_means
from downslope.tabular.features.placement import MOST_LEVELS, Ramps, bin_ramps, plain_ramps
from downslope.tabular.features.screening import screen

SAMPLE_ROWS = 20_000  # enough to place quantiles
SAMPLE_CELLS = 4_000_000
SOFTNESS = 1 / 3
MOST_VARIANCE = 100.0  # of all features together
BLOCK_CELLS = 2**20


class FeatureSpec(NamedTuple):
    """What a candidate asks of an encoding."""

    bins: int
    linear: bool = False  # leave outliers as they are, and screen nothing
    strict: bool = False  # of a wide table's numbers, keep only those with a clear effect


class FeatureScaling(NamedTuple):
    """Training sees `(feature - mean) * gain`. The fitted network has both folded into its first layer."""

    mean: np.ndarray  # (features, 1)
    gain: np.ndarray
    variance: float  # summed over the features, after the gain


class Encoded(NamedTuple):
    encoding: Encoding
    scaling: FeatureScaling
    cross_fitted: np.ndarray  # (level means, training rows), none of which has seen its own row's target

    def training_table(self, raw: np.ndarray, train: np.ndarray, width: int) -> np.ndarray:
        """(training rows, width) standardised."""
        table = np.zeros((len(train), width), np.float32)
        step = max(BLOCK_CELLS // width, 1)
        for start in range(0, len(table), step):
            block = slice(start, start + step)
            wide = np.concatenate([raw[train[block]].T, self.cross_fitted[:, block]])
            table[block, : len(wide)] = self.encoding.scaled(wide).T
        return table


def fit_encodings(
    raw: np.ndarray,
    train: np.ndarray,
    levels: np.ndarray,  # for each raw column; 0 for a number
    signal: np.ndarray,  # for each training row, like the next two
    weights: np.ndarray,
    units: np.ndarray,
    specs: Iterable[FeatureSpec],
) -> dict[FeatureSpec, Encoded]:
    centre, scale = mean_and_scale(signal[:, :MOST_SIGNALS], weights)
    signal, weights = (signal[:, :MOST_SIGNALS] - centre) / scale, weights / weights.mean()
    large = tuple(np.flatnonzero(levels > MOST_LEVELS).tolist())
    means = tuple(level_means(raw[train, column], signal, weights, levels[column]) for column in large)
    unbiased = [cross_fitted(raw[train, column], signal, weights, levels[column], units) for column in large]
    extra = np.concatenate([np.zeros((0, len(train))), *unbiased], dtype=np.float32)

    size = min(SAMPLE_ROWS, max(SAMPLE_CELLS // len(levels), 1000))
    sample = np.random.default_rng(0).permutation(len(train))[:size]
    wide = np.concatenate([raw[train[sample]].T, extra[:, sample]])
    is_number = np.r_[levels == 0, np.ones(len(extra), bool)]
    screened = screen(wide, is_number, signal[sample])
    ordered = np.sort(np.ascontiguousarray(wide), axis=1)  # blanks go last
    centre, inverse_scale = _robust_scaling(ordered)
    centre[~is_number], inverse_scale[~is_number] = 0, 1

    @cache
    def unbinned(softness: float) -> tuple[np.ndarray, np.ndarray, Ramps]:
        by_column = np.float32(softness) * is_number[:, None]
        standard = standardised(ordered, centre, inverse_scale, by_column)
        return by_column, standard, plain_ramps(standard, is_number)

    fitted = {}
    for spec in specs:
        softness, standard, ramps = unbinned(0 if spec.linear else SOFTNESS)
        if spec.bins:
            ramps = Ramps.joined(ramps, bin_ramps(standard, np.flatnonzero(screened.binned), spec.bins))
        if spec.strict:
            ramps = ramps.only(screened.clear[ramps.source.astype(int)])
        basis, scaling = _scaled(ramps, np.ones(len(wide)) if spec.linear else screened.gains)
        fitted[spec] = Encoded(Encoding(large, means, centre, inverse_scale, softness, basis), scaling, extra)
    return fitted


def of_one_width(folds: Sequence[Encoded]) -> list[Encoded]:
    """Give all folds one number of features, by adding ones that are always zero."""
    width = bucket(max(len(fold.scaling.gain) for fold in folds), 16)

    def pad(array: np.ndarray) -> np.ndarray:
        return np.concatenate([array, np.zeros((width - len(array), *array.shape[1:]), array.dtype)])

    return [
        Encoded(
            replace(encoding, basis=Basis(*map(pad, encoding.basis))),
            FeatureScaling(pad(mean), pad(gain), variance),
            extra,
        )
        for encoding, (mean, gain, variance), extra in folds
    ]


def bucket(size: int, least: int) -> int:
    """Round up by at most a quarter, so that folds and similar tables share compiled programs."""
    step = max(least, 2 ** (size.bit_length() - 3))
    return max(-(-size // step) * step, least)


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


def _scaled(ramps: Ramps, column_gains: np.ndarray) -> tuple[Basis, FeatureScaling]:
    source = ramps.source.astype(np.int32)
    middle, slope, limit, rest, mean, variance, gain = np.array(ramps[1:], np.float32)[..., None]
    gain *= column_gains[source, None]
    # Adam moves every weight alike, so many inputs together would make the first layer's steps too large.
    gain *= np.sqrt(MOST_VARIANCE / max(np.sum(variance * gain**2), MOST_VARIANCE))
    return Basis(source, middle, slope, limit, rest), FeatureScaling(
        mean, gain, float(np.sum(variance * gain**2))
    )
