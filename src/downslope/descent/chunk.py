"""The compiled part of the loop: a chunk of optimizer steps, for every member of a pack."""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax

from downslope.descent.problem import Layout, Problem, Tree

MOST_PATH_WEIGHTS = 32  # traced problems up to this size record every step's weights

Array = Any  # NumPy on the way in, JAX inside


class State(NamedTuple):
    weights: Array
    optimizer: Tree
    average: Array
    carry: Tree


class Knobs(NamedTuple):
    """A member's constants."""

    momentum: Array
    memory: Array
    clip: Array
    tolerance: Array
    decay: Array  # (weights,)


class Orders(NamedTuple):
    """What the supervisor asks of one chunk."""

    count: Array  # steps to take; 0 for a member that has stopped
    rates: Array  # (chunk,)
    averaging: Array  # (chunk,) the share of the running average that each step keeps


class Trace(NamedTuple):
    """What a chunk saw. Entry i describes the weights before step i."""

    count: Array  # entries filled; fewer than ordered if the gradient fell within tolerance
    losses: Array  # (chunk,)
    norms: Array  # (chunk,)
    path: Array  # (chunk, weights) for small traced problems, else empty
    lowest: Array  # the lowest loss
    lowest_weights: Array  # (weights,) for traced problems, else empty


def direction(optimizer: str, momentum: Any, memory: Any) -> optax.GradientTransformation:
    """Turns gradients into a step of unit rate. Every state starts as zeros."""
    if optimizer == "adam":
        return optax.scale_by_adam(b1=momentum, b2=memory)
    heavy_ball = optax.trace(momentum, nesterov=optimizer == "nesterov")
    return optax.chain(optax.scale_by_rms(memory), heavy_ball) if optimizer == "rmsprop" else heavy_ball


def advance_pack(problem: Problem, optimizer: str, layout: Layout, *pack: Tree) -> tuple[State, Trace]:
    """`_advance` over a leading member axis."""
    advance = partial(_advance, problem, optimizer, layout)
    if len(pack[0].weights) > 1:
        return jax.vmap(advance)(*pack)
    # A loop under vmap masks its whole state at every step, which one member can do without.
    return jax.tree.map(lambda leaf: leaf[None], advance(*jax.tree.map(lambda leaf: leaf[0], pack)))


def _advance(
    problem: Problem,
    optimizer: str,
    layout: Layout,
    state: State,
    knobs: Knobs,
    data: Tree,
    orders: Orders,
    batches: Tree,
) -> tuple[State, Trace]:
    transform = direction(optimizer, knobs.momentum, knobs.memory)
    loss_and_gradient = jax.value_and_grad(problem.loss, has_aux=True)

    def step(loop: tuple[State, Trace, Array]) -> tuple[State, Trace, Array]:
        state, trace, _ = loop
        i = trace.count
        batch = jax.tree.map(lambda stacked: stacked[i], batches)
        (loss, carry), tree = loss_and_gradient(layout.unflatten(state.weights), state.carry, data, batch)
        gradient = layout.flatten(tree, jnp)
        norm = jnp.linalg.norm(gradient)
        converged = norm <= knobs.tolerance

        clipped = gradient * jnp.where(norm > knobs.clip, knobs.clip / norm, 1)
        update, moments = transform.update(clipped, state.optimizer)
        rate = jnp.where(converged, 0, orders.rates[i])
        weights = state.weights - rate * (update + knobs.decay * state.weights)
        average = orders.averaging[i] * state.average + (1 - orders.averaging[i]) * weights
        return State(weights, moments, average, carry), _note(trace, loss, norm, state.weights), converged

    def unfinished(loop: tuple[State, Trace, Array]) -> Array:
        _, trace, converged = loop
        return (trace.count < orders.count) & ~converged

    return jax.lax.while_loop(unfinished, step, (state, _blank_trace(problem, state.weights), False))[:2]


def _blank_trace(problem: Problem, weights: Array) -> Trace:
    kept = weights if problem.traced else weights[:0]
    curve = jnp.zeros(problem.chunk, weights.dtype)
    path = jnp.zeros((problem.chunk, kept.size if kept.size <= MOST_PATH_WEIGHTS else 0), weights.dtype)
    return Trace(jnp.int32(0), curve, curve, path, jnp.asarray(jnp.inf, weights.dtype), kept)


def _note(trace: Trace, loss: Array, norm: Array, weights: Array) -> Trace:
    i, loss = trace.count, loss.astype(weights.dtype)
    trace = trace._replace(
        count=i + 1, losses=trace.losses.at[i].set(loss), norms=trace.norms.at[i].set(norm)
    )
    if trace.path.size:
        trace = trace._replace(path=trace.path.at[i].set(weights))
    if trace.lowest_weights.size:
        lower = loss < trace.lowest
        trace = trace._replace(
            lowest=jnp.where(lower, loss, trace.lowest),
            lowest_weights=jnp.where(lower, weights, trace.lowest_weights),
        )
    return trace
