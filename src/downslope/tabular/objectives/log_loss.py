"""Log loss, for classes. Actual values are (rows,) positions in `classes`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from downslope.errors import InputError
from downslope.reading import Column
from downslope.summaries import Confusion
from downslope.tabular.data.inputs import checked_weights
from downslope.tabular.features.encoding import Array
from downslope.tabular.features.scaling import MOST_SIGNALS
from downslope.tabular.objectives.association import sorts_labels
from downslope.tabular.objectives.base import Objective

MOST_CLASSES = 1_000
SMALLEST_PROBABILITY = 1e-7
SOFTENING = 0.7  # averaging networks softens probabilities about as much as raising them to this power
SHARPNESSES = np.array([1.0, 0.9, 1.1, 0.8, 1.25, 0.7, 0.6, 0.5], np.float32)
CALIBRATION_CELLS = 20_000


@dataclass(frozen=True)
class LogLoss(Objective):
    classes: tuple[bool | int | float | str, ...]
    name: Literal["log_loss"] = "log_loss"

    task, metric, metric_name = "classification", "log_loss", "log loss"
    curve_name, constant_name = "log loss", "the share of each class"

    @property
    def labels(self) -> tuple[Any, ...]:
        return self.classes

    @property
    def class_count(self) -> int:
        return len(self.classes)

    @classmethod
    def of(cls, columns: tuple[Column, ...], cells: pd.DataFrame, weights: np.ndarray) -> Self:
        name, labels = columns[0].name, cells.iloc[:, 0].infer_objects()
        classes = tuple(sorted(labels.unique().tolist()))
        if len(classes) == 1:
            raise InputError(
                f"{name!r} has only one class, {classes[0]!r}, so there is nothing to tell apart."
            )
        if len(classes) > MOST_CLASSES:
            raise InputError(
                f"{name!r} has {len(classes):,} classes; the limit is {MOST_CLASSES:,}. "
                "If it is a quantity, fit it as a regression."
            )
        if labels.dtype.kind not in "iuf":
            columns = (Column(name, "category", tuple(map(str, classes)), missing=columns[0].missing),)
        return cls(columns, classes)

    def encode(self, cells: pd.DataFrame) -> np.ndarray:
        (column,), labels = self.columns, cells.iloc[:, 0]
        known, given = (
            (self.classes, labels) if column.kind == "number" else (column.levels, labels.astype(str))
        )
        actual = pd.Index(known).get_indexer(given)
        if len(unknown := labels[actual < 0]):
            raise InputError(
                f"Column {column.name!r} holds a class that the model never saw, {unknown.tolist()[0]!r}; "
                f"such rows: {len(unknown)}. Leave them out, or train with examples of that class."
            )
        return actual

    def class_weights(self, wanted: Any, actual: np.ndarray, weights: np.ndarray) -> np.ndarray:
        if wanted == "balanced":
            factors = 1 / np.bincount(actual, weights)
        elif isinstance(wanted, Mapping) and set(wanted) <= set(self.classes):
            factors = checked_weights(
                np.array([wanted.get(each, 1.0) for each in self.classes]), "class_weight"
            )
        else:
            raise InputError(
                f'class_weight must be "balanced" or weights for some of {self.classes}; got {wanted!r}.'
            )
        # A class of weight zero keeps a trace of weight, so that no fold is left with none.
        return np.maximum(factors / factors.max(), 1e-12)[actual]

    def strata(self, actual: np.ndarray) -> np.ndarray:
        return actual

    def signal(self, actual: np.ndarray) -> np.ndarray:
        commonest = np.argsort(-np.bincount(actual, minlength=self.outputs), kind="stable")
        return actual[:, None] == commonest[: min(self.outputs - 1, MOST_SIGNALS)]

    def is_given_away(self, actual: np.ndarray, values: np.ndarray, kind: str) -> bool:
        return sorts_labels(values, actual)

    def autocorrelation(self, actual: np.ndarray, has_counter: bool) -> float:
        by_chance = 1 - np.sum((np.bincount(actual) / len(actual)) ** 2)
        changes = int(np.count_nonzero(np.diff(actual)))
        return 1 - changes / (len(actual) - 1) / by_chance if changes >= self.outputs else 0

    def constant(self, actual: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Half a row is added to each class, since a fold may lack one."""
        totals = np.bincount(actual, weights / weights.mean(), self.outputs) + 0.5
        return totals / totals.sum()

    def standardised(self, actual: np.ndarray, centre: np.ndarray, scale: np.ndarray) -> np.ndarray:
        return actual.astype(np.int32)

    def best_outputs(self, standard: np.ndarray, weights: np.ndarray) -> np.ndarray:
        logs = np.log(self.constant(standard, weights))
        return np.diff(logs) if len(logs) == 2 else logs

    @staticmethod
    def loss(outputs: Array, standard: Array) -> Array:
        logs = _log_probabilities(outputs)
        return -(logs * (outputs.__array_namespace__().arange(len(logs))[:, None] == standard)).sum(axis=0)

    def link(self, outputs: np.ndarray) -> np.ndarray:
        return np.exp(_log_probabilities(outputs))

    def losses(self, predicted: np.ndarray, actual: np.ndarray) -> np.ndarray:
        return -np.log(np.maximum(predicted[..., np.arange(len(actual)), actual], SMALLEST_PROBABILITY))

    def stopping_losses(self, predicted: np.ndarray, actual: np.ndarray) -> np.ndarray:
        """Also softened, or a network would be stopped for an overconfidence that averaging removes."""
        return np.array(
            [self.losses(each, actual) for each in (predicted, self.calibrated(predicted, SOFTENING))]
        )

    def narrowed(self, predicted: np.ndarray, actual: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return predicted[..., np.arange(len(actual)), actual, None], np.zeros_like(actual)

    def sharpness(self, predicted: np.ndarray, actual: np.ndarray, weights: np.ndarray) -> float:
        some = slice(None, None, max(predicted.size // CALIBRATION_CELLS, 1))
        variants = self.calibrated(predicted[some], SHARPNESSES[:, None, None])
        return float(SHARPNESSES[np.argmin(self.losses(variants, actual[some]) @ weights[some])])

    def sharpness_of_average(self, sharpness: float) -> float:
        return max(sharpness, min(sharpness / SOFTENING, 1))

    def calibrated(self, predicted: np.ndarray, sharpness: Any) -> np.ndarray:
        powers = np.maximum(predicted, 1e-20) ** sharpness
        return powers / powers.sum(axis=-1, keepdims=True)

    def measures(self, predicted: np.ndarray, actual: np.ndarray) -> dict[str, float]:
        return {"accuracy": float(np.mean(predicted.argmax(axis=1) == actual))}

    def labelled(self, predicted: np.ndarray, bounds: np.ndarray | None = None) -> dict[str, np.ndarray]:
        chances = {f"probability_{label}": predicted[:, index] for index, label in enumerate(self.classes)}
        return {"prediction": np.array(self.classes)[predicted.argmax(axis=1)], **chances}

    def summarise(self, predicted: np.ndarray, actual: np.ndarray, weights: np.ndarray) -> tuple[Confusion]:
        return (Confusion.of(predicted, actual, weights),)

    def in_words(self, summaries: tuple[Confusion, ...], score: str) -> str:
        right, rows = summaries[0].accuracy, "rows, counted by weight" if summaries[0].weighted else "rows"
        return f"The model gets {self.names[0]} right in {right:.1%} of {rows} (log loss {score})."


def _log_probabilities(logits: Array) -> Array:
    """A lone logit is that of the second class, against the first."""
    xp = logits.__array_namespace__()
    logits = xp.concat([xp.zeros_like(logits), logits], axis=-2) if logits.shape[-2] == 1 else logits
    shifted = logits - xp.max(logits, axis=-2, keepdims=True)
    return shifted - xp.log(xp.sum(xp.exp(shifted), axis=-2, keepdims=True))
