"""What a search asks of its caller: candidates, a trainer and a metric."""

import itertools
import math
import threading
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from downslope.errors import InputError
from downslope.history import History

CHECKS = 16  # the most validations in a run, after the one at its start
MOST_CANDIDATES = 2_000

Model = TypeVar("Model")


class Candidate(Hashable, Protocol):
    def params(self) -> dict[str, Any]: ...

    def describe(self) -> str: ...


def grid_points(grid: Mapping[str, Any]) -> list[dict[str, Any]]:
    for name, values in grid.items():
        if isinstance(values, str) or not isinstance(values, Sequence | np.ndarray) or not len(values):
            raise InputError(f"{name} must be a list of at least one value, not {values!r}.")
    if (count := math.prod(map(len, grid.values()))) > MOST_CANDIDATES:
        raise InputError(f"The grid has {count:,} candidates; the limit is {MOST_CANDIDATES:,}. List fewer.")
    return [dict(zip(grid, each, strict=True)) for each in itertools.product(*grid.values())]


class Job(NamedTuple):
    """One model to train. Its result depends on nothing but the trainer and the jobs of its pack."""

    candidate: Any
    fold: int
    restart: int = 0
    checks: int = CHECKS  # a refit lasts as many as the folds found best
    impatient: bool = True  # stop once its own held-out loss has ceased to fall


@dataclass(frozen=True)
class Trial(Generic[Model]):
    model: Model
    size: int  # its number of weights
    predictions: np.ndarray  # (checks made, held-out rows, outputs)
    history: History | None  # None for a model that was solved exactly
    seconds: float
    cut_short: bool = False  # or hurried, by the clock or by Ctrl-C
    snapshots: tuple[Model, ...] = ()  # at each check, if the search is to choose among them

    def stopped_at(self, check: int) -> "Trial[Model]":
        """Without snapshots, or if the clock changed its checks, it keeps the model that it found best."""
        if self.cut_short or not self.snapshots or self.history is None:
            return self
        check = min(check, len(self.snapshots) - 1)
        history = replace(self.history, best_step=checked_steps(self.history)[check])
        return replace(self, model=self.snapshots[check], history=history)

    @property
    def steps(self) -> int:
        return int(self.history.steps.max(initial=0)) if self.history else 0

    @property
    def stopped_short(self) -> bool:
        """Of the end of its schedule, rather than hurried through it."""
        return self.history is not None and self.history.stop_reason in ("time_limit", "interrupted")

    @property
    def diverged(self) -> bool:
        return self.history is not None and self.history.stop_reason == "diverged"


def checked_steps(history: History) -> list[int]:
    """The start, and the steps that were validated and not rolled back."""
    losses = history.validation_loss
    return [] if losses is None else [0, *history.steps[np.isfinite(losses)].tolist()]


class Trainer(Protocol):
    """It is sent to each worker once."""

    def packs(self, jobs: Sequence[Job], accelerator: bool) -> list[list[Job]]:
        """The jobs, in groups that are quicker to train together."""

    def train(self, pack: Sequence[Job], seconds: float | None, stop: threading.Event | None) -> list[Trial]:
        """`seconds` and `stop` are as for `descend`."""


class Metric:
    """Compares (..., rows, outputs) predictions with targets. Here, a prediction is the row's loss itself."""

    def losses(self, predicted: np.ndarray, actual: np.ndarray) -> np.ndarray:
        """(..., rows)."""
        return predicted[..., 0]

    def score(self, predicted: np.ndarray, actual: np.ndarray, weights: np.ndarray | None = None) -> float:
        return float(np.average(self.losses(predicted, actual), weights=weights))

    def stopping_losses(self, predicted: np.ndarray, actual: np.ndarray) -> np.ndarray:
        """(variants, ..., rows). A model is stopped and raced on the variant that suits it best."""
        return self.losses(predicted, actual)[None]

    def narrowed(self, predicted: np.ndarray, actual: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Fewer outputs that give every blend the same losses, and the targets to go with them."""
        return predicted, actual

    def sharpness(self, predicted: np.ndarray, actual: np.ndarray, weights: np.ndarray) -> float:
        """The setting of `calibrated` that has the least loss."""
        return 1.0

    def calibrated(self, predicted: np.ndarray, sharpness: Any) -> np.ndarray:
        return predicted

    @property
    def class_count(self) -> int | None:
        """Lets a diagnosis recognise the loss of guessing."""
        return None
