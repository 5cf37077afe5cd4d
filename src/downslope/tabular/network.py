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


def slopes(basis: Basis, picked: Array) -> Array:
    """The ramps without their limits. `picked` holds each one's source column: (..., features, rows)."""
    line = picked - basis.middle
    line *= basis.slope
    return line.clip(-1, 1)


def cut_off(sloped: Array, picked: Array, limit: Array, rest: Array) -> Array:
    return picked.__array_namespace__().where(picked > limit, rest, sloped)


def forward(layers: Sequence[Layer], features: Array, activate: Callable[[Array, int], Array]) -> Array:
    """(..., features, rows) -> (..., outputs, rows). `activate` gets each hidden layer, and its depth."""
    values = features
    for depth, layer in enumerate(layers):
        values = layer.weights @ (activate(values, depth - 1) if depth else values)
        values += layer.bias
    return values


def log_probabilities(logits: Array) -> Array:
    xp = logits.__array_namespace__()
    shifted = logits - xp.max(logits, axis=-2, keepdims=True)
    return shifted - xp.log(xp.sum(xp.exp(shifted), axis=-2, keepdims=True))
