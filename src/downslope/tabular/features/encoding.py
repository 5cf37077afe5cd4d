"""Raw columns to features, as learned from one fold's training rows alone.

Features run down the second-to-last axis and rows along the last, so that picking a column copies a
contiguous block. Any leading axes are the members of a bag.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

BLANK = 1e12  # stands for a blank once standardised, beyond every ramp's limit
LARGEST = 1e6  # of any real standardised value

OPERATIONS: tuple[Callable[[np.ndarray, np.ndarray], np.ndarray], ...] = (
    np.subtract,
    lambda first, second: (first - second) / (abs(first) + abs(second) + 1e-300),  # a ratio, but bounded
    np.add,
    np.multiply,
)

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

    @property
    def is_step(self) -> np.ndarray:
        """Whether a ramp rises with a number, rather than marking a level or a blank."""
        return ((self.limit > LARGEST) & (self.slope > 0))[..., 0]


@dataclass(frozen=True)
class Encoding:
    """Columns here are the raw ones, then large categories' level means, pairs, and components."""

    large: tuple[int, ...]  # the raw columns that have level means
    level_means: tuple[np.ndarray, ...]
    pairs: np.ndarray  # (..., pairs, 3) two raw columns and one of OPERATIONS
    centre: np.ndarray  # (..., columns, 1), like the next two
    inverse_scale: np.ndarray
    softness: np.ndarray  # z becomes z / sqrt(1 + (softness * z)^2), which tames outliers
    whitening: np.ndarray  # (..., components, columns)
    basis: Basis
    logged: np.ndarray  # (..., columns, 1) these have a long tail, and take arcsinh(z) instead

    def encode(self, raw: np.ndarray) -> np.ndarray:
        """(rows, raw columns) -> (..., features, rows)."""
        means = [look_up(table, raw[:, at]) for at, table in zip(self.large, self.level_means, strict=True)]
        return self.features(self.standardise(raw.T, means))

    def standardise(self, columns: np.ndarray, means: list[np.ndarray]) -> np.ndarray:
        """(raw columns, rows) and their level means -> (..., columns, rows)."""
        if extra := [*means, *([combined(columns, self.pairs)] if self.pairs.size else [])]:
            parts = (
                np.broadcast_to(each, (*self.pairs.shape[:-2], *each.shape[-2:]))
                for each in (columns, *extra)
            )
            columns = np.concatenate(list(parts), axis=-2)
        return with_components(
            standardised(columns, self.centre, self.inverse_scale, self.softness, self.logged), self.whitening
        )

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


def look_up(means: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """(..., outputs, rows) from means of (..., outputs, levels + 1)."""
    return means[..., np.where(codes >= 0, codes, -1).astype(int)]


def slopes(basis: Basis, picked: Array) -> Array:
    """The ramps without their limits. `picked` holds each one's source column: (..., features, rows)."""
    line = picked - basis.middle
    line *= basis.slope
    return line.clip(-1, 1)


def cut_off(sloped: Array, picked: Array, limit: Array, rest: Array) -> Array:
    return picked.__array_namespace__().where(picked > limit, rest, sloped)


@np.errstate(over="ignore", invalid="ignore")  # an absurd row is clipped, or blank, afterwards
def combined(columns: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """(columns, rows) -> (..., pairs, rows)."""
    result = np.empty((*pairs.shape[:-1], columns.shape[1]))
    for number, operation in enumerate(OPERATIONS):
        own = pairs[..., 2] == number
        result[own] = operation(columns[pairs[own, 0]], columns[pairs[own, 1]])
    return result


def with_components(standard: np.ndarray, whitening: np.ndarray) -> np.ndarray:
    if not whitening.size:
        return standard
    return np.concatenate([standard, whitening @ np.where(standard < BLANK / 2, standard, 0)], axis=-2)


def standardised(
    wide: np.ndarray, centre: np.ndarray, inverse_scale: np.ndarray, softness: np.ndarray, logged: np.ndarray
) -> np.ndarray:
    """Centring is done in float64, since a timestamp does not fit in float32."""
    z = ((wide - centre) * inverse_scale).clip(-LARGEST, LARGEST).astype(np.float32, order="C")
    tails = np.arcsinh(z[logged[..., 0]])
    z /= np.sqrt(1 + (softness * z) ** 2)
    z[logged[..., 0]] = tails
    z[np.isnan(z)] = BLANK
    return z
