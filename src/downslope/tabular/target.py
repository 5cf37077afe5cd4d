"""What is predicted, and how predictions of it are scored."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from downslope.errors import InputError
from downslope.reading import Column, to_matrix

Task = Literal["regression", "classification"]
Label = bool | int | float | str

SMALLEST_PROBABILITY = 1e-7
# Averaging networks softens their probabilities about as much as raising them to this power does.
SOFTENING = 0.7


@dataclass(frozen=True)
class Target:
    """Values are (rows, outputs) floats for regression, and (rows,) positions in `classes` otherwise."""

    columns: tuple[Column, ...]
    classes: tuple[Label, ...] = ()

    @property
    def task(self) -> Task:
        return "classification" if self.classes else "regression"

    @property
    def metric(self) -> str:
        return "log_loss" if self.classes else "rmse"

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @property
    def outputs(self) -> int:
        return len(self.classes or self.columns)

    def read(self, frame: Any) -> tuple[np.ndarray, np.ndarray]:
        """Which rows of a frame have a target, and those rows' values."""
        matrix = to_matrix(frame, self.columns)
        present = ~np.isnan(matrix).any(axis=1)
        if not self.classes:
            return present, matrix[present]
        (column,) = self.columns
        known = (
            self.classes if column.kind == "number" else [column.levels.index(str(c)) for c in self.classes]
        )
        cells, inverse = np.unique(matrix[present, 0], return_inverse=True)
        positions = np.array([known.index(cell) if cell in known else -1 for cell in cells], int)[inverse]
        if (positions < 0).any():
            label = frame[present].iloc[np.argmin(positions)].rename(str.casefold).get(column.name.casefold())
            raise InputError(
                f"Column {column.name!r} holds a class that the model never saw, {label!r}; such rows: "
                f"{np.sum(positions < 0)}. Leave them out, or train with examples of that class."
            )
        return present, positions

    def labelled(self, predicted: np.ndarray, bounds: np.ndarray | None = None) -> dict[str, np.ndarray]:
        """Predictions, and any (rows, outputs, 2) bounds, as the named columns of an output table."""
        if self.classes:
            chances = {
                f"probability_{label}": predicted[:, index] for index, label in enumerate(self.classes)
            }
            return {"prediction": np.array(self.classes)[predicted.argmax(axis=1)], **chances}
        columns = {}
        for index, name in enumerate(self.names):
            suffix = f"_{name}" if len(self.names) > 1 else ""
            columns[f"prediction{suffix}"] = predicted[:, index]
            if bounds is not None:
                columns[f"lower{suffix}"], columns[f"upper{suffix}"] = bounds[:, index].T
        return columns

    def score(self, predicted: np.ndarray, actual: np.ndarray, weights: np.ndarray | None = None) -> float:
        """Log loss, or RMSE in the target's units (the mean of them, for several targets)."""
        return float(np.mean(self.scores(predicted, actual, weights)))

    def scores(
        self, predicted: np.ndarray, actual: np.ndarray, weights: np.ndarray | None = None
    ) -> np.ndarray:
        """One score for each target column."""
        if self.classes:
            return np.array([np.average(row_losses(predicted, actual), weights=weights)])
        return np.sqrt(np.average((predicted - actual) ** 2, axis=0, weights=weights))


def row_losses(predicted: np.ndarray, actual: np.ndarray) -> np.ndarray:
    """Squared error, or log loss for class positions. `predicted` is (..., rows, outputs)."""
    if actual.ndim == 2:
        return np.mean((predicted - actual) ** 2, axis=-1)
    return -np.log(np.maximum(predicted[..., np.arange(len(actual)), actual], SMALLEST_PROBABILITY))


def judged_losses(predicted: np.ndarray, actual: np.ndarray) -> np.ndarray:
    """Row losses under a new first axis of variants, of which a network is judged by its best.

    A classifier may be judged with its probabilities softened. Otherwise it would be stopped for an
    overconfidence that averaging removes, while it is still learning.
    """
    variants = [predicted] if actual.ndim == 2 else [predicted, sharpened(predicted, SOFTENING)]
    return np.array([row_losses(each, actual) for each in variants])


def sharpened(probabilities: np.ndarray, sharpness: float | np.ndarray) -> np.ndarray:
    powers = np.maximum(probabilities, 1e-20) ** sharpness
    return powers / powers.sum(axis=-1, keepdims=True)


def class_shares(actual: np.ndarray, weights: np.ndarray, classes: int) -> np.ndarray:
    """The constant baseline. Half a row is added to each class, since a fold may lack one."""
    totals = np.bincount(actual, weights / weights.mean(), classes) + 0.5
    return totals / totals.sum()
