"""What trainers share: the settings of a job's run, its batches, and the log of its held-out predictions."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from downslope.descent.problem import Outcome, Tree
from downslope.descent.settings import Settings
from downslope.search.trials import Job, Trial, checked_steps

PATIENCE = 6  # validations
CHUNK_STEPS = 64  # the most in one call to a compiled program
CHUNK_CELLS, CHUNK_WORK = 2**22, 2e9


def chunk_steps(batch_rows: int, row_cells: int, weights: int) -> int:
    """Few enough to keep a call's batches small, and for the clock and Ctrl-C to be heard in a second."""
    return max(
        int(min(CHUNK_STEPS, CHUNK_CELLS / (batch_rows * row_cells), CHUNK_WORK / (batch_rows * weights))), 1
    )


def job_settings(settings: Settings, job: Job, check_every: int, stops_early: bool) -> Settings:
    """Adds the warm-up, the running average of the weights, and when to stop."""
    return replace(
        settings,
        steps=min(max(job.checks * check_every, 1), job.candidate.steps),
        average=0.98 if stops_early else 0.0,
        warmup=0.0 if settings.schedule == "constant" else 0.05,
        hold=0.3 if settings.schedule == "linear" else 0.0,
        check_every=check_every,
        patience=PATIENCE + 3 * (settings.schedule == "plateau") if stops_early and job.impatient else None,
        keep_last=not stops_early,
    )


class Shuffler:
    """Batches of row numbers, from one shuffled pass after another."""

    def __init__(self, rows: int, size: int, rng: np.random.Generator) -> None:
        self.rows, self.size, self.rng, self.queue = rows, size, rng, np.zeros(0, int)

    def draw(self, count: int) -> np.ndarray:
        wanted = count * self.size
        passes = math.ceil((wanted - len(self.queue)) / self.rows)
        if shuffles := [self.rng.permutation(self.rows) for _ in range(passes)]:
            self.queue = np.concatenate([self.queue, *shuffles])
        picks, self.queue = self.queue[:wanted], self.queue[wanted:]
        return picks.reshape(count, self.size)


class ValidationLog:
    """Validates a run, and keeps the predictions of every check for other folds to choose among."""

    def __init__(self, assess: Callable[[Tree, int], tuple[float, np.ndarray]]) -> None:
        self.assess = assess  # weights and step -> the held-out loss, and the predictions behind it
        self.by_step: dict[int, np.ndarray] = {}

    def __call__(self, params: Tree, step: int) -> float:
        with np.errstate(all="ignore"):  # weights on their way to diverging
            loss, self.by_step[step] = self.assess(params, step)
        return loss

    def trial(self, model: object, size: int, outcome: Outcome, seconds: float) -> Trial:
        history, steps = outcome.history, checked_steps(outcome.history)
        predictions = np.stack([self.by_step[step] for step in steps]) if steps else np.zeros((1, 0, 0))
        cut_short = outcome.hurried or history.stop_reason in ("time_limit", "interrupted")
        return Trial(model, size, predictions, history, seconds, cut_short)
