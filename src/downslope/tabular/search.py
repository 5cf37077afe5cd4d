"""The search: race our candidates on a few folds, train the survivors on all, and blend them."""

import math
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from downslope.tabular.candidates import Candidate
from downslope.tabular.ensemble import Committee, Ensemble
from downslope.tabular.rounds import Rounds
from downslope.tabular.selection import Choice, Jury
from downslope.tabular.study import Job, Study, Trial
from downslope.tabular.target import SOFTENING

RIVALS_SHARE = 0.45  # of a time limit may pass before the race closes to all but the first candidate
REFIT_SHARE = 0.3  # of a time limit is kept for refitting
REFIT_RESTARTS = 5


@dataclass(frozen=True)
class Plan:
    candidates: tuple[Candidate, ...]
    folds: int
    race_folds: int
    survivors: int
    restarts: int
    fallbacks: tuple[
        Candidate, ...
    ]  # the linear baseline, when it may take the place of networks that it beats

    @property
    def raced(self) -> bool:
        return self.survivors < len(self.candidates)

    def size(self, study: Study) -> int:
        fits = len(self.candidates) * self.race_folds + self.survivors * (self.folds - self.race_folds)
        return fits * self.restarts + self.folds + REFIT_RESTARTS * (len(study.folds) > self.folds)


@dataclass(frozen=True)
class Found:
    jury: Jury
    trials: dict[Candidate, dict[int, list[Trial]]]  # by fold, then by restart
    finalists: list[Candidate]
    choice: Choice
    blended: np.ndarray  # as Jury.judge gives them
    alone: dict[Candidate, np.ndarray]
    ensemble: Ensemble
    refitted: bool


def search(plan: Plan, rounds: Rounds, deadline: float) -> Found:
    study, began = rounds.study, time.monotonic()
    must_refit = len(study.folds) > plan.folds
    search_ends = _part_way(began, deadline, 1 - REFIT_SHARE * must_refit)
    race_closes = _part_way(began, search_ends, RIVALS_SHARE if plan.raced else 1)
    lead, baseline = plan.candidates[0], study.baseline

    # Fold by fold, so that threads compile different shapes, and a cut leaves all candidates comparable.
    opening = [Job(baseline, 0, 0), Job(lead, 0, 0)]
    heats = [job for fold in range(plan.folds) for job in _heat(plan, baseline, fold)]
    rounds.run(
        "racing candidates" if plan.raced else "cross-validating",
        list(dict.fromkeys(opening + heats)),
        lambda job: search_ends if job.candidate in (lead, baseline) else race_closes,
        essential=opening,
    )
    trials = _usable(rounds.trials)
    if baseline not in trials or not trials.keys() & plan.candidates:
        raise KeyboardInterrupt  # before a cluster had sent anything back
    entrants, race_folds = _comparable(plan.candidates, trials, range(plan.race_folds))
    finalists = entrants
    if plan.raced:
        finalists = _jury(study, race_folds, entrants, trials, race_folds).race(entrants, plan.survivors)

    rest = _jobs(finalists, range(plan.race_folds, plan.folds), plan.restarts)
    rounds.run("training the best on every fold", rest, lambda _: search_ends)
    trials = _usable(rounds.trials, keep_folds=race_folds)
    folds = _comparable([baseline, *finalists], trials, range(plan.folds))[1]
    jury = _jury(study, folds, [*entrants, baseline], trials, [fold for fold in race_folds if fold in folds])
    choice = jury.choose(finalists, plan.fallbacks)

    members = {each: [trial for fold in folds for trial in trials[each][fold]] for each in choice.shares}
    refits = _refit(plan, rounds, choice, deadline) if must_refit else {}
    members |= refits
    committees = (
        Committee.of(share, [t.network for t in members[each]]) for each, share in choice.shares.items()
    )
    # The sharpness suits one fold's networks; averaging several folds does part of the softening already.
    sharpness = (
        max(choice.sharpness, min(choice.sharpness / SOFTENING, 1)) if len(folds) > 1 else choice.sharpness
    )
    ensemble = Ensemble(tuple(committees), bool(study.classes), sharpness)
    judged = jury.judge(entrants, plan.survivors, plan.fallbacks)
    return Found(jury, trials, finalists, choice, *judged, ensemble, refitted=bool(refits))


def _heat(plan: Plan, baseline: Candidate, fold: int) -> list[Job]:
    return [
        Job(baseline, fold, 0),
        *_jobs(plan.candidates if fold < plan.race_folds else (), [fold], plan.restarts),
    ]


def _jobs(candidates: Sequence[Candidate], folds: Iterable[int], restarts: int) -> list[Job]:
    return [Job(each, fold, restart) for fold in folds for restart in range(restarts) for each in candidates]


def _refit(plan: Plan, rounds: Rounds, choice: Choice, deadline: float) -> dict[Candidate, list[Trial]]:
    """Train on every row, for as long as the folds found best."""
    origins = {}
    for restart in range(max(plan.restarts, REFIT_RESTARTS)):
        for each in choice.shares:
            if each == rounds.study.baseline:
                origins[Job(each, plan.folds, 0)] = each
            else:
                steps = min(max(choice.checks[each] * rounds.study.check_interval(each), 1), each.steps)
                origins[Job(replace(each, steps=steps), plan.folds, restart)] = each
    essential = [] if rounds.stop.is_set() else [job for job in origins if job.restart == 0]
    rounds.run("refitting on all rows", list(origins), lambda _: deadline, essential)
    trials = _usable(rounds.trials)
    done = {each: trials.get(job.candidate, {}).get(plan.folds) for job, each in origins.items()}
    return {each: refits for each, refits in done.items() if refits and not rounds.stop.is_set()}


def _usable(
    trials: dict[Job, Trial], keep_folds: Sequence[int] = ()
) -> dict[Candidate, dict[int, list[Trial]]]:
    """Grouped in a fixed order, without networks that were cut off long before their siblings."""

    def steps(trial: Trial) -> int:
        return int(trial.history.steps[-1]) if trial.history and len(trial.history.steps) else 0

    longest: dict[Candidate, int] = {}
    for job, trial in trials.items():
        longest[job.candidate] = max(longest.get(job.candidate, 0), steps(trial))
    grouped: dict[Candidate, dict[int, list[Trial]]] = {}
    for job in sorted(trials, key=lambda job: job[1:]):
        trial, needed = trials[job], job.restart == 0 and job.fold in (0, *keep_folds)
        if needed or not trial.cut_short or 2 * steps(trial) >= longest[job.candidate]:
            grouped.setdefault(job.candidate, {}).setdefault(job.fold, []).append(trial)
    return grouped


def _comparable(
    candidates: Sequence[Candidate], trials: dict[Candidate, dict[int, list[Trial]]], folds: Iterable[int]
) -> tuple[list[Candidate], list[int]]:
    """The candidates that ran, and the folds that all of those finished."""
    kept, common = [], set(folds)
    for each in candidates:
        if shared := common & trials.get(each, {}).keys():
            kept.append(each)
            common = shared
    return kept, sorted(common)


def _jury(
    study: Study,
    folds: Sequence[int],
    candidates: Sequence[Candidate],
    trials: dict[Candidate, dict[int, list[Trial]]],
    race_folds: Sequence[int],
) -> Jury:
    predictions = {
        each: {fold: _mean_of_restarts(runs) for fold, runs in trials[each].items() if fold in folds}
        for each in candidates
    }
    return Jury(study, folds, predictions, race_folds)


def _mean_of_restarts(runs: list[Trial]) -> np.ndarray:
    if len(runs) == 1:
        return runs[0].predictions
    checks = np.arange(max(len(run.predictions) for run in runs))
    return np.mean([run.predictions[np.minimum(checks, len(run.predictions) - 1)] for run in runs], axis=0)


def _part_way(began: float, deadline: float, share: float) -> float:
    return deadline if math.isinf(deadline) else began + share * (deadline - began)
