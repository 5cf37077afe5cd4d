"""What every check is given."""

import math
from dataclasses import dataclass

import numpy as np

from downslope.diagnosis.curves import Curves
from downslope.diagnosis.shape import Shape

FEWEST_LOSSES = 3
AVERAGED = 100  # a log with no more records than this probably holds means over epochs
CEILING = 1e100  # larger losses are as good as infinite, and their squares would overflow


@dataclass(frozen=True)
class Evidence:
    curves: Curves
    train: Shape
    validation: Shape | None
    classes: int | None
    exact: bool  # known to be free of batch noise
    ours: bool  # so its validation is known to use the same rows each time

    @classmethod
    def of(
        cls, curves: Curves, classes: int | None, exact: bool = False, ours: bool = False
    ) -> "Evidence | None":
        train = _shape(curves.steps, curves.train)
        validation = _shape(curves.validation_steps, curves.validation)
        return None if train is None else cls(curves, train, validation, classes, exact, ours)

    @property
    def shapes(self) -> list[tuple[str, Shape]]:
        """Validation first: it is measured on the same rows each time, so it has no batch noise."""
        validation = [("validation loss", self.validation)] if self.validation else []
        return [*validation, ("loss", self.train)]

    @property
    def clearest(self) -> tuple[str, Shape]:
        """The validation loss, unless it is sparse or noisy beside the training loss."""
        name, shape = self.shapes[0]
        blurred = shape.noise(0, 1) ** 2 / len(shape.losses) > 4 * self.train.noise(0, 1) ** 2 / len(
            self.train.losses
        )
        return self.shapes[-1] if blurred and not self.ours else (name, shape)

    @property
    def by_epoch(self) -> bool:
        """Whether each training loss is a mean over an epoch, as it is if each has a validation loss."""
        curves = self.curves
        named = curves.unit == "epoch" or len(curves.validation) == len(curves.train)
        return named and bool((np.diff(curves.steps) == 1).all())

    def paced(self, shape: Shape) -> Shape:
        return shape if self.curves.rate is None else shape.paced(self.curves.steps, self.curves.rate)

    def restarted(self, step: float) -> bool:
        """Whether the schedule had just taken the rate back up, to no more than it had been before."""
        rate, steps = self.curves.rate, self.curves.steps
        if rate is None:
            return False
        index = min(int(np.searchsorted(steps, step)), len(steps) - 1)
        recent = max(index - len(steps) // 10 - 1, 0)
        now = rate[index : index + len(steps) // 50 + 1].max()
        return bool(2 * rate[recent : index + 1].min() < now <= 1.5 * rate[: recent + 1].max())

    def guessing(self) -> str:
        """A sentence if the loss has ended at that of a uniform guess, or else nothing."""
        if self.classes is None:
            return ""
        chance, end = math.log(self.classes), self.train.end
        if abs(end.value - chance) > 0.03 * chance + min(2 * end.error, 0.05 * chance):
            return ""
        return (
            f" That is the loss of guessing among {self.classes} classes: ln {self.classes} = {chance:.4g}."
        )


def _shape(steps: np.ndarray, losses: np.ndarray) -> Shape | None:
    finite = np.isfinite(losses)
    if finite.sum() < FEWEST_LOSSES:
        return None
    return Shape.of(steps[finite], np.clip(losses[finite], -CEILING, CEILING))
