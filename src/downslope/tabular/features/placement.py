"""Where the ramps of each column go. Columns arrive as the rows of an array: standardised, and sorted."""

from typing import NamedTuple

import numpy as np

from downslope.tabular.features.encoding import BLANK, LARGEST

MOST_LEVELS = 48  # of one category get a feature each; a category with more also gets level means
FEWEST_PER_LEVEL = 2
FINE_BINS = 48
REAL = BLANK / 2  # every value but a blank is below this


class Ramps(NamedTuple):
    """The fields of a Basis, then how each feature behaves on the training rows. All are (features,)."""

    source: np.ndarray
    middle: np.ndarray
    slope: np.ndarray
    limit: np.ndarray
    rest: np.ndarray
    mean: np.ndarray
    variance: np.ndarray
    gain: np.ndarray

    @classmethod
    def of(cls, **fields: np.ndarray | float) -> "Ramps":
        """Single numbers are shared by all the features."""
        return cls(*np.broadcast_arrays(*(fields[name] for name in cls._fields)))

    @classmethod
    def joined(cls, *groups: "Ramps") -> "Ramps":
        """Column by column."""
        table = np.concatenate(groups, axis=1)
        return cls(*table[:, np.argsort(table[0], kind="stable")])

    def louder(self, factors: np.ndarray | float) -> "Ramps":
        return self._replace(gain=self.gain * factors)

    def ending(self, column: int, end: float, lasting: float) -> "Ramps":
        """Past `end`, one column's ramps return to their means, but for a `lasting` share of the way."""
        own = (self.source == column) & (self.slope > 0)
        rest = self.mean + lasting * (np.clip((end - self.middle) * self.slope, -1, 1) - self.mean)
        return self._replace(limit=np.where(own, end + 1e-4, self.limit), rest=np.where(own, rest, self.rest))

    def only(self, kept: np.ndarray) -> "Ramps":
        return Ramps(*(field[kept] for field in self))


def plain_ramps(ordered: np.ndarray, is_number: np.ndarray, marks: np.ndarray) -> Ramps:
    """A flag for each column's blanks, then the number itself or up to so many marks of levels."""
    present = np.count_nonzero(ordered < REAL, axis=1)
    varies = ordered[:, 0] < ordered[np.arange(len(ordered)), present - 1]
    return Ramps.joined(
        _blank_flags(1 - present / ordered.shape[1]),
        _numbers(ordered, np.flatnonzero(varies & is_number)),
        *(
            _level_marks(ordered[column], int(column), marks[column])
            for column in np.flatnonzero(varies & ~is_number)
        ),
    )


def bin_ramps(ordered: np.ndarray, columns: np.ndarray, bins: int) -> Ramps:
    """A ramp across each quantile bin of these columns. A blank takes each ramp's mean."""
    columns = columns[ordered[columns, 0] < REAL]
    edges, up_to, totals = np.zeros((3, len(columns), bins + 1))  # the count and sum of values up to an edge
    for place, column in enumerate(columns):
        values = ordered[column, : ordered[column].searchsorted(np.float32(REAL))]
        edges[place] = quantiles = _edges(values, bins)
        up_to[place] = counts = values.searchsorted(quantiles, side="right")
        totals[place] = values.cumsum(dtype=float)[counts - 1]

    widths, middle, present = np.diff(edges), (edges[:, 1:] + edges[:, :-1]) / 2, up_to[:, -1:]
    slope = 2 / np.maximum(widths, 1e-9)
    # Rows under a bin sit at -1, and rows over it at 1; the running total gives the sum of those inside.
    under, over = up_to[:, :-1], present - up_to[:, 1:]
    inside = (np.diff(totals) - np.diff(up_to) * middle) * slope
    mean = (over - under + inside) / present
    cut = np.count_nonzero(widths, axis=1, keepdims=True)  # bins, which ties make fewer
    # More bins ask for more detail, so they also get more say beside the plain number.
    gain = max(bins, 16) / 20 / np.sqrt(np.maximum(cut, 4))
    every = Ramps.of(
        source=columns[:, None],
        middle=middle,
        slope=slope,
        limit=REAL,
        rest=mean,
        mean=mean,
        variance=1 - mean**2,
        gain=gain,
    )
    return every.only((widths > 0) & (cut > 1))  # a lone bin would repeat the number itself


def _edges(values: np.ndarray, bins: int) -> np.ndarray:
    """Quantiles of sorted values. Fine bins also look past a value that most rows share, such as zero."""
    if bins >= FINE_BINS and 2 * np.count_nonzero(values == values[len(values) // 2]) > len(values):
        distinct, counts = np.unique(values, return_counts=True)
        values = np.repeat(distinct, np.minimum(counts, (len(values) - counts.max()) // bins + 1))
    return values[np.rint(np.arange(bins + 1) * ((len(values) - 1) / max(bins, 1))).astype(int)]


def _blank_flags(shares: np.ndarray) -> Ramps:
    columns = np.flatnonzero((shares > 0) & (shares < 1))
    mean = shares[columns]
    return Ramps.of(
        source=columns, middle=0, slope=0, limit=REAL, rest=1, mean=mean, variance=mean * (1 - mean), gain=1
    )


def _numbers(ordered: np.ndarray, columns: np.ndarray) -> Ramps:
    """Each as one ramp, wide enough for any value. A blank takes the mean."""
    values = ordered[columns]
    mean = values.mean(axis=1, dtype=float, where=values < REAL) / LARGEST
    variance = values.var(axis=1, dtype=float, where=values < REAL) / LARGEST**2
    return Ramps.of(
        source=columns,
        middle=0,
        slope=1 / LARGEST,
        limit=REAL,
        rest=mean,
        mean=mean,
        variance=variance,
        gain=1 / np.sqrt(variance),
    )


def component_ramps(components: np.ndarray, first_column: int) -> Ramps:
    """Each as one ramp over three standard deviations either way."""
    sources, middle = first_column + np.arange(len(components)), components.mean(axis=1)
    return Ramps.of(
        source=sources, middle=middle, slope=1 / 3, limit=REAL, rest=0, mean=0, variance=1 / 9, gain=3
    )


def _level_marks(codes: np.ndarray, column: int, most: int) -> Ramps:
    """An indicator for each common level. Levels seen once or never count as one more."""
    levels, counts = np.unique(codes[codes < REAL], return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[:most]
    kept = commonest[counts[commonest] >= FEWEST_PER_LEVEL]
    mean = 2 * counts[kept] / len(codes) - 1
    return Ramps.of(
        source=column,
        middle=levels[kept] - 0.5,
        slope=2,
        limit=levels[kept] + 0.5,
        rest=-1,
        mean=mean,
        variance=1 - mean**2,
        gain=0.5,
    )
