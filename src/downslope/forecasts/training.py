"""Training every shape on many series at once, in one run of the descent loop.

The loss is a sum over them and Adam scales each weight alone, so no series affects another.
"""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from downslope.descent.loop import descend
from downslope.descent.problem import Problem, Run
from downslope.descent.settings import Settings
from downslope.forecasts.points import MOST_POINTS, Points
from downslope.forecasts.rows import changes, mean, ratio, zeroed
from downslope.forecasts.shapes import TAILS, Array, Belief, Gap, Noises, each_shape, observe
from downslope.forecasts.trends import Trends

STEPS = 16
SETTINGS = Settings(0.4, STEPS, momentum=0.5, schedule="linear", keep_last=True, recover=False)
WANDER = 0.7  # the prior mean and spread of an angle: at 0 the level stays put, and at π/2 readings are exact
# Runs are padded to these sizes, so that two compiled programs serve every table.
RUN_SERIES, RUN_POINTS = 32, (MOST_POINTS // 2, MOST_POINTS)


class Reading(NamedTuple):
    """Each is (points, shapes, series)."""

    gap: Gap
    move: Array
    share: Array  # of a single reading's noise; huge before the series starts
    counted: Array


def _start(weights: Array, pace: Array, xp: Any) -> tuple[Noises, Belief]:
    """Three weights set the noise's size, its split and the slope's part. Each has a unit normal prior."""
    size = xp.exp(2 * weights[0])
    wander = each_shape("wanders") * xp.sin(WANDER * (1 + weights[1])) ** 2
    bend = each_shape("bend") * xp.exp(weights[2])
    zero = xp.zeros_like(size)
    belief = Belief(zero, zero, zero + 1e4, zero, each_shape("sloped") * pace**2)
    return Noises(size * (1.001 - wander), size * wander, size * bend**2), belief


def _loss(weights: Array, carry: Any, data: tuple[Array, Reading], _batch: Any) -> tuple[Array, Any]:
    """The negative log posterior, from each reading's forecast by those before it."""
    pace, readings = data
    noises, start = _start(weights, pace, jnp)

    @jax.checkpoint  # redoing a step is quicker than storing all its parts
    def step(belief: Belief, reading: Reading) -> tuple[Belief, tuple[Array, Array]]:
        belief, miss, variance = observe(belief, noises, reading.gap, reading.move, reading.share)
        return belief, (miss, variance)

    misses, variances = jax.lax.scan(step, start, readings)[1]
    surprise = jnp.log(variances) + (TAILS + 1) * jnp.log1p(misses**2 / variances / TAILS)
    return ((readings.counted * surprise).sum() + (weights**2).sum()) / 2, carry


TRENDS = Problem(_loss, chunk=STEPS, store=True)


def train(points: Points) -> Trends:
    lowest = np.nanmin(points.values, axis=1, keepdims=True)
    above = np.where(points.values > lowest, points.values - lowest, np.nan)
    lift = np.where(
        lowest > 0, 0, np.nan_to_num(np.fmin.reduce(above, axis=1, keepdims=True), nan=1) - lowest
    )
    scaled = np.where(each_shape("logs")[..., None], np.log(points.values + lift), points.values)
    moves, gaps = changes(scaled), changes(points.times)
    pace = np.sqrt(mean((moves / gaps) ** 2))
    drift = ratio(zeroed(moves).sum(axis=-1), zeroed(gaps).sum(axis=-1))[..., None]
    # The typical surprise, kept above zero for a series with no noise at all.
    unit = mean(np.abs(moves - drift * gaps) / np.sqrt(np.maximum(gaps, 1)))
    unit += pace / 300 + 1e-12 * mean(np.abs(scaled)) + 1e-100

    gap = Gap.of(zeroed(gaps), each_shape("damping")[..., None])
    readings = Reading(gap, zeroed(moves) / unit[..., None], ratio(1.0, points.counts, 1e8), ~np.isnan(moves))
    readings = jax.tree.map(lambda each: np.moveaxis(np.broadcast_to(each, moves.shape), -1, 0), readings)
    noises, belief = _start(_descended(pace / unit, readings), pace / unit, np)
    beliefs = []
    for *gap_parts, move, share in zip(*readings.gap, readings.move, readings.share, strict=True):
        belief = observe(belief, noises, Gap(*gap_parts), move, share)[0]
        beliefs.append(belief)
    return Trends(points, scaled, unit, lift, noises, Belief(*np.moveaxis(np.array(beliefs), 0, -1)))


def _descended(pace: np.ndarray, readings: Reading) -> np.ndarray:
    """(3, shapes, series). Padding repeats the last series, and adds points at the end that do not count."""
    points, shapes, series = readings.move.shape
    rows = np.minimum(np.arange(next(size for size in RUN_POINTS if size >= points)), points - 1)
    readings = jax.tree.map(lambda each: each.astype(np.float32)[rows], readings)
    readings.counted[points:] = 0
    weights, start = [], np.zeros((3, shapes, RUN_SERIES), np.float32)
    for first in range(0, series, RUN_SERIES):
        some = partial(np.take, indices=first + np.arange(RUN_SERIES), axis=-1, mode="clip")
        run = Run(start, SETTINGS, jax.tree.map(some, (pace.astype(np.float32), readings)))
        weights.append(descend(TRENDS, [run])[0].params)
    return np.concatenate(weights, axis=-1)[..., :series].astype(float)
