"""The model beside its baselines, on one set of held-out rows. Verdict and findings both come from it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from downslope.search.record import CrossValidation
from downslope.search.selection import HeldOut
from downslope.search.splits import Splits
from downslope.tabular.data.dataset import Dataset
from downslope.tabular.fitted.intervals import ErrorModel, fit_error_model
from downslope.tabular.fitted.record import Timeline

STRETCHES, STRETCH_ROWS = 16, 12


@dataclass(frozen=True)
class Comparison:
    dataset: Dataset
    splits: Splits
    held_out: HeldOut

    @cached_property
    def truth(self) -> tuple[np.ndarray, np.ndarray]:
        """The targets and weights."""
        return self.dataset.actual[self.held_out.rows], self.dataset.weights[self.held_out.rows]

    @cached_property
    def predictions(self) -> dict[str, np.ndarray]:
        dataset, (rows, folds, predicted, (linear,)) = self.dataset, self.held_out
        objective, constant = dataset.objective, np.empty_like(predicted)
        for fold in np.unique(folds):
            train = self.splits.folds[fold].train
            constant[folds == fold] = objective.constant(dataset.rates[train], dataset.rate_weights[train])
        constant *= dataset.exposures(rows)
        # The model is calibrated, so its rival must be too.
        constant = objective.calibrated(constant, objective.sharpness(constant, *self.truth))
        return {"model": predicted, "constant": constant, "linear": linear}

    @property
    def baselines(self) -> dict[str, float]:
        return {name: self.score(name) for name in ("constant", "linear")}

    def score(self, name: str = "model", entries: np.ndarray | slice = np.s_[:]) -> float:
        return self.dataset.objective.score(
            *(each[entries] for each in (self.predictions[name], *self.truth))
        )

    def beats(self, first: str, second: str, standard_errors: float) -> bool:
        """Whether its loss is lower, row for row, by more than chance allows."""
        (actual, weights), losses = self.truth, self.dataset.objective.losses
        gains = losses(self.predictions[second], actual) - losses(self.predictions[first], actual)
        shares, units = weights / weights.sum(), self.splits.units[self.held_out.rows]
        # One huge gain would swell the error as much as the mean, and so hide all the others.
        return any(
            each @ shares
            > 1e-9 + standard_errors * np.linalg.norm(np.bincount(units, (each - each @ shares) * shares))
            for each in (gains, np.minimum(gains, np.quantile(gains, 0.99)))
        )

    def in_place_of(self, validation: CrossValidation) -> CrossValidation:
        """The record of a search, with this score for its own."""
        folds = np.unique(self.held_out.folds)
        return replace(
            validation,
            scheme=self.splits.scheme,
            score=self.score(),
            fold_scores=np.array([self.score(entries=self.held_out.folds == fold) for fold in folds]),
            fold_map=self.splits.map(folds.tolist()),
        )

    def error_models(self, clues: np.ndarray, lopsided: bool) -> tuple[ErrorModel, ...]:
        matrix, levels = self.dataset.matrix[self.held_out.rows], self.dataset.inputs.raw_levels
        each = zip(self.dataset.objective.floors, self.held_out.predicted.T, self.truth[0].T, strict=False)
        return tuple(
            fit_error_model(matrix, levels, clues, predicted, actual, floor if lopsided else None)
            for floor, predicted, actual in each
        )

    def timeline(self) -> Timeline | None:
        dataset, clock = self.dataset, self.dataset.clock
        if clock:
            name, times = dataset.inputs.columns[clock.column].name, dataset.raw[:, clock.column]
        elif dataset.times is not None:
            name, times = "rows, in order of time", np.sort(dataset.times).searchsorted(dataset.times) + 1.0
        else:
            return None
        times = times[self.held_out.rows]
        order = np.argsort(times)[: np.count_nonzero(~np.isnan(times))]
        if (count := min(len(order) // STRETCH_ROWS, STRETCHES)) < 3:
            return None
        stretches = np.array_split(order, count)
        middles, scores = np.transpose([(times[each].mean(), self.score(entries=each)) for each in stretches])
        return Timeline(name, bool(clock and clock.column in dataset.inputs.dates), middles, scores)
