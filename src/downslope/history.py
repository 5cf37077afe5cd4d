"""What a run of gradient descent leaves behind."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

StopReason = Literal["converged", "patience", "steps", "time_limit", "interrupted", "diverged"]


@dataclass(frozen=True)
class Event:
    """A decision of the supervisor. A divergence is a "rollback" if the run went on."""

    kind: Literal["rollback", "diverged", "rate_cut"]
    step: int
    loss: float  # the loss that prompted it; may be infinite or NaN
    rate_before: float
    rate_after: float


@dataclass(frozen=True)
class History:
    """One run's curves, all of one length.

    A record is a single step when the problem is traced, and otherwise the mean over the steps since the
    record before. Steps that were rolled back leave an event and no records.
    """

    steps: np.ndarray  # updates made so far
    train_loss: np.ndarray
    validation_loss: np.ndarray | None  # in the units of train_loss; NaN where it was not measured
    rate: np.ndarray
    gradient_norm: np.ndarray
    events: tuple[Event, ...]
    stop_reason: StopReason
    best_step: int  # the step whose weights were returned
    path: np.ndarray | None = None  # (records, weights), for small traced problems

    @property
    def rollbacks(self) -> tuple[Event, ...]:
        return tuple(event for event in self.events if event.kind == "rollback")


@dataclass(frozen=True)
class RangeTest:
    """The loss of one trial run whose rate rose at every step."""

    rates: np.ndarray
    losses: np.ndarray
    suggested: float
