"""All that depends on the loss."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from downslope.errors import InputError
from downslope.reading import Column
from downslope.search.trials import Metric
from downslope.tabular.features.encoding import Array


@dataclass(frozen=True)
class Objective(Metric, ABC):
    """A network's *outputs* are (..., outputs, rows). Scaled and linked, they are a *prediction*.

    *Actual* values are the targets in whatever form `encode` gives them, with one entry for each row.
    """

    columns: tuple[Column, ...]

    task: ClassVar[str]
    metric: ClassVar[str]  # the score's name for programs
    metric_name: ClassVar[str]  # and for people
    curve_name: ClassVar[str]  # of the training loss
    constant_name: ClassVar[str]  # of the best guess that ignores the inputs
    is_quadratic: ClassVar[bool] = False

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @property
    def labels(self) -> tuple[Any, ...]:
        """The values that a prediction chooses among, if it does."""
        return ()

    @property
    def outputs(self) -> int:
        return len(self.labels or self.columns)

    # The data

    @classmethod
    @abstractmethod
    def of(cls, columns: tuple[Column, ...], cells: pd.DataFrame, weights: np.ndarray) -> Self:
        """From the training rows' targets, none of them blank."""

    @abstractmethod
    def encode(self, cells: pd.DataFrame) -> np.ndarray: ...

    def class_weights(self, wanted: Any, actual: np.ndarray, weights: np.ndarray) -> np.ndarray:
        raise InputError("Class weights need a classification task, and this target is a number.")

    def strata(self, actual: np.ndarray) -> np.ndarray:
        """A number for each row. Folds get even shares of each."""
        return np.zeros(len(actual), int)

    def signal(self, actual: np.ndarray) -> np.ndarray:
        """(rows, signals) numbers that stand for the target when columns are encoded and screened."""
        return actual

    @abstractmethod
    def is_given_away(self, actual: np.ndarray, values: np.ndarray, kind: str) -> bool:
        """By a column of this kind. The rows are shuffled."""

    @abstractmethod
    def autocorrelation(self, actual: np.ndarray, has_counter: bool) -> float:
        """Between neighbouring rows; 0 if the table is merely sorted by its target."""

    # Training

    @abstractmethod
    def constant(self, actual: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """(outputs,) the best prediction that ignores the inputs."""

    def scaling(self, actual: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The centre and scale of each output."""
        return np.zeros(1), np.ones(1)

    @abstractmethod
    def standardised(self, actual: np.ndarray, centre: np.ndarray, scale: np.ndarray) -> np.ndarray:
        """As `loss` takes them."""

    @abstractmethod
    def best_outputs(self, standard: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Those that give the constant prediction for these rows."""

    @staticmethod
    @abstractmethod
    def loss(outputs: Array, standard: Array) -> Array:
        """For each row, on NumPy or JAX."""

    def link(self, outputs: np.ndarray) -> np.ndarray:
        """Members of an ensemble are averaged after this."""
        return outputs

    def sharpness_of_average(self, sharpness: float) -> float:
        """For an average of several folds' networks, from what suits one of them."""
        return sharpness

    # Results

    def errors(self, predicted: np.ndarray, actual: np.ndarray) -> np.ndarray:
        """(rows, quantities) the sizes of the misses that intervals are to cover."""
        return np.zeros((len(actual), 0))

    def bounds(self, predicted: np.ndarray, reaches: list[np.ndarray]) -> np.ndarray:
        """(rows, quantities, 2), from how large each of those misses may be."""
        raise InputError("Intervals are for regression. A classifier gives each class's probability instead.")

    def scores(self, predicted: np.ndarray, actual: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
        """One for each target column."""
        return np.array([self.score(predicted, actual, weights)])

    def measures(self, predicted: np.ndarray, actual: np.ndarray) -> dict[str, float]:
        """What `evaluate` tells besides the score."""
        return {}

    @abstractmethod
    def labelled(self, predicted: np.ndarray, bounds: np.ndarray | None = None) -> dict[str, np.ndarray]:
        """As the named columns of an output table."""

    @abstractmethod
    def summarise(self, predicted: np.ndarray, actual: np.ndarray, weights: np.ndarray) -> tuple[Any, ...]:
        """For each target column, what its report draws."""

    @abstractmethod
    def in_words(self, summaries: tuple[Any, ...], score: str) -> str: ...
