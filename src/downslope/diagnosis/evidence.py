"""What every check is given."""

import math
from dataclasses import dataclass

import numpy as np

from downslope.diagnosis.curves import Curves
from downslope.diagnosis.shape import Shape

FEWEST_LOSSES = 3
CEILING = 1e100  # larger losses are as good as infinite, and their squares would overflow


@dataclass(frozen=True)
class Evidence:
    curves: Curves
    train: Shape
    validation: Shape | None
    classes: int | None
    exact: bool  # known to be free of batch noise

    @classmethod
    def of(cls, curves: Curves, classes: int | None, exact: bool) -> "Evidence | None":
        train = _shape(curves.steps, curves.train)
        validation = _shape(curves.validation_steps, curves.validation)
        return None if train is None else cls(curves, train, validation, classes, exact)

    @property
    def shapes(self) -> list[tuple[str, Shape]]:
        """Validation first: it is measured on the same rows each time, so it has no batch noise."""
        validation = [("validation loss", self.validation)] if self.validation else []
        return [*validation, ("loss", self.train)]

    def paced(self, shape: Shape) -> Shape:
        return shape if self.curves.rate is None else shape.paced(self.curves.steps, self.curves.rate)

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
