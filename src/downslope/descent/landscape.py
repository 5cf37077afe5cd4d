"""A user's own cost function and starting points, made fit for the loop."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import jax
import numpy as np

from downslope.descent.problem import Problem, Run, Tree
from downslope.descent.programs import refuse_forked_child
from downslope.descent.range_test import range_test
from downslope.descent.settings import check_count
from downslope.errors import InputError

MOST_RESTARTS = 1000
CHUNK = 100
NORMALISED = ("adam", "rmsprop")  # they step by the rate whatever the slope, so settle only as it falls

Cost = Callable[[Any], Any]


class Landscape:
    """A cost as a problem. Each is compiled anew, since the globals that a cost reads may have changed."""

    def __init__(self, cost: Cost, start: Tree, optimizer: str) -> None:
        self.dtype = jax.tree.leaves(start)[0].dtype
        self.slope = _opening_slope(cost, start)
        # Adam adds 1e-8 to the gradient's size, which would swamp a cost in very small units.
        self.boost = 1 / self.slope if optimizer in NORMALISED and 0 < self.slope < 1 else 1.0

        def loss(params: Tree, carry: Tree, _data: Tree, _batch: Tree) -> tuple[Any, Tree]:
            value = jax.numpy.squeeze(cost(params))
            fixed = jax.lax.stop_gradient(value)
            return fixed + self.boost * (value - fixed), carry

        self.problem = Problem(loss, CHUNK, traced=True)

    @property
    def tolerance(self) -> float:
        """A gradient too small to follow. A gentle opening slope lowers it; a steep one says little."""
        share = 1e-9 if self.dtype == np.float64 else 1e-5
        return max(share * min(self.slope or 1, 1), float(np.finfo(self.dtype).eps) * self.slope)

    def is_level(self, slope: float) -> bool:
        """Whether a run that has used all its steps ended at a minimum even so."""
        return slope <= max(1e-4 * min(self.slope, 1), 1e-8 * self.slope)

    def rate(self, run: Run) -> float:
        # Momentum overshoots long before a rate is too high, which would end the test early.
        if run.settings.optimizer not in NORMALISED:
            run = replace(run, settings=replace(run.settings, momentum=0.0))
        return range_test(self.problem, run, low=1e-16, high=1e12, steps=5 * CHUNK).suggested


def _opening_slope(cost: Cost, start: Tree) -> float:
    """The gradient's norm at the start, which is where an unusable cost shows itself."""

    def single(params: Tree) -> Any:
        value = cost(params)
        if value is None or isinstance(value, tuple | list | dict) or np.size(value) != 1:
            shapes = jax.tree.map(np.shape, value)
            raise InputError(f"cost must return one number, but returned shape {shapes}. Sum or average it.")
        return jax.numpy.squeeze(value)

    try:
        with jax.enable_x64(bool(jax.tree.leaves(start)[0].dtype == np.float64)):
            value, gradient = jax.jit(jax.value_and_grad(single))(start)
    except (jax.errors.JAXTypeError, jax.errors.JAXIndexError) as error:
        raise InputError(
            "JAX cannot trace this cost. Use jax.numpy in place of numpy and math, and jax.numpy.where in "
            f"place of if. ({str(error).splitlines()[0]})"
        ) from error
    slope = math.hypot(*(np.linalg.norm(np.asarray(leaf, float)) for leaf in jax.tree.leaves(gradient)))
    if not (math.isfinite(value) and math.isfinite(slope)):
        raise InputError(
            f"At the start, the cost is {float(value):.6g} and its gradient's norm is {slope:.6g}. "
            "Start where both are finite."
        )
    return slope


def starting_points(start: Any, restarts: int, spread: float | None, seed: int) -> list[Tree]:
    refuse_forked_child()
    check_count("restarts", restarts)
    check_count("seed", seed, least=0)
    if restarts > MOST_RESTARTS:
        raise InputError(f"restarts must be at most {MOST_RESTARTS:,}, not {restarts:,}.")
    if callable(start) and jax.tree.leaves(start) == [start]:
        return [_floats(start(key)) for key in jax.random.split(jax.random.key(seed), restarts)]
    first, rng = _floats(start), np.random.default_rng(seed)
    size = math.sqrt(np.mean(np.concatenate([np.ravel(leaf) ** 2 for leaf in jax.tree.leaves(first)])))
    spreads = np.geomspace(1, 3, restarts - 1) * max(size, 1) if spread is None else [spread] * (restarts - 1)

    def scattered(deviation: float) -> Tree:
        return jax.tree.map(lambda leaf: np.asarray(rng.normal(leaf, deviation), leaf.dtype), first)

    return [first, *map(scattered, spreads)]


def _floats(start: Tree) -> Tree:
    """Arrays of one precision: float32 if the start has such arrays and none of float64."""
    if isinstance(start, list) and all(isinstance(each, int | float) for each in start):
        start = np.array(start, float)
    leaves = jax.tree.leaves(start)
    if not any(map(np.size, leaves)) or any(np.asarray(leaf).dtype.kind not in "fiu" for leaf in leaves):
        raise InputError(f"start must hold real numbers, alone or in arrays, lists or dicts; got {start!r}.")
    dtypes = {str(leaf.dtype) for leaf in leaves if hasattr(leaf, "dtype")}
    dtype = np.float32 if "float32" in dtypes and "float64" not in dtypes else np.float64
    return jax.tree.map(lambda leaf: np.asarray(leaf, dtype), start)
