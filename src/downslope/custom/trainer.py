"""The way to train a user's model on one fold."""

import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import jax
import numpy as np

from downslope.custom.model import Model
from downslope.descent.loop import descend
from downslope.descent.problem import Problem, Run, Tree
from downslope.descent.settings import Settings
from downslope.search.runs import Shuffler, ValidationLog, chunk_steps, job_settings
from downslope.search.selection import subparts
from downslope.search.splits import Splits
from downslope.search.trials import CHECKS, Job, Trial

BLOCK_ROWS = 1024  # validated in one call


@dataclass(frozen=True)
class Candidate:
    point: int  # of the grid
    learning_rate: float
    steps: int
    arguments: dict[str, Any] = field(compare=False)  # for `init`

    def params(self) -> dict[str, Any]:
        return {**self.arguments, "learning_rate": self.learning_rate}

    def describe(self) -> str:
        given = [f"{name} {getattr(value, '__name__', value)}" for name, value in self.arguments.items()]
        return ", ".join([*given, f"learning rate {self.learning_rate:.3g}"])


@dataclass(frozen=True)
class ModelTrainer:
    """Such a model gives no predictions, only losses, so those stand in for them."""

    models: Sequence[Model]  # for each point of the grid
    data: tuple[Tree, Tree]  # X and y
    splits: Splits
    settings: Settings  # but for the rate
    batch_size: int
    seed: int

    def packs(self, jobs: Sequence[Job], accelerator: bool) -> list[list[Job]]:
        return [[job] for job in jobs]

    def train(self, pack: Sequence[Job], seconds: float | None, stop: threading.Event | None) -> list[Trial]:
        (job,), began = pack, time.monotonic()
        model, (train, held_out) = self.models[job.candidate.point], self.splits.trained[job.fold]
        batches = Shuffler(len(train), self.batch_size, np.random.default_rng([self.seed, job.fold]))

        def assess(weights: list[np.ndarray], _step: int) -> tuple[float, np.ndarray]:
            losses = self.losses(model, weights, held_out, held_out)
            return float(losses.mean()), losses[:, None]

        log, validated = ValidationLog(assess), len(held_out) > 0
        settings = replace(self.settings, learning_rate=job.candidate.learning_rate)
        run = Run(
            model.start,
            job_settings(settings, job, -(-job.candidate.steps // CHECKS), stops_early=validated),
            draw=lambda count: _rows(self.data, train[batches.draw(count)]),
            validate=log if validated else None,
        )
        size = sum(array.size for array in model.start)
        chunk = chunk_steps(self.batch_size, sum(leaf[0].size for leaf in jax.tree.leaves(self.data)), size)
        (outcome,) = descend(Problem(model, chunk), [run], seconds, stop)
        return [log.trial(outcome.params, size, outcome, time.monotonic() - began)]

    def losses(
        self, model: Model, weights: list[np.ndarray], rows: np.ndarray, y_rows: np.ndarray
    ) -> np.ndarray:
        """A row gets its block's loss, which lies within one of the parts that the search tells apart."""
        losses, parts = np.zeros(len(rows)), subparts(self.splits.units[rows])
        for part in np.unique(parts):
            members = np.flatnonzero(parts == part)
            for block in np.array_split(members, -(-len(members) // BLOCK_ROWS)):
                batch = _rows(self.data[0], rows[block]), _rows(self.data[1], y_rows[block])
                losses[block] = model.mean_loss(weights, batch)
        return losses


def _rows(data: Tree, rows: np.ndarray) -> Tree:
    return jax.tree.map(lambda leaf: leaf.take(rows, axis=0), data)
