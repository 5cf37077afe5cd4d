"""Squared error, for one quantity or several. Actual values are (rows, quantities)."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
import pandas as pd

from downslope.errors import InputError
from downslope.reading import Column
from downslope.search.summary import number
from downslope.summaries import Misses
from downslope.tabular.data.inputs import check_size
from downslope.tabular.features.encoding import Array
from downslope.tabular.features.scaling import mean_and_scale
from downslope.tabular.objectives.association import correlation, is_sorted, moves_with, sorts_labels
from downslope.tabular.objectives.base import Objective


@dataclass(frozen=True)
class Squared(Objective):
    name: Literal["squared"] = "squared"
    spreads: tuple[float, ...] = (1.0,)  # of the targets, so that each counts equally in a search

    task, metric, metric_name = "regression", "rmse", "RMSE"
    curve_name, constant_name = "squared error ÷ variance", "the average"
    is_quadratic = True

    @classmethod
    def of(cls, columns: tuple[Column, ...], cells: pd.DataFrame, weights: np.ndarray) -> Self:
        objective = cls(columns)
        return replace(objective, spreads=tuple(mean_and_scale(objective.encode(cells), weights)[1]))

    def encode(self, cells: pd.DataFrame) -> np.ndarray:
        try:
            actual = cells.to_numpy(float)
        except (TypeError, ValueError) as error:
            raise InputError(f"y must hold numbers ({error}). For labels, use NetClassifier.") from error
        if unusable := np.sum(~np.isfinite(actual)):
            raise InputError(f"y holds infinity or NaN in {unusable:,} cells. Remove those rows.")
        check_size(self.columns, np.abs(actual).max(axis=0, initial=0))
        return actual

    def is_given_away(self, actual: np.ndarray, values: np.ndarray, kind: str) -> bool:
        return any((sorts_labels if kind == "category" else moves_with)(values, each) for each in actual.T)

    def autocorrelation(self, actual: np.ndarray, has_counter: bool) -> float:
        values = actual[:, 0]
        return 0 if is_sorted(values) and not has_counter else correlation(values[:-1], values[1:])

    def constant(self, actual: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return np.average(actual, axis=0, weights=weights)

    def scaling(self, actual: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return mean_and_scale(actual, weights)

    def standardised(self, actual: np.ndarray, centre: np.ndarray, scale: np.ndarray) -> np.ndarray:
        return ((actual - centre) / scale).astype(np.float32)

    def best_outputs(self, standard: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return weights @ standard / weights.sum()

    @staticmethod
    def loss(outputs: Array, standard: Array) -> Array:
        return ((outputs - standard.T) ** 2).mean(axis=0)

    def losses(self, predicted: np.ndarray, actual: np.ndarray) -> np.ndarray:
        return np.mean(((predicted - actual) / self.spreads) ** 2, axis=-1)

    def score(self, predicted: np.ndarray, actual: np.ndarray, weights: np.ndarray | None = None) -> float:
        return float(np.mean(self.scores(predicted, actual, weights)))

    def scores(self, predicted: np.ndarray, actual: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
        return np.sqrt(np.average((predicted - actual) ** 2, axis=0, weights=weights))

    def errors(self, predicted: np.ndarray, actual: np.ndarray) -> np.ndarray:
        return np.abs(actual - predicted)

    def bounds(self, predicted: np.ndarray, reaches: list[np.ndarray]) -> np.ndarray:
        return predicted[..., None] + np.transpose(reaches)[..., None] * [-1, 1]

    def labelled(self, predicted: np.ndarray, bounds: np.ndarray | None = None) -> dict[str, np.ndarray]:
        columns = {}
        for index, name in enumerate(self.names):
            suffix = f"_{name}" if len(self.names) > 1 else ""
            columns[f"prediction{suffix}"] = predicted[:, index]
            if bounds is not None:
                columns[f"lower{suffix}"], columns[f"upper{suffix}"] = bounds[:, index].T
        return columns

    def summarise(self, predicted: np.ndarray, actual: np.ndarray, weights: np.ndarray) -> tuple[Misses, ...]:
        return tuple(Misses.of(*pair, weights) for pair in zip(predicted.T, actual.T, strict=True))

    def in_words(self, summaries: tuple[Misses, ...], score: str) -> str:
        if len(summaries) == 1:
            return f"The model predicts {self.names[0]} with a typical error (RMSE) of {score}."
        each = (
            f"{number(misses.rmse)} for {name}" for name, misses in zip(self.names, summaries, strict=True)
        )
        return f"The model's typical error (RMSE) is {', '.join(each)}, or {score} on average."
