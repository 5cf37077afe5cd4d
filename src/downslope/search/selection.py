"""Choosing stopping points, candidates and a blend, and scoring that choice on rows that had no say in it.

Held-out rows are divided into parts, normally the folds. Each part is predicted as the *other* parts would
have it: their race winners, their stopping points, their blend. Those predictions are the reported score.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Generic, NamedTuple

import numpy as np

from downslope.search.blending import greedy_shares, joint_checks
from downslope.search.record import AnyCandidate
from downslope.search.splits import Splits
from downslope.search.trials import CHECKS, Candidate, Metric, Trial

GRID_PICKS, PICKS_EACH, TEAM_PICKS = 8, 3, 16
PULL = 0.625  # towards equal shares, in rows' worth of loss, times the square of a team's size
LEAST_SHARE = 0.4  # of an equal share
MOST_VOTERS = 20_000  # on a blend
WORST = 1e30  # stands for a loss that is not finite
SUBPARTS = 4  # of each fold, when there are too few folds to choose for each other

Trials = Mapping[Candidate, Mapping[int, Sequence[Trial]]]  # by fold, then by restart


class HeldOut(NamedTuple):
    """Each array has an entry for each prediction of a row that was held out."""

    rows: np.ndarray
    folds: np.ndarray
    predicted: np.ndarray
    baselines: list[np.ndarray]  # the predictions of each


class Targets(NamedTuple):
    metric: Metric
    actual: np.ndarray
    weights: np.ndarray


@dataclass(frozen=True)
class Plan(Generic[AnyCandidate]):
    candidates: tuple[AnyCandidate, ...]
    race_folds: int | None = None  # that every candidate runs; all of them if there is no race
    survivors: int | None = None  # go on to the other folds
    blend: bool = True  # or keep the best survivor alone
    # The candidates are unlike, and made to be blended: those with a share survive, and they stop jointly.
    is_team: bool = False
    restarts: int = 1
    spare_restarts: int = 0  # more, while a time limit allows
    refits: int = 5  # models of each chosen candidate, if the splits call for a refit
    early_stopping: bool = True
    baselines: tuple[AnyCandidate, ...] = ()  # trained on every fold, for comparison
    by_hand: bool = False  # the user set the candidates, so no baseline takes their place

    @property
    def raced(self) -> bool:
        return self.race_folds is not None


@dataclass(frozen=True)
class Selection:
    checks: dict[Candidate, int]  # where each candidate stops
    shares: dict[Candidate, float]
    sharpness: float = 1.0


Nested = list[tuple[np.ndarray, Selection]]  # each part's entries, and what the other parts select for them


class OutOfFold:
    """An *entry* is one held-out row of one fold; masks over entries say who has a vote."""

    def __init__(
        self, plan: Plan, splits: Splits, targets: Targets, trials: Trials, folds: Sequence[int]
    ) -> None:
        self.plan, self.metric = plan, targets.metric
        self.predictions = {
            each: {fold: _mean_of_restarts(runs) for fold, runs in by_fold.items() if fold in folds}
            for each, by_fold in trials.items()
        }
        held_out = [splits.folds[fold].held_out for fold in folds]
        self.rows = np.concatenate(held_out)
        self.folds = np.repeat(folds, [len(rows) for rows in held_out])
        self.spans = {fold: np.flatnonzero(self.folds == fold) for fold in folds}
        self.actual, self.weights = targets.actual[self.rows], targets.weights[self.rows]
        self.covers = {each: np.isin(self.folds, list(ran)) for each, ran in self.predictions.items()}
        self.in_race = np.all(list(self.covers.values()), axis=0) & (self.folds < (plan.race_folds or np.inf))
        self.parts = self._parts(splits.units[self.rows])
        self.losses = {each: self._losses(each) for each in trials}
        self.narrowed: dict[Candidate, np.ndarray] = {}
        self.gathered: dict[tuple[Candidate, int], np.ndarray] = {}  # by check; the parts mostly agree on it

    def race(self, entrants: Sequence[Candidate], votes: np.ndarray | bool = True) -> list[Candidate]:
        """The survivors: those with the least loss on the race folds, or with a share in the best blend."""
        weights = (self.weights * (self.in_race & votes)).astype(np.float32)
        if self.plan.is_team and self.plan.raced and weights.any():
            checks = {each: self._check(each, weights) for each in entrants}
            return list(self._blend(entrants, checks, np.flatnonzero(weights)).shares)
        return sorted(entrants, key=lambda each: np.min(self._curve(each, weights)))[: self.plan.survivors]

    def select(self, finalists: Sequence[Candidate], votes: np.ndarray | bool = True) -> Selection:
        """The best blend of the finalists."""
        weights = (self.weights * votes).astype(np.float32)
        checks = {each: self._check(each, weights) for each in self.predictions}
        voters = np.flatnonzero(np.all([self.covers[each] for each in finalists], 0) & votes)
        if not len(voters):
            return Selection(checks, {finalists[0]: 1.0})
        blend = self._blend(finalists, checks, voters)
        sharpness = self.metric.sharpness(
            self._predict(blend, voters), self.actual[voters], self.weights[voters]
        )
        return replace(blend, sharpness=sharpness)

    def loss(self, predicted: np.ndarray) -> float:
        return float(np.nan_to_num(self.metric.losses(predicted, self.actual) @ self.weights, nan=np.inf))

    def nested(self, entrants: Sequence[Candidate]) -> Nested:
        selections = []
        for part in np.unique(self.parts):
            votes, entries = self.parts != part, np.flatnonzero(self.parts == part)
            present = [each for each in entrants if self.covers[each][entries].all()]
            selections.append((entries, self.select(self.race(present, votes), votes)))
        return selections

    def predict(self, nested: Nested, alone: Candidate | None = None) -> np.ndarray:
        """For every entry, by the whole procedure or by one candidate (NaN where that did not run)."""
        parts = [
            self._predict(Selection(selection.checks, {alone: 1.0}), entries)
            if alone
            else self.metric.calibrated(self._predict(selection, entries), selection.sharpness)
            for entries, selection in nested
        ]
        return np.concatenate(parts)[np.argsort(np.concatenate([entries for entries, _ in nested]))]

    def substitute(self, candidate: Candidate, fold: int, runs: Sequence[Trial]) -> None:
        self.predictions[candidate][fold] = _mean_of_restarts(runs)
        self.gathered.clear()

    def fold_scores(self, predicted: np.ndarray) -> np.ndarray:
        spans = self.spans.values()
        return np.array([self.metric.score(predicted[s], self.actual[s], self.weights[s]) for s in spans])

    def _parts(self, units: np.ndarray) -> np.ndarray:
        """A unit that several folds hold out belongs to the first, so that it never votes on itself."""
        subdivide = len(np.unique(self.folds[self.in_race])) <= 1
        if subdivide and len(np.unique(units[self.folds == self.folds[0]])) < 2:  # a lone subject or moment
            units = self.rows
        _, first, unit_of_entry = np.unique(units, return_index=True, return_inverse=True)
        parts = self.folds[first] * SUBPARTS
        for part in np.unique(parts) if subdivide else ():
            parts[parts == part] += subparts(np.flatnonzero(parts == part))
        return parts[unit_of_entry]

    def _losses(self, candidate: Candidate) -> np.ndarray:
        """(variants, checks, entries). A run that stopped early keeps the loss of its last check."""
        by_fold = [
            _at_every_check(self.metric.stopping_losses(predicted, self.actual[self.spans[fold]]), axis=1)
            for fold, predicted in self.predictions[candidate].items()
        ]
        losses = np.zeros((*by_fold[0].shape[:2], len(self.rows)), np.float32)
        losses[..., self.covers[candidate]] = np.concatenate(by_fold, axis=-1)
        return np.nan_to_num(losses, copy=False, nan=WORST, posinf=WORST)

    def _curve(self, candidate: Candidate, weights: np.ndarray) -> np.ndarray:
        return (self.losses[candidate] @ weights).min(axis=0)[0 if self.plan.early_stopping else -1 :]

    def _check(self, candidate: Candidate, weights: np.ndarray) -> int:
        return int(np.argmin(self._curve(candidate, weights))) if self.plan.early_stopping else CHECKS

    def _at(self, candidate: Candidate, check: int, entries: np.ndarray) -> np.ndarray:
        """(entries, outputs), with NaN where the candidate did not run."""
        if (candidate, check) not in self.gathered:
            ran = np.concatenate([p[min(check, len(p) - 1)] for p in self.predictions[candidate].values()])
            self.gathered[candidate, check] = np.full((len(self.rows), ran.shape[1]), np.nan, ran.dtype)
            self.gathered[candidate, check][self.covers[candidate]] = ran
        return self.gathered[candidate, check][entries]

    def _predict(self, selection: Selection, entries: np.ndarray) -> np.ndarray:
        shares, checks = selection.shares, selection.checks
        return np.sum([share * self._at(each, checks[each], entries) for each, share in shares.items()], 0)

    def _blend(
        self, finalists: Sequence[Candidate], checks: dict[Candidate, int], voters: np.ndarray
    ) -> Selection:
        if len(finalists) == 1:
            return Selection(checks, {finalists[0]: 1.0})
        size = max(len(self.plan.candidates), 4)
        pull, voters = PULL * size**2 / len(voters), voters[:: len(voters) // MOST_VOTERS + 1]
        members = [self._narrowed(each, checks[each], voters) for each in finalists]
        actual = self.metric.narrowed(
            self._at(finalists[0], checks[finalists[0]], voters), self.actual[voters]
        )[1]

        def loss(predicted: np.ndarray) -> np.ndarray:
            return np.nan_to_num(self.metric.losses(predicted, actual) @ self.weights[voters], nan=WORST)

        at_best = np.array([each[0] for each in members])
        if not self.plan.is_team:  # few picks: a small share only calms noise, as averaging the folds does
            shares = greedy_shares(
                at_best, loss, min(len(finalists) + 1, GRID_PICKS) if self.plan.blend else 1
            )
            return Selection(checks, {each: float(s) for each, s in zip(finalists, shares, strict=True) if s})
        shares = greedy_shares(at_best, loss, max(TEAM_PICKS, PICKS_EACH * size), pull)
        kept = np.flatnonzero(shares >= min(LEAST_SHARE / size, shares.max())).tolist()
        team = {finalists[at]: float(shares[at] / shares[kept].sum()) for at in kept}
        delays = joint_checks([members[at] for at in kept], list(team.values()), loss)
        return Selection(
            checks | {each: checks[each] + by for each, by in zip(team, delays, strict=True)}, team
        )

    def _narrowed(self, candidate: Candidate, check: int, voters: np.ndarray) -> np.ndarray:
        """(checks, voters, outputs): at this check and, for a member of a team, at those after it."""
        if not self.plan.is_team:
            return self.metric.narrowed(self._at(candidate, check, voters), self.actual[voters])[0][None]
        if candidate not in self.narrowed:
            by_fold = self.predictions[candidate].items()
            each = [
                _at_every_check(self.metric.narrowed(p, self.actual[self.spans[f]])[0]) for f, p in by_fold
            ]
            self.narrowed[candidate] = np.concatenate(each, axis=1)
        return self.narrowed[candidate][check:, (np.cumsum(self.covers[candidate]) - 1)[voters]]


def subparts(units: np.ndarray) -> np.ndarray:
    """The part of a lone fold that each of its rows is in."""
    distinct, ranks = np.unique(units, return_inverse=True)
    return ranks * SUBPARTS // len(distinct)


def _at_every_check(by_check: np.ndarray, axis: int = 0) -> np.ndarray:
    return by_check.take(np.arange(CHECKS + 1), axis, mode="clip")


def _mean_of_restarts(runs: Sequence[Trial]) -> np.ndarray:
    if len(runs) == 1:
        return runs[0].predictions
    checks = np.arange(max(len(run.predictions) for run in runs))
    return np.mean([run.predictions.take(checks, 0, mode="clip") for run in runs], axis=0)
