"""The range test (Smith, 2017): raise the rate step by step, and see where the loss turns upward."""

from dataclasses import replace

import numpy as np

from downslope.descent.pack import Pack
from downslope.descent.problem import Problem, Run
from downslope.history import RangeTest

MARGIN = 10  # the loss is lowest at a rate that is already too high to hold


def range_test(
    problem: Problem, run: Run, low: float = 1e-5, high: float = 10.0, steps: int = 128, members: int = 1
) -> RangeTest:
    """Uses the program that trains a pack of `members`, and changes nothing but `run.draw`'s position."""
    rates = np.geomspace(low, high, steps)
    pack = Pack(problem, [replace(run, settings=replace(run.settings, tolerance=None))] * members)
    chunks, idlers = [], [np.zeros(0)] * (members - 1)
    for start in range(0, steps, problem.chunk):
        some = rates[start : start + problem.chunk]
        orders = [some, *idlers]
        (_, trace), *_ = pack.advance(orders, [np.zeros_like(each) for each in orders])
        chunks.append(trace.losses[: len(some)].astype(float))
    losses = np.concatenate(chunks)

    finite = np.isfinite(losses)
    losses = losses[: steps if finite.all() else np.argmin(finite)]
    losses = _until_lost(losses) if problem.traced else _smoothed(losses)
    turn = int(np.argmin(losses)) if len(losses) else 0
    return RangeTest(rates[: len(losses)], losses, float(rates[turn] / MARGIN))


def _until_lost(losses: np.ndarray) -> np.ndarray:
    """Up to the first loss clearly above the start. A lower one after that is a lucky leap."""
    gained = losses[:1] - np.minimum.accumulate(losses)
    lost = losses > losses[:1] + np.maximum(gained / 10, 1e-5 * np.abs(losses[:1]))
    return losses[: np.argmax(lost) + 1] if lost.any() else losses


def _smoothed(losses: np.ndarray, reach: int = 4) -> np.ndarray:
    return np.array([np.mean(losses[max(i - reach, 0) : i + reach + 1]) for i in range(len(losses))])
