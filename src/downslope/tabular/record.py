"""A fitted table model: everything needed to predict, to report, and to save."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from downslope.errors import InputError
from downslope.findings import Finding
from downslope.history import History, RangeTest
from downslope.reading import Column
from downslope.tabular.candidates import Candidate
from downslope.tabular.ensemble import Ensemble
from downslope.tabular.inputs import Inputs
from downslope.tabular.intervals import Noise
from downslope.tabular.target import Target

KIND = "table"


@dataclass(frozen=True)
class Tried:
    """A candidate and how it fared. One that lost the race has NaN for the folds that it did not run."""

    candidate: Candidate
    position: int  # in the order that the candidates were listed
    fold_scores: np.ndarray  # each at the stopping point that the other folds chose
    share: float  # of the final prediction
    weights: int  # in one network
    seconds: float  # of training, over all its networks
    # One for each network, in fold order. Losses are log loss, or squared error as a share of the variance.
    histories: tuple[History, ...]

    @property
    def folds(self) -> int:
        return int(np.isfinite(self.fold_scores).sum())

    @property
    def score(self) -> float:
        return float(np.nanmean(self.fold_scores))

    @property
    def standard_error(self) -> float:
        return standard_error(self.fold_scores)


@dataclass(frozen=True)
class Validation:
    """The score, and the held-out predictions behind it."""

    scheme: str  # how the rows were split, in words
    score: float
    fold_scores: np.ndarray
    baselines: dict[str, float]  # "constant" and "linear", on the same rows
    rows: np.ndarray  # the position in the user's table of each prediction; -1 in a validation table
    folds: np.ndarray
    actual: np.ndarray  # as described at Target
    predicted: np.ndarray  # (predictions, outputs)
    weights: np.ndarray
    # (folds, stretches) the share of each stretch of the table that a fold held out, and that it trained on
    held_out_map: np.ndarray
    trained_map: np.ndarray

    @property
    def standard_error(self) -> float:
        return standard_error(self.fold_scores)


@dataclass(frozen=True)
class Effect:
    """The mean prediction as one column is set to each of a few values (partial dependence)."""

    column: int  # in Inputs.columns
    values: np.ndarray  # as in a matrix: numbers, level positions, or seconds since 1970
    predicted: np.ndarray  # (values, outputs)


@dataclass(frozen=True)
class Explanation:
    importance: np.ndarray  # for each input column, the rise in score when its held-out values are shuffled
    effects: tuple[Effect, ...]  # of the most important columns
    # With exactly two inputs, some rows of the matrix and their targets, to draw over a decision boundary
    sample: np.ndarray | None = None
    sample_actual: np.ndarray | None = None


@dataclass(frozen=True)
class FittedTable:
    target: Target
    inputs: Inputs
    ensemble: Ensemble
    noise: tuple[Noise, ...]  # one for each regression target

    rows: int
    validation: Validation
    tried: tuple[Tried, ...]  # best first
    raced: bool  # our own candidates were raced, rather than the user's grid scored on every fold
    range_test: RangeTest | None
    explanation: Explanation
    findings: tuple[Finding, ...]

    source: str  # the table's file name, if it had one
    given_names: tuple[str, ...]  # of all the columns offered as inputs, used or not, in order
    notes: tuple[str, ...]  # how the table was read, and what was left out
    settings: dict[str, str]
    versions: dict[str, str]
    seconds: float
    interrupted: bool

    @property
    def best(self) -> Tried:
        return self.tried[0]

    @property
    def columns(self) -> tuple[Column, ...]:
        return self.inputs.columns

    @property
    def failed(self) -> bool:
        """Whether a network of the best candidate diverged and was not recovered."""
        return any(history.stop_reason == "diverged" for history in self.best.histories)

    def predict_matrix(self, matrix: np.ndarray, jobs: int | None = None) -> np.ndarray:
        """(rows, outputs) values or probabilities, from a matrix as `Inputs.read` gives it."""
        return self.ensemble.predict(self.inputs.raw(matrix), jobs)

    def interval(self, matrix: np.ndarray, predicted: np.ndarray, coverage: float) -> np.ndarray:
        """(rows, outputs, 2) bounds that hold this share of fresh rows."""
        if self.target.classes:
            raise InputError(
                "Intervals are for regression. A classifier gives each class's probability instead."
            )
        each = zip(self.noise, predicted.T, strict=True)
        return np.stack([noise.bounds(matrix, values, coverage) for noise, values in each], axis=1)

    def predict_frame(self, frame: pd.DataFrame, interval: float | None = None) -> pd.DataFrame:
        matrix = self.inputs.read(frame)
        predicted = self.predict_matrix(matrix)
        bounds = None if interval is None else self.interval(matrix, predicted, interval)
        return pd.DataFrame(self.target.labelled(predicted, bounds))

    def evaluate(self, frame: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """Predicted and actual values for the rows of a frame that have a target."""
        present, actual = self.target.read(frame)
        if not present.any():
            raise InputError(
                f"No row has a value for {' and '.join(self.target.names)}, so none can be scored."
            )
        return self.predict_matrix(self.inputs.read(frame[present])), actual


def standard_error(fold_scores: np.ndarray) -> float:
    """Of the mean over folds; NaN for a single fold."""
    scores = fold_scores[np.isfinite(fold_scores)]
    return float(np.std(scores, ddof=1) / np.sqrt(len(scores))) if len(scores) > 1 else float("nan")
