"""The loss curves of a run from any framework."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from downslope.errors import InputError
from downslope.history import History


@dataclass(frozen=True)
class Curves:
    """Training and validation each have their own steps, since most runs validate only now and then."""

    steps: np.ndarray
    train: np.ndarray  # NaN or infinite where the run blew up
    validation_steps: np.ndarray  # empty if the run was never validated
    validation: np.ndarray
    rate: np.ndarray | None = None  # the learning rate at each of `steps`
    unit: str = "step"  # or "epoch"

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
        places = np.arange(1, len(validation) + 1) * len(train) // max(len(validation), 1) - 1
        measured = ~np.isnan(validation)
        rate = None if rates is None else _numbers("rates", rates, len(train))
        return cls(steps, train, steps[places[measured]], validation[measured], rate)

    def at(self, step: float) -> str:
        return f"{self.unit} {step:.12g}"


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
