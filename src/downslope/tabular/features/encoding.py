"""Raw columns to features, as learned from one fold's training rows alone.

Features run down the second-to-last axis and rows along the last, so that picking a column copies a
contiguous block. Any leading axes are the members of a bag.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from downslope.tabular.features.levels import look_up

BLANK = 1e12  # stands for a blank once standardised, beyond every ramp's limit
LARGEST = 1e6  # of any real standardised value

Array = Any  # NumPy's or, in training, JAX's


class Basis(NamedTuple):
    """Every feature is one ramp of one column: from -1 to 1 along a line, and `rest` past `limit`.

    A ramp as wide as the column is the number itself; a narrow one is a quantile bin; one cut off just
    above a level marks a category; a flat one marks blanks, which are stored as a huge value.
    """

    source: Array  # (..., features) the column
    middle: Array  # (..., features, 1), like the others
    slope: Array
    limit: Array
    rest: Array


@dataclass(frozen=True)
class Encoding:
    """Columns here are the raw ones, followed by the level means of each large category."""

    large: tuple[int, ...]  # the raw columns that have level means
    level_means: tuple[np.ndarray, ...]
    centre: np.ndarray  # (..., columns, 1), like the next two
    inverse_scale: np.ndarray
    softness: np.ndarray  # z becomes z / sqrt(1 + (softness * z)^2), which tames outliers
    basis: Basis

    def widen(self, raw: np.ndarray) -> np.ndarray:
        """(rows, raw columns) -> (..., columns, rows)."""
        if not self.large:
            return raw.T
        means = [
            look_up(table, raw[:, column]) for column, table in zip(self.large, self.level_means, strict=True)
        ]
        return np.concatenate([np.broadcast_to(raw.T, (*means[0].shape[:-2], *raw.T.shape)), *means], axis=-2)

    def encode(self, raw: np.ndarray) -> np.ndarray:
        return self.features(self.scaled(self.widen(raw)))

    def scaled(self, wide: np.ndarray) -> np.ndarray:
        return standardised(wide, self.centre, self.inverse_scale, self.softness)

    def features(self, standard: np.ndarray) -> np.ndarray:
        """(..., columns, rows) -> (..., features, rows)."""
        basis = self.basis
        index = basis.source if basis.source.ndim == 1 else (np.arange(len(standard))[:, None], basis.source)
        picked = standard[index]
        features = slopes(basis, picked)
        # Only categories and blanks reach a limit, and cutting off costs more than all the rest.
        cut = standard.max(axis=-1, initial=-np.inf)[index] > basis.limit[..., 0]
        features[cut] = cut_off(features[cut], picked[cut], basis.limit[cut], basis.rest[cut])
        return features


def slopes(basis: Basis, picked: Array) -> Array:
    """The ramps without their limits. `picked` holds each one's source column: (..., features, rows)."""
    line = picked - basis.middle
    line *= basis.slope
    return line.clip(-1, 1)


def cut_off(sloped: Array, picked: Array, limit: Array, rest: Array) -> Array:
    return picked.__array_namespace__().where(picked > limit, rest, sloped)


def standardised(
    wide: np.ndarray, centre: np.ndarray, inverse_scale: np.ndarray, softness: np.ndarray
) -> np.ndarray:
    """Centring is done in float64, since a timestamp does not fit in float32."""
    z = ((wide - centre) * inverse_scale).clip(-LARGEST, LARGEST).astype(np.float32, order="C")
    z /= np.sqrt(1 + (softness * z) ** 2)
    z[np.isnan(z)] = BLANK
    return z
