"""Ridge regression in closed form, for the linear baseline and for the size of the noise."""

from typing import NamedTuple

import numpy as np

from downslope.tabular.encoder import Emphasis
from downslope.tabular.network import Layer

PENALTIES = 10.0 ** np.arange(-9, 3.1, 0.5)  # per row, on standardised features


class Ridge(NamedTuple):
    layer: Layer  # applies to the features as they are
    left_out: np.ndarray  # (rows, outputs) each row's prediction by the fit to all the others


def ridge(features: np.ndarray, emphasis: Emphasis, targets: np.ndarray, weights: np.ndarray) -> Ridge:
    """Features are (features, rows). The penalty is the one with the least leave-one-out error."""
    shares = weights / weights.sum()
    x_mean, y_mean = features @ shares, shares @ targets
    x, y = (features.T - x_mean) * emphasis.gain.T, targets - y_mean
    spectrum, axes = np.linalg.eigh(x.T @ (x * shares[:, None]))
    rotated = x @ axes
    shrink = 1 / (np.maximum(spectrum, 0)[:, None] + PENALTIES)  # (features, penalties)
    solutions = shrink.T[:, :, None] * (rotated.T @ (y * shares[:, None]))  # (penalties, features, outputs)
    leverage = shares * (1 + rotated**2 @ shrink).T
    errors = (y - rotated @ solutions) / np.maximum(1 - leverage, 1e-9)[:, :, None]
    best = int(np.argmin((errors**2).sum(axis=2) @ shares))
    slopes = (axes @ solutions[best] * emphasis.gain).T
    layer = Layer(slopes.astype(np.float32), (y_mean - slopes @ x_mean)[:, None].astype(np.float32))
    return Ridge(layer, targets - errors[best])
