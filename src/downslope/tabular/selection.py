"""Choosing stopping points, candidates and a blend, and scoring that choice on rows that had no say in it.

Held-out rows are divided into parts, normally the folds. Each part is predicted as the *other* parts would
have it: their race winners, their stopping points, their blend. Those predictions are the reported score.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from downslope.tabular.candidates import Candidate
from downslope.tabular.study import CHECKS, Study
from downslope.tabular.target import SMALLEST_PROBABILITY, judged_losses, row_losses, sharpened

MOST_PICKS = 8
SUBPARTS = 4  # of each fold, when there are too few folds to choose for each other
SHARPNESSES = np.array([1.0, 0.9, 1.1, 0.8, 1.25, 0.7, 0.6, 0.5], np.float32)
CALIBRATION_CELLS = 20_000

Predictions = Mapping[Candidate, Mapping[int, np.ndarray]]  # by fold: (checks made, rows, outputs)


@dataclass(frozen=True)
class Choice:
    checks: dict[Candidate, int]  # where each candidate stops
    shares: dict[Candidate, float]
    sharpness: float


class Jury:
    """An *entry* is one held-out row of one fold; masks over entries say who has a vote."""

    def __init__(
        self, study: Study, folds: Sequence[int], predictions: Predictions, race_folds: Sequence[int]
    ) -> None:
        self.study, self.predictions = study, predictions
        held_out = [study.folds[fold].held_out for fold in folds]
        self.rows = np.concatenate(held_out)
        self.folds = np.repeat(folds, [len(rows) for rows in held_out])
        self.spans = {fold: np.flatnonzero(self.folds == fold) for fold in folds}
        self.actual = study.in_study_units(study.rows.actual[self.rows])
        self.weights = study.rows.weights[self.rows]
        self.in_race = np.isin(self.folds, race_folds)
        self.parts = self._parts(subdivide=len(race_folds) <= 1)
        self.covers = {each: np.isin(self.folds, list(predictions[each])) for each in predictions}
        self.losses = {each: self._losses(each) for each in predictions}
        self.shape = len(self.rows), study.classes or self.actual.shape[1]
        self.gathered: dict[tuple[Candidate, int], np.ndarray] = {}  # by check; the parts mostly agree on it

    def race(
        self, entrants: Sequence[Candidate], keep: int, votes: np.ndarray | bool = True
    ) -> list[Candidate]:
        """The entrants with the least loss on the race folds, best first."""
        weights = (self.weights * (self.in_race & votes)).astype(np.float32)
        return sorted(entrants, key=lambda each: np.min(self._curve(each, weights)))[:keep]

    def choose(
        self, finalists: Sequence[Candidate], fallbacks: Sequence[Candidate], votes: np.ndarray | bool = True
    ) -> Choice:
        """The best blend of the finalists, unless one of the fallbacks does better alone."""
        weights = (self.weights * votes).astype(np.float32)
        checks = {each: self._check(each, weights) for each in self.predictions}
        covered = np.logical_and.reduce([self.covers[each] for each in (*finalists, *fallbacks)])
        voters = np.flatnonzero(covered & votes)
        if not len(voters):
            return Choice(checks, {finalists[0]: 1.0}, 1.0)
        options = [self._blend(finalists, checks, voters), *({each: 1.0} for each in fallbacks)]
        best = min(
            (Choice(checks, shares, 1.0) for shares in options), key=lambda each: self._loss(each, voters)
        )
        return replace(best, sharpness=self._sharpness(best, voters))

    def judge(
        self, entrants: Sequence[Candidate], keep: int, fallbacks: Sequence[Candidate]
    ) -> tuple[np.ndarray, dict[Candidate, np.ndarray]]:
        """The whole procedure's prediction for each entry, and each candidate's (NaN if it did not run)."""
        blended = np.zeros(self.shape)
        alone = {each: np.full(self.shape, np.nan, np.float32) for each in self.predictions}
        for part in np.unique(self.parts):
            votes, entries = self.parts != part, np.flatnonzero(self.parts == part)
            present = [each for each in entrants if self.covers[each][entries].all()]
            choice = self.choose(self.race(present, keep, votes), fallbacks, votes)
            blended[entries] = self._predict(choice, entries)
            for each, predicted in alone.items():
                predicted[entries] = self._at(each, choice.checks[each], entries)
        return blended, alone

    def _parts(self, subdivide: bool) -> np.ndarray:
        """A unit that several folds hold out belongs to the first, so that it never votes on itself."""
        units = self.study.units[self.rows]
        if subdivide and len(np.unique(units[self.folds == self.folds[0]])) < 2:  # a lone subject or moment
            units = self.rows
        _, first, unit_of_entry = np.unique(units, return_index=True, return_inverse=True)
        parts = self.folds[first] * SUBPARTS
        for part in np.unique(parts) if subdivide else ():
            members = np.flatnonzero(parts == part)
            parts[members] += np.arange(len(members)) * SUBPARTS // len(members)
        return parts[unit_of_entry]

    def _losses(self, candidate: Candidate) -> np.ndarray:
        """(variants, checks, entries). A run that stopped early keeps the loss of its last check."""
        losses = np.zeros((2 if self.study.classes else 1, CHECKS + 1, len(self.rows)), np.float32)
        for fold, span in self.spans.items():
            if (predicted := self.predictions[candidate].get(fold)) is not None:
                made = np.minimum(np.arange(CHECKS + 1), len(predicted) - 1)
                losses[..., span[0] : span[-1] + 1] = judged_losses(predicted, self.actual[span])[:, made]
        return losses

    def _curve(self, candidate: Candidate, weights: np.ndarray) -> np.ndarray:
        return (self.losses[candidate] @ weights).min(axis=0)[0 if self.study.early_stopping else -1 :]

    def _check(self, candidate: Candidate, weights: np.ndarray) -> int:
        return int(np.argmin(self._curve(candidate, weights))) if self.study.early_stopping else CHECKS

    def _at(self, candidate: Candidate, check: int, entries: np.ndarray) -> np.ndarray:
        """(entries, outputs), with NaN where the candidate did not run."""
        if (candidate, check) not in self.gathered:
            gathered = self.gathered[candidate, check] = np.full(self.shape, np.nan, np.float32)
            for fold, span in self.spans.items():
                if (predicted := self.predictions[candidate].get(fold)) is not None:
                    gathered[span] = predicted[min(check, len(predicted) - 1)]
        return self.gathered[candidate, check][entries]

    def _predict(self, choice: Choice, entries: np.ndarray) -> np.ndarray:
        parts = (
            share * self._at(each, choice.checks[each], entries) for each, share in choice.shares.items()
        )
        blend = sum(parts, np.zeros(()))
        return sharpened(blend, choice.sharpness) if self.study.classes else blend

    def _loss(self, choice: Choice, voters: np.ndarray) -> float:
        return np.min(
            judged_losses(self._predict(choice, voters), self.actual[voters]) @ self.weights[voters]
        )

    def _blend(
        self, finalists: Sequence[Candidate], checks: dict[Candidate, int], voters: np.ndarray
    ) -> dict[Candidate, float]:
        """Greedy selection with replacement (Caruana et al., 2004)."""
        if len(finalists) == 1:
            return {finalists[0]: 1.0}
        weights = self.weights[voters]
        # Either measure of a blend is the mean of its members': the true class's probability, or the error.
        if self.study.classes:
            measures = np.exp([-self.losses[each][0, checks[each], voters] for each in finalists])
        else:
            errors = [self._at(each, checks[each], voters) - self.actual[voters] for each in finalists]
            measures = np.reshape(errors, (len(errors), -1))
            weights = np.repeat(weights, self.actual.shape[1])
        picks, losses, total = [], [], np.zeros(measures.shape[1], measures.dtype)
        # Few picks: a small share only calms one network's noise, which averaging the folds does anyway.
        for count in range(1, min(len(finalists) + 1, MOST_PICKS) + 1):
            trial = (total + measures) / count
            by_row = -np.log(np.maximum(trial, SMALLEST_PROBABILITY)) if self.study.classes else trial**2
            loss = by_row @ weights
            picks.append(int(np.argmin(loss)))
            losses.append(loss[picks[-1]])
            total += measures[picks[-1]]
        picks = picks[: int(np.argmin(losses)) + 1]
        return {finalists[pick]: picks.count(pick) / len(picks) for pick in sorted(set(picks))}

    def _sharpness(self, choice: Choice, voters: np.ndarray) -> float:
        if not self.study.classes:
            return 1.0
        voters = voters[:: max(len(voters) * self.study.classes // CALIBRATION_CELLS, 1)]
        predicted = sharpened(self._predict(choice, voters).astype(np.float32), SHARPNESSES[:, None, None])
        return float(
            SHARPNESSES[np.argmin(row_losses(predicted, self.actual[voters]) @ self.weights[voters])]
        )
