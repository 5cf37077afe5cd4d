"""The search: race the candidates on a few folds, train the survivors on all, and blend them."""

import math
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from downslope.errors import InputError
from downslope.findings import Finding
from downslope.search.findings import cut_short, training_findings
from downslope.search.probes import probe
from downslope.search.record import CandidateScore, CrossValidation
from downslope.search.runner import Runner
from downslope.search.selection import HeldOut, Nested, OutOfFold, Plan, Selection, Targets, Trials
from downslope.search.splits import Splits
from downslope.search.trials import MOST_CANDIDATES, Candidate, Job, Trial

RIVALS_SHARE = 0.45  # of a time limit may pass before the race closes to all but the first candidate
REFIT_SHARE = 0.3  # of a time limit is kept for refitting, and again for probes
REFITTED = "final networks were trained again on all the rows."


@dataclass(frozen=True)
class SearchResult:
    validation: CrossValidation
    selection: Selection
    models: dict[Candidate, list[Any]]  # the final ones, of each candidate with a share
    fold_models: dict[int, Any]  # of the candidate with the largest share
    held_out: HeldOut
    probed: HeldOut | None
    findings: tuple[Finding, ...]
    notes: tuple[str, ...]
    cut_short: bool


def search(plan: Plan, splits: Splits, targets: Targets, runner: Runner, deadline: float) -> SearchResult:
    began, count, must_refit = time.monotonic(), len(splits.folds), splits.refit is not None
    race_length = plan.race_folds or count
    search_ends = _part_way(began, deadline, (1 - REFIT_SHARE) ** (must_refit + bool(splits.probes)))
    race_closes = _part_way(began, search_ends, RIVALS_SHARE if plan.raced else 1)
    survivors = min(plan.survivors or MOST_CANDIDATES, len(plan.candidates))
    fits = len(plan.candidates) * race_length + survivors * (count - race_length)
    runner.planned = fits * plan.restarts + count * len(plan.baselines) + plan.refits * must_refit

    # Fold by fold, so that threads compile different shapes, and a cut leaves all candidates comparable.
    assured = (*plan.baselines, plan.candidates[0])
    opening, heats = _jobs(assured, [0]), []
    for fold in range(count):
        heats += _jobs(plan.baselines, [fold])
        heats += _jobs(plan.candidates, [fold], plan.restarts) if fold < race_length else []
    runner.run(
        "racing candidates" if plan.raced else "cross-validating",
        list(dict.fromkeys(opening + heats)),
        lambda job: search_ends if job.candidate in assured else race_closes,
        essential=opening,
    )
    trials = _usable(runner.trials)
    if not (trials.keys() >= set(plan.baselines) and trials.keys() & plan.candidates):
        raise KeyboardInterrupt  # before a cluster had sent anything back
    ran_race, race_folds = _comparable([*plan.baselines, *plan.candidates], trials, range(race_length))
    finalists = entrants = ran_race[len(plan.baselines) :]
    if plan.raced:
        raced = OutOfFold(plan, splits, targets, {each: trials[each] for each in entrants}, race_folds)
        finalists = raced.race(entrants)

    rest = _jobs(finalists, range(race_length, count), plan.restarts)
    runner.planned -= (survivors - len(finalists)) * (count - race_length) * plan.restarts
    runner.run("training the best on every fold", rest, lambda _: search_ends, essential=())
    _restart_while_time_allows(plan, _jobs(finalists, range(count)), runner, search_ends)
    trials = _usable(runner.trials, keep_folds=race_folds)
    trials = {each: trials[each] for each in (*entrants, *plan.baselines)}
    folds = _comparable([*plan.baselines, *finalists], trials, range(count))[1]
    held_out = OutOfFold(plan, splits, targets, trials, folds)
    nested = held_out.nested(entrants)
    baselines = {each: held_out.predict(held_out.nested([each])) for each in plan.baselines}
    # One comparison decides both what the final model is and whose score is reported.
    rivals = {None: held_out.predict(nested)} | ({} if plan.by_hand else baselines)
    fallback = min(rivals, key=lambda each: held_out.loss(rivals[each]))
    selection = held_out.select([fallback] if fallback else finalists)
    probes_begin = _part_way(time.monotonic(), deadline, 0.6 if splits.probes else 1)
    refits = _refit(plan, count, selection, runner, probes_begin) if must_refit else {}
    probed = probe(plan, splits, selection, targets.metric, runner, deadline)

    _run_on(plan, held_out, [] if fallback else nested, runner, deadline)
    predicted = rivals[fallback] if fallback else held_out.predict(nested)
    ran = {each: [trial for fold in folds for trial in trials[each].get(fold, ())] for each in trials}
    scores = [
        CandidateScore(
            each,
            position=plan.candidates.index(each),
            fold_scores=held_out.fold_scores(held_out.predict(nested, each)),
            share=selection.shares.get(each, 0.0),
            size=ran[each][0].size,
            seconds=sum(trial.seconds for trial in ran[each]),
        )
        for each in entrants
    ]
    if not math.isfinite(score := targets.metric.score(predicted, held_out.actual, held_out.weights)):
        raise InputError("The held-out loss is not finite for any candidate. Look for rows that make it NaN.")
    scores = [each for each in scores if each.folds]
    leaders = finalists if plan.blend else selection.shares
    scores.sort(key=lambda each: (each.candidate not in leaders, each.score))
    histories = {each: [trial.history for trial in ran[each] if trial.history] for each in entrants}
    stopped = {each: [trial.stopped_at(selection.checks[each]) for trial in ran[each]] for each in trials}
    validation = CrossValidation(
        scheme=splits.scheme,
        score=score,
        fold_scores=held_out.fold_scores(predicted),
        fold_map=splits.map(folds),
        candidates=tuple(scores),
        raced=plan.raced,
        histories=tuple(trial.history for trial in stopped[scores[0].candidate] if trial.history),
    )
    lead = max(selection.shares, key=selection.shares.__getitem__)
    shortened = cut_short(runner, len(folds), count)
    notes = [f"{'The' if len(refits) == len(selection.shares) else 'Some'} {REFITTED}"] if refits else []
    notes += [f"Took {runner.resumed} finished fits from the checkpoint folder."] if runner.resumed else []
    return SearchResult(
        validation,
        selection,
        models={
            each: [trial.model for trial in refits.get(each, stopped[each])] for each in selection.shares
        },
        fold_models={fold: trials[lead][fold][0].model for fold in folds},
        held_out=HeldOut(held_out.rows, held_out.folds, predicted, list(baselines.values())),
        probed=probed,
        findings=(*shortened, *training_findings(scores, histories, plan, targets.metric)),
        notes=tuple(notes),
        cut_short=bool(shortened),
    )


def _jobs(candidates: Sequence[Candidate], folds: Iterable[int], restarts: int = 1) -> list[Job]:
    return [Job(each, fold, restart) for fold in folds for restart in range(restarts) for each in candidates]


def _restart_while_time_allows(plan: Plan, jobs: list[Job], runner: Runner, deadline: float) -> None:
    seconds = sum(runner.trials[job].seconds for job in jobs if job in runner.trials) / runner.workers.slots
    for restart in range(plan.restarts, plan.restarts + plan.spare_restarts):
        if time.monotonic() + 1.3 * seconds < deadline < math.inf and not runner.stop.is_set():
            runner.planned += len(jobs)
            runner.run(
                "adding networks", [job._replace(restart=restart) for job in jobs], lambda _: deadline, ()
            )


def _run_on(plan: Plan, held_out: OutOfFold, nested: Nested, runner: Runner, deadline: float) -> None:
    """Where a run gave up before the check that the other folds chose, its own rows would be deciding."""
    jobs = [
        job._replace(impatient=False)
        for entries, selection in nested
        for job in _jobs(list(selection.shares), np.unique(held_out.folds[entries]).tolist(), plan.restarts)
        if (trial := runner.trials.get(job)) and trial.history and trial.history.stop_reason == "patience"
        if selection.checks[job.candidate] >= len(trial.predictions)
    ]
    jobs = list(dict.fromkeys(jobs))
    runner.planned += len(jobs)
    runner.run("scoring", jobs, lambda _: deadline, essential=())
    for job in (job for job in jobs if job in runner.trials and not runner.trials[job].cut_short):
        siblings = _jobs([job.candidate], [job.fold], plan.restarts)
        runs = (
            runner.trials.get(each._replace(impatient=False), runner.trials.get(each)) for each in siblings
        )
        held_out.substitute(job.candidate, job.fold, list(filter(None, runs)))


def _refit(
    plan: Plan, fold: int, selection: Selection, runner: Runner, deadline: float
) -> dict[Candidate, list[Trial]]:
    """Train on every row, for as long as the folds found best."""
    jobs = _jobs(list(selection.shares), [fold], max(plan.restarts, plan.refits))
    jobs = [job._replace(checks=selection.checks[job.candidate]) for job in jobs]
    essential = [job for job in jobs if job.restart == 0 and not runner.stop.is_set()]
    runner.run("refitting on all rows", jobs, lambda _: deadline, essential)
    done: dict[Candidate, list[Trial]] = {}
    for job in jobs if not runner.stop.is_set() else ():
        trial, first = runner.trials.get(job), runner.trials.get(Job(job.candidate, 0))
        # The score describes the folds' models, so one that got much less training cannot replace them.
        needed = first.history.best_step / 2 if first and first.history else 0
        if trial and not trial.diverged and (not trial.cut_short or trial.steps >= needed):
            done.setdefault(job.candidate, []).append(trial)
    return done


def _usable(trials: dict[Job, Trial], keep_folds: Sequence[int] = ()) -> Trials:
    """Grouped in a fixed order, without models that were cut off long before their siblings."""
    longest: dict[Candidate, int] = {}
    for job, trial in trials.items():
        longest[job.candidate] = max(longest.get(job.candidate, 0), trial.steps)
    grouped: dict[Candidate, dict[int, list[Trial]]] = {}
    for job in sorted(trials, key=lambda job: job[1:]):
        trial, needed = trials[job], job.restart == 0 and job.fold in (0, *keep_folds)
        if needed or not trial.cut_short or 2 * trial.steps >= longest[job.candidate]:
            grouped.setdefault(job.candidate, {}).setdefault(job.fold, []).append(trial)
    return grouped


def _comparable(
    candidates: Sequence[Candidate], trials: Trials, folds: Iterable[int]
) -> tuple[list[Candidate], list[int]]:
    """The candidates that ran, and the folds that all of those finished."""
    kept, common = [], set(folds)
    for each in candidates:
        if shared := common & trials.get(each, {}).keys():
            kept.append(each)
            common = shared
    return kept, sorted(common)


def _part_way(began: float, deadline: float, share: float) -> float:
    return deadline if math.isinf(deadline) else began + share * (deadline - began)
