"""Raw columns to features, as learned from one fold's training rows alone."""

from dataclasses import dataclass

import numpy as np

from downslope.tabular.levels import look_up
from downslope.tabular.network import Basis, cut_off, slopes

BLANK = 1e12  # stands for a blank once standardised, beyond every ramp's limit
LARGEST = 1e6  # of any real standardised value


@dataclass(frozen=True)
class Encoding:
    """Columns here are the raw ones, followed by the level means of each large category."""

    large: tuple[int, ...]  # the raw columns that have level means
    level_means: tuple[np.ndarray, ...]
    centre: np.ndarray  # (..., columns, 1), like the next two
    inverse_scale: np.ndarray
    softness: np.ndarray  # z becomes z / sqrt(1 + (softness * z)^2), which tames outliers
    basis: Basis
    target_centre: np.ndarray  # (..., 1, outputs)
    target_scale: np.ndarray

    def widen(self, raw: np.ndarray) -> np.ndarray:
        """(rows, raw columns) -> (..., columns, rows)."""
        if not self.large:
            return raw.T
        means = [
            look_up(table, raw[:, column]) for column, table in zip(self.large, self.level_means, strict=True)
        ]
        return np.concatenate([np.broadcast_to(raw.T, (*means[0].shape[:-2], *raw.T.shape)), *means], axis=-2)

    def standardise(self, raw: np.ndarray) -> np.ndarray:
        return self.scaled(self.widen(raw))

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

    def in_target_units(self, outputs: np.ndarray) -> np.ndarray:
        return outputs * self.target_scale + self.target_centre


def standardised(
    wide: np.ndarray, centre: np.ndarray, inverse_scale: np.ndarray, softness: np.ndarray
) -> np.ndarray:
    """Centring is done in float64, since a timestamp does not fit in float32."""
    z = ((wide - centre) * inverse_scale).clip(-LARGEST, LARGEST).astype(np.float32, order="C")
    z /= np.sqrt(1 + (softness * z) ** 2)
    z[np.isnan(z)] = BLANK
    return z
