"""The loss that is compiled: features, a family's forward pass and an objective, with input scales."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np

from downslope.tabular.families import FAMILIES
from downslope.tabular.families.base import Weights
from downslope.tabular.features.encoding import Array, Basis, cut_off, slopes

COLUMN_PACE = 3.0  # a column's scale learns this much faster than a weight


class Params(NamedTuple):
    """A feature is multiplied by one plus its own scale and its column's, so useless inputs can fade."""

    feature_scales: Array  # (features, 1)
    column_scales: Array  # (columns, 1)
    weights: Weights

    def decays(self) -> "Params":
        """Multiples of the weight decay. The first layer, which has the most weights to misuse, gets more."""
        each = {name: np.array(float(not name.startswith("bias"))) for name in self.weights}
        return Params(np.ones(()), np.ones(()), each | {"weights_0": np.array(3.0)})


class Constants(NamedTuple):
    basis: Basis
    mean: Array
    gain: Array
    dropout: Array


class Batch(NamedTuple):
    standard: Array  # (rows, columns)
    actual: Array  # standardised
    weights: Array  # (rows,) averaging one
    seed: Array


@dataclass(frozen=True)
class Loss:
    family: str
    row_losses: Callable[[Array, Array], Array]
    dropout: bool

    def __call__(self, params: Params, carry: None, constants: Constants, batch: Batch) -> tuple[Array, None]:
        def dropout(values: Array, depth: int) -> Array:
            kept = _uniform(batch.seed + depth, values.shape) >= constants.dropout
            return values * (kept / (1 - constants.dropout))

        basis = constants.basis
        picked = batch.standard.T[basis.source]
        ramps = cut_off(slopes(basis, picked), picked, basis.limit, basis.rest)
        weights, features = _scaled(params, constants), (ramps - constants.mean) * constants.gain
        outputs = FAMILIES[self.family].forward(weights, features, dropout if self.dropout else None)
        return jnp.mean(self.row_losses(outputs, batch.actual) * batch.weights), carry


def folded(params: Params, constants: Constants) -> Weights:
    """Weights that apply to the features as they are."""
    weights = _scaled(params, constants)
    first = weights["weights_0"] * constants.gain.T
    return weights | {"weights_0": first, "bias_0": weights["bias_0"] - first @ constants.mean}


def _scaled(params: Params, constants: Constants) -> Weights:
    """Scaling the first weights, rather than the features, spares a gradient as large as the batch."""
    scales = 1 + params.feature_scales + COLUMN_PACE * params.column_scales[constants.basis.source]
    return params.weights | {"weights_0": params.weights["weights_0"] * scales.T}


def _uniform(seed: Array, shape: tuple[int, ...]) -> Array:
    """A multiply-and-shift hash. On a CPU, jax.random would cost more than the rest of the step."""
    bits = jnp.arange(np.prod(shape), dtype=jnp.uint32).reshape(shape) + seed * jnp.uint32(0x9E3779B1)
    for multiplier in (0x85EBCA6B, 0xC2B2AE35):
        bits = (bits ^ (bits >> 15)) * jnp.uint32(multiplier)
    return (bits >> 8).astype(jnp.int32).astype(jnp.float32) / 2**24
