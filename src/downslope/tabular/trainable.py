"""The network as training sees it: its starting weights, its loss, and its conversion to a plain one."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np

from downslope.descent.chunk import Array
from downslope.tabular.encoder import Emphasis
from downslope.tabular.network import Basis, Layer, cut_off, forward, log_probabilities, slopes
from downslope.tabular.study import bucket

COLUMN_PACE = 3.0  # a column's scale learns this much faster than a weight


class Params(NamedTuple):
    """A feature is multiplied by one plus its own scale and its column's, so useless inputs can fade."""

    feature_scales: Array  # (features, 1)
    column_scales: Array  # (columns, 1)
    layers: tuple[Layer, ...]


class Constants(NamedTuple):
    basis: Basis
    mean: Array
    gain: Array
    dropout: Array


class Batch(NamedTuple):
    standard: Array  # (rows, columns)
    actual: Array  # (rows, outputs), or (rows,) class positions
    weights: Array  # (rows,) averaging one
    seed: Array


@dataclass(frozen=True)
class Loss:
    dropout: bool

    def __call__(self, params: Params, carry: None, constants: Constants, batch: Batch) -> tuple[Array, None]:
        def activate(values: Array, depth: int) -> Array:
            half = values / 2
            values = half + half * jnp.tanh(half)  # SiLU
            if not self.dropout:
                return values
            kept = _uniform(batch.seed + depth, values.shape) >= constants.dropout
            return values * (kept / (1 - constants.dropout))

        basis = constants.basis
        picked = batch.standard.T[basis.source]
        ramps = cut_off(slopes(basis, picked), picked, basis.limit, basis.rest)
        outputs = forward(
            scaled_layers(params, constants), (ramps - constants.mean) * constants.gain, activate
        )
        if batch.actual.ndim == 2:
            losses = jnp.mean((outputs - batch.actual.T) ** 2, axis=0)
        else:
            is_actual = jnp.arange(len(outputs))[:, None] == batch.actual
            losses = -jnp.sum(log_probabilities(outputs) * is_actual, axis=0)
        return jnp.mean(losses * batch.weights), carry


def scaled_layers(params: Params, constants: Constants) -> tuple[Layer, ...]:
    """Scaling the first weights, rather than the features, spares a gradient as large as the batch."""
    first, *rest = params.layers
    scales = 1 + params.feature_scales + COLUMN_PACE * params.column_scales[constants.basis.source]
    return Layer(first.weights * scales.T, first.bias), *rest


def plain_layers(params: Params, constants: Constants, hidden: tuple[int, ...]) -> tuple[Layer, ...]:
    """NumPy layers that apply to the ramps as they are, without the padding."""
    first, *rest = scaled_layers(params, constants)
    weights = first.weights * constants.gain.T
    layers = [Layer(weights, first.bias - weights @ constants.mean), *rest]
    sizes = pairwise([None, *hidden, None])
    return tuple(Layer(w[:outs, :ins], b[:outs]) for (w, b), (ins, outs) in zip(layers, sizes, strict=True))


def start(
    rng: np.random.Generator, hidden: tuple[int, ...], emphasis: Emphasis, columns: int, prior: np.ndarray
) -> Params:
    """Begins as the constant baseline. Padded units have no weights in or out, so they get no gradient."""
    features = len(emphasis.gain)
    sizes, widths = ([features, *units, len(prior)] for units in (hidden, padded(hidden)))
    layers = [Layer(np.zeros((outs, ins), "f4"), np.zeros((outs, 1), "f4")) for ins, outs in pairwise(widths)]
    for depth, (ins, outs) in enumerate(pairwise(sizes[:-1])):
        variance = ins if depth else max(emphasis.variance, 1)
        layers[depth].weights[:outs, :ins] = rng.standard_normal((outs, ins), "f4") / np.sqrt(variance)
    layers[-1].bias[:, 0] = prior
    return Params(np.zeros((features, 1), "f4"), np.zeros((columns, 1), "f4"), tuple(layers))


def padded(hidden: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(bucket(size, 16) for size in hidden)


def decays(depth: int) -> Params:
    """Multiples of the weight decay. The first layer, which has the most weights to misuse, gets more."""
    one, none = np.ones(()), np.zeros(())
    return Params(one, one, (Layer(3 * one, none), *[Layer(one, none)] * depth))


def _uniform(seed: Array, shape: tuple[int, ...]) -> Array:
    """A multiply-and-shift hash. On a CPU, jax.random would cost more than the rest of the step."""
    bits = jnp.arange(np.prod(shape), dtype=jnp.uint32).reshape(shape) + seed * jnp.uint32(0x9E3779B1)
    for multiplier in (0x85EBCA6B, 0xC2B2AE35):
        bits = (bits ^ (bits >> 15)) * jnp.uint32(multiplier)
    return (bits >> 8).astype(jnp.int32).astype(jnp.float32) / 2**24
