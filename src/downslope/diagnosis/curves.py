"""The loss curves of a run from any framework."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from downslope.diagnosis.shape import block_medians
from downslope.errors import InputError
from downslope.history import History


class Part(NamedTuple):
    """A stretch of a run in which the log's own counter started again."""

    first_step: float
    offset: float  # added to that counter
    name: str


@dataclass(frozen=True)
class Curves:
    """Training and validation each have their own steps, since most runs validate only now and then."""

    steps: np.ndarray
    train: np.ndarray  # NaN or infinite where the run blew up
    validation_steps: np.ndarray  # empty if the run was never validated
    validation: np.ndarray
    rate: np.ndarray | None = None  # the learning rate at each of `steps`
    unit: str = "step"  # or "epoch"
    gradient_norm: np.ndarray | None = None  # at each of `steps`
    parts: tuple[Part, ...] = ()  # after the first
    columns: tuple[str, ...] = ()  # the log's names for the training loss and any validation loss
    only_validation: bool = False  # the log has no training loss, so `train` holds its validation loss

    @classmethod
    def of_history(cls, history: History) -> "Curves":
        validation = history.validation_loss
        if validation is None:
            validation = np.full(len(history.steps), np.nan)
        measured = ~np.isnan(validation)
        steps = history.steps
        return cls(steps, history.train_loss, steps[measured], validation[measured], history.rate)

    @classmethod
    def of_arrays(cls, train: Any, validation: Any, steps: Any, rates: Any) -> "Curves":
        """Validation losses that are fewer than the training losses are taken as evenly spaced."""
        train = _numbers("train_losses", train)
        steps = np.arange(len(train)) if steps is None else _numbers("steps", steps, len(train))
        if not (np.diff(steps) > 0).all():
            raise InputError("steps must rise from each loss to the next.")
        validation = _numbers("validation_losses", () if validation is None else validation)
        if len(validation) > len(train):
            raise InputError(
                f"There are {len(validation)} validation losses but only {len(train)} training losses. "
                "Give the training losses first."
            )
        places = spread_evenly(len(validation), len(train))
        measured = ~np.isnan(validation)
        rate = None if rates is None else _numbers("rates", rates, len(train))
        return cls(steps, train, steps[places[measured]], validation[measured], rate)

    def at(self, step: float) -> str:
        for part in reversed(self.parts):
            if step >= part.first_step:
                return f"{self.unit} {self.own(step - part.offset)} of {part.name} ({self.own(step)} in all)"
        return f"{self.unit} {self.own(step)}"

    def own(self, step: float) -> int | float:
        """As the log would write it: only an epoch has a fraction."""
        return int(step) if self.unit == "step" or step == int(step) else round(float(step), 4)

    @property
    def best_step(self) -> float | None:
        """That of the lowest validation loss, or else the end of the lowest stretch of training losses."""
        validated = np.isfinite(self.validation).any()
        steps, losses = (self.validation_steps, self.validation) if validated else (self.steps, self.train)
        real = np.isfinite(losses) & (losses != 0)  # some trainers log a NaN as 0
        steps, losses = steps[real], losses[real]
        if not len(losses):
            return None
        width = 1 if validated else max(len(losses) // 100, 1)
        return steps[min((int(np.argmin(block_medians(losses, width))) + 1) * width, len(steps)) - 1]

    def first(self, count: int) -> "Curves":
        """The run as it stood after this many training losses."""
        known = np.searchsorted(self.validation_steps, self.steps[count - 1], "right")
        return replace(
            self,
            steps=self.steps[:count],
            train=self.train[:count],
            validation_steps=self.validation_steps[:known],
            validation=self.validation[:known],
            rate=None if self.rate is None else self.rate[:count],
            gradient_norm=None if self.gradient_norm is None else self.gradient_norm[:count],
        )


def spread_evenly(count: int, among: int) -> np.ndarray:
    """The places of measurements that each close an equal share of a longer list."""
    return np.arange(1, count + 1) * among // max(count, 1) - 1


def _numbers(name: str, values: Any, length: int | None = None) -> np.ndarray:
    try:
        numbers = np.atleast_1d(np.squeeze(np.asarray(values, float)))
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be a list of numbers: {error}.") from error
    if numbers.ndim != 1:
        raise InputError(f"{name} must be one list of numbers, not an array of shape {numbers.shape}.")
    if length is not None and len(numbers) != length:
        raise InputError(f"{name} has {len(numbers)} values, but there are {length} training losses.")
    return numbers
