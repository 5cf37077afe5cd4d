"""Descending the cost of a line: preconditioned by default, or on the raw numbers as a textbook does."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from downslope.descent.problem import MOST_PATH_WEIGHTS, Outcome, Problem, Run
from downslope.descent.settings import Settings
from downslope.errors import InputError
from downslope.history import History
from downslope.lines.record import Bowl, LineSettings
from downslope.lines.squares import Squares

STEPS = 1000
STEPS_AFTER_RECOVERY = 100_000
MOST_STEPS = 1_000_000  # every step is recorded


def _cost(weights: Any, carry: Any, data: Any, _batch: Any) -> tuple[Any, Any]:
    factor, aim, floor = data
    return floor + ((factor @ weights - aim) ** 2).sum() / 2, carry


LINE = Problem(_cost, chunk=100, traced=True, store=True)


@dataclass(frozen=True)
class Descent:
    weights: np.ndarray  # of the scaled terms
    parameters: np.ndarray  # of the raw powers of x
    history: History


def preconditioned(squares: Squares, to_raw: np.ndarray, asked: LineSettings) -> Descent:
    """In the coordinates factor · w the bowl is round, so a plain step of rate 1 lands on its bottom."""
    start = np.zeros_like(squares.aim)
    if asked.start is not None:
        start = squares.factor @ (np.linalg.solve(to_raw, _start(asked, len(to_raw))) - squares.level)
    distance = float(np.linalg.norm(squares.aim - start))
    # Adam and RMSprop step by the rate itself, whatever the slope, so they settle only as it falls.
    by_distance = asked.optimizer in ("adam", "rmsprop")
    rate, schedule = (distance / 20 or 1.0, "cosine") if by_distance else (1.0, "constant")
    settings = _settings(asked, rate, schedule, 1e-13 * max(distance, math.hypot(*squares.aim)))
    if (asked.optimizer, asked.momentum, asked.schedule) == (None, None, None):
        outcome = _one_step(start, squares)
    else:
        outcome = _descend(Run(start, settings, (np.eye(len(start)), squares.aim, squares.floor)), asked)

    weights, history = squares.level + squares.unwhiten(outcome.params), outcome.history
    if history.path is not None:
        history = replace(history, path=(squares.level + squares.unwhiten(history.path.T).T) @ to_raw.T)
    return Descent(weights, to_raw @ weights, history)


def _one_step(start: np.ndarray, squares: Squares) -> Outcome:
    """What the loop would do with no settings, without the second that it takes to load JAX."""
    path = np.array([start, squares.aim] if (start != squares.aim).any() else [start])
    norms, steps = np.linalg.norm(path - squares.aim, axis=1), np.arange(len(path))
    kept = path if len(start) <= MOST_PATH_WEIGHTS else None
    costs = squares.floor + norms**2 / 2
    history = History(steps, costs, None, np.ones(len(path)), norms, (), "converged", len(path) - 1, kept)
    return Outcome(squares.aim, squares.floor, history, hurried=False)


def textbook(bowl: Bowl, to_raw: np.ndarray, asked: LineSettings) -> Descent:
    assert asked.learning_rate is not None
    # No gradient this small can hide an error in the ninth digit, even along the flattest direction.
    tolerance = 1e-9 * bowl.curvatures[-1] * float(np.linalg.norm(bowl.bottom))
    settings = _settings(asked, asked.learning_rate, "constant", tolerance)
    run = Run(_start(asked, len(to_raw)), settings, (bowl.factor, bowl.factor @ bowl.bottom, bowl.floor))
    outcome = _descend(run, asked)

    if outcome.history.stop_reason == "steps" and (outcome.history.rollbacks or _unstable(bowl, settings)):
        if asked.recover:  # the steps asked for were meant for another rate
            longer = replace(settings, steps=max(settings.steps or 0, STEPS_AFTER_RECOVERY))
            outcome = _descend(replace(run, settings=longer), asked)
        elif outcome.loss > outcome.history.train_loss.min() * (1 + 1e-6):  # slowly, but for ever
            outcome = replace(outcome, history=replace(outcome.history, stop_reason="diverged"))
    return Descent(np.linalg.solve(to_raw, outcome.params), outcome.params, outcome.history)


def rate_limit(bowl: Bowl, asked: LineSettings) -> float | None:
    """The highest stable rate, with the momentum asked for. Adam and RMSprop have none."""
    return _rate_limit(bowl, _settings(asked, 1.0, "constant", 0.0))


def _rate_limit(bowl: Bowl, settings: Settings) -> float | None:
    if settings.optimizer in ("adam", "rmsprop"):
        return None
    momentum = settings.effective_momentum
    lookahead = 1 + 2 * momentum if settings.optimizer == "nesterov" else 1
    return bowl.stability_limit * (1 + momentum) / lookahead


def _unstable(bowl: Bowl, settings: Settings) -> bool:
    return settings.schedule == "constant" and settings.learning_rate > (
        _rate_limit(bowl, settings) or math.inf
    )


def _settings(asked: LineSettings, rate: float, schedule: str, tolerance: float) -> Settings:
    settings = Settings(
        rate,
        STEPS if asked.steps is None else asked.steps,
        asked.optimizer or "sgd",
        asked.momentum,
        schedule=asked.schedule or schedule,
        tolerance=tolerance,
        keep_last=True,
        recover=asked.recover,
    )
    if (asked.steps or 0) > MOST_STEPS:
        raise InputError(f"steps must be at most {MOST_STEPS:,}, not {asked.steps:,}.")
    return settings


def _start(asked: LineSettings, size: int) -> np.ndarray:
    start = np.zeros(size) if asked.start is None else np.array(asked.start, float)
    if start.shape != (size,) or not np.isfinite(start).all():
        order = "the intercept, then each coefficient" if asked.intercept else "each coefficient"
        raise InputError(f"start must be {size} finite numbers ({order}), not {asked.start}.")
    return start


def _descend(run: Run, asked: LineSettings) -> Outcome:
    from downslope.descent.loop import descend

    return descend(LINE, [run], asked.time_limit)[0]
