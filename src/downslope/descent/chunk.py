"""The compiled part of the loop: a chunk of optimizer steps, for every member of a pack."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax

from downslope.descent.problem import MOST_PATH_WEIGHTS, Layout, Problem, Tree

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


class Feed(NamedTuple):
    data: Tree
    batches: Tree  # (chunk, ...)


class Member(NamedTuple):
    state: State
    trace: Trace
    finished: Array  # with this chunk


def direction(optimizer: str, momentum: Any, memory: Any) -> optax.GradientTransformation:
    """Turns gradients into a step of unit rate. Every state starts as zeros."""
    if optimizer == "adam":
        return optax.scale_by_adam(b1=momentum, b2=memory)
    heavy_ball = optax.trace(momentum, nesterov=optimizer == "nesterov")
    return optax.chain(optax.scale_by_rms(memory), heavy_ball) if optimizer == "rmsprop" else heavy_ball


def advance_pack(
    problem: Problem, optimizer: str, layout: Layout, state: State, knobs: Knobs, orders: Orders, feed: Feed
) -> tuple[State, Trace]:
    """Members go in step, and one that has finished marks time.

    Every array has a leading member axis. The feed's may have length 1, and then whatever the loss works out
    from the feed alone is worked out once for all members.
    """
    step = partial(_step, problem, optimizer, layout)
    start = Member(state, jax.vmap(partial(_blank_trace, problem))(state.weights), orders.count == 0)
    if len(state.weights) == 1:  # a lone member needs neither the axis nor the masks
        end = _until_finished(step, *_first((start, knobs, orders, feed)))
        return jax.tree.map(lambda leaf: leaf[None], (end.state, end.trace))
    shared = all(len(leaf) == 1 for leaf in jax.tree.leaves(feed))
    step_all = jax.vmap(partial(_unless_finished, step), in_axes=(None, 0, 0, 0, None if shared else 0))
    end = _until_finished(step_all, start, knobs, orders, _first(feed) if shared else feed)
    return end.state, end.trace


def _until_finished(step: Callable[..., Member], start: Member, *given: Tree) -> Member:
    def go_on(loop: tuple[Array, Member]) -> tuple[Array, Member]:
        i, member = loop
        return i + 1, step(i, member, *given)

    return jax.lax.while_loop(lambda loop: ~loop[1].finished.all(), go_on, (jnp.int32(0), start))[1]


def _first(stacked: Tree) -> Tree:
    return jax.tree.map(lambda leaf: leaf[0], stacked)


def _unless_finished(step: Callable[..., Member], i: Array, member: Member, *given: Tree) -> Member:
    return jax.tree.map(partial(jnp.where, member.finished), member, step(i, member, *given))


def _step(
    problem: Problem,
    optimizer: str,
    layout: Layout,
    i: Array,
    member: Member,
    knobs: Knobs,
    orders: Orders,
    feed: Feed,
) -> Member:
    state, batch = member.state, jax.tree.map(lambda stacked: stacked[i], feed.batches)
    loss_and_gradient = jax.value_and_grad(problem.loss, has_aux=True)
    (loss, carry), tree = loss_and_gradient(layout.unflatten(state.weights), state.carry, feed.data, batch)
    gradient = layout.flatten(tree, jnp)
    norm = jnp.linalg.norm(gradient)
    converged = norm <= knobs.tolerance

    clipped = gradient * jnp.where(norm > knobs.clip, knobs.clip / norm, 1)
    update, moments = direction(optimizer, knobs.momentum, knobs.memory).update(clipped, state.optimizer)
    rate = jnp.where(converged, 0, orders.rates[i])
    weights = state.weights - rate * (update + knobs.decay * state.weights)
    average = orders.averaging[i] * state.average + (1 - orders.averaging[i]) * weights
    trace = _note(member.trace, i, loss, norm, state.weights)
    return Member(State(weights, moments, average, carry), trace, converged | (trace.count >= orders.count))


def _blank_trace(problem: Problem, weights: Array) -> Trace:
    kept = weights if problem.traced else weights[:0]
    curve = jnp.zeros(problem.chunk, weights.dtype)
    path = jnp.zeros((problem.chunk, kept.size if kept.size <= MOST_PATH_WEIGHTS else 0), weights.dtype)
    return Trace(jnp.int32(0), curve, curve, path, jnp.asarray(jnp.inf, weights.dtype), kept)


def _note(trace: Trace, i: Array, loss: Array, norm: Array, weights: Array) -> Trace:
    loss = loss.astype(weights.dtype)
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
