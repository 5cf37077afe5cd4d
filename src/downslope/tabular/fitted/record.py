"""A fitted table model: everything needed to predict, to report, and to save."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from downslope.errors import InputError
from downslope.findings import Finding
from downslope.history import RangeTest
from downslope.reading import Column
from downslope.search.record import CrossValidation
from downslope.summaries import Confusion, Dots, Misses
from downslope.tabular.data.inputs import Inputs
from downslope.tabular.families import FAMILIES
from downslope.tabular.families.candidate import Candidate
from downslope.tabular.families.mlp import MLP
from downslope.tabular.fitted.ensemble import Ensemble
from downslope.tabular.fitted.intervals import ErrorModel
from downslope.tabular.objectives import AnyObjective

KIND = "table"


@dataclass(frozen=True)
class Predictions:
    """The held-out predictions behind the score."""

    rows: np.ndarray  # the position of each in the user's table; -1 in a validation table
    folds: np.ndarray
    predicted: np.ndarray  # (predictions, outputs)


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
    dots: Dots | None = None  # with exactly two inputs, where some rows lie, grouped by stratum


@dataclass(frozen=True)
class FittedTable:
    objective: AnyObjective
    inputs: Inputs
    ensemble: Ensemble
    error_models: tuple[ErrorModel, ...]  # one for each quantity that gets intervals

    rows: int
    validation: CrossValidation[Candidate]
    baselines: dict[str, float]  # "constant" and "linear", on the same rows as the score
    target_scores: np.ndarray
    summaries: tuple[Misses | Confusion, ...]  # of the held-out predictions, for each target
    out_of_fold: Predictions | None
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
    quotes: tuple[str, ...] = ()  # the parts of notes and findings that repeat cells

    @property
    def columns(self) -> tuple[Column, ...]:
        return self.inputs.columns

    @property
    def best_network(self) -> Candidate:
        """Among the candidates that an estimator's settings can describe."""
        candidates = [each.candidate for each in self.validation.candidates]
        return min(candidates, key=lambda each: not isinstance(FAMILIES[each.family], MLP))

    def shareable(self, out_of_fold: bool = False) -> "FittedTable":
        """Without anything about single rows, except their predictions if asked."""

        def unquoted(text: str) -> str:
            quotes = [each for each in self.quotes if each in text]
            return text.replace(max(quotes, key=len), "[not shown]") if quotes else text

        return replace(
            self,
            out_of_fold=self.out_of_fold if out_of_fold else None,
            findings=tuple(replace(each, message=unquoted(each.message), quote="") for each in self.findings),
            notes=tuple(map(unquoted, self.notes)),
            quotes=(),
        )

    def try_out(self) -> None:
        """Raises if the arrays do not fit together."""
        matrix = self.inputs.low[None]
        predicted = self.predict_matrix(matrix).reshape(1, self.objective.outputs)
        for model, values in zip(self.error_models, predicted.T, strict=False):
            model.reach(matrix, values, 0.5).reshape(1)

    def predict_matrix(self, matrix: np.ndarray, jobs: int | None = None) -> np.ndarray:
        """(rows, outputs) values or probabilities, from a matrix as `Inputs.read` gives it."""
        return self.ensemble.predict(self.inputs.raw(matrix), self.objective, jobs)

    def interval(self, matrix: np.ndarray, predicted: np.ndarray, coverage: float) -> np.ndarray:
        """(rows, outputs, 2) bounds that hold this share of fresh rows."""
        each = zip(self.error_models, predicted.T, strict=False)
        return self.objective.bounds(
            predicted, [model.reach(matrix, values, coverage) for model, values in each]
        )

    def predict_frame(self, frame: pd.DataFrame, interval: float | None = None) -> pd.DataFrame:
        matrix = self.inputs.read(frame)
        predicted = self.predict_matrix(matrix)
        bounds = None if interval is None else self.interval(matrix, predicted, interval)
        return pd.DataFrame(self.objective.labelled(predicted, bounds))

    def evaluate(self, frame: pd.DataFrame, targets: pd.DataFrame) -> dict[str, object]:
        """The score on the rows that have a target."""
        objective, present = self.objective, targets.notna().all(axis=1)
        if not present.any():
            raise InputError(
                f"No row has a value for {' and '.join(objective.names)}, so none can be scored."
            )
        actual, predicted = (
            objective.encode(targets[present]),
            self.predict_matrix(self.inputs.read(frame[present])),
        )
        result = {
            "metric": objective.metric,
            "score": objective.score(predicted, actual),
            "rows": len(actual),
        }
        return {**result, **objective.measures(predicted, actual), "cv_score": self.validation.score}
