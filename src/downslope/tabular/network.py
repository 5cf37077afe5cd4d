"""The network's arithmetic, written once for both NumPy and JAX.

Features run down the second-to-last axis and rows along the last, so that picking a column copies a
contiguous block. Any leading axes are members of a committee.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

Array = np.ndarray  # or, in training, JAX's look-alike


class Layer(NamedTuple):
    weights: Array  # (..., outputs, inputs)
    bias: Array  # (..., outputs, 1)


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


def ramps(basis: Basis, picked: Array) -> Array:
    """Features from `picked`, which holds each feature's source column: both (..., features, rows)."""
    xp = picked.__array_namespace__()
    line = picked - basis.middle
    line *= basis.slope
    return xp.where(picked > basis.limit, basis.rest, line.clip(-1, 1))


def forward(
    layers: Sequence[Layer], features: Array, drop: Callable[[Array, int], Array] | None = None
) -> Array:
    """(..., features, rows) -> (..., outputs, rows). `drop` is dropout, in training."""
    xp = features.__array_namespace__()
    values = features
    for depth, layer in enumerate(layers[:-1]):
        half = (layer.weights @ values + layer.bias) / 2
        values = half + half * xp.tanh(half)  # SiLU, without an exponential that can overflow
        values = drop(values, depth) if drop else values
    return layers[-1].weights @ values + layers[-1].bias


def log_probabilities(logits: Array) -> Array:
    xp = logits.__array_namespace__()
    shifted = logits - xp.max(logits, axis=-2, keepdims=True)
    return shifted - xp.log(xp.sum(xp.exp(shifted), axis=-2, keepdims=True))
