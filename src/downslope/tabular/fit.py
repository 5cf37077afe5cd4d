"""The whole job: a dataset goes in, and a fitted record comes out."""

import math
import time
from collections.abc import Iterator

import numpy as np

from downslope.descent.interrupts import stop_on_interrupt
from downslope.descent.programs import refuse_forked_child
from downslope.findings import Finding
from downslope.provenance import versions
from downslope.tabular import checks
from downslope.tabular.candidates import EFFORTS, LINEAR, Candidate, sized
from downslope.tabular.checkpoints import Checkpoints
from downslope.tabular.cores import cores, single_threaded_blas
from downslope.tabular.dataset import Dataset, Rows
from downslope.tabular.explain import explain
from downslope.tabular.folds import Splitting, split
from downslope.tabular.intervals import Noise, fit_noise
from downslope.tabular.limits import check_memory
from downslope.tabular.options import Options
from downslope.tabular.record import FittedTable, Validation
from downslope.tabular.rounds import Progress, Rounds
from downslope.tabular.scoring import baseline_predictions, tried_of, validation_of
from downslope.tabular.search import Found, Plan, search
from downslope.tabular.study import Job, prepare
from downslope.tabular.training import try_rates
from downslope.tabular.workers import cluster_workers, local_workers

LONE_FOLD_RESTARTS = 4  # so that there is still an average
SEARCH_SHARE = 0.88  # of a time limit; the rest is for scoring and explaining


def fit_table(
    dataset: Dataset,
    options: Options,
    splitting: Splitting | None = None,
    progress: Progress = lambda fraction, status: None,
    began: float | None = None,
) -> FittedTable:
    """Ctrl-C during the search gives a record marked `interrupted`. A time limit counts from `began`."""
    refuse_forked_child()
    began = time.monotonic() if began is None else began
    limit = options.time_limit or math.inf
    deadline = began + SEARCH_SHARE * max(limit - options.reserved_seconds, limit / 2)
    with single_threaded_blas():
        splitting = splitting or split(dataset, options.folds, EFFORTS[options.effort].folds, options.seed)
        baseline = sized(LINEAR, len(dataset), 0, {})
        plan = _plan(dataset, splitting, options, fallbacks=() if options.choices.values else (baseline,))
        check_memory(dataset, splitting, plan, cores(options.jobs))
        study = prepare(dataset, splitting, plan.candidates, baseline, options)
        checkpoints = None if options.checkpoint is None else Checkpoints(options.checkpoint, study)
        place = options.scheduler
        with (
            stop_on_interrupt() as stop,
            cluster_workers(study, place) if place else local_workers(study, options.jobs, stop) as workers,
        ):
            rounds = Rounds(study, workers, checkpoints, stop, progress, plan.size(study))
            return _record(dataset, options, splitting, plan, rounds, search(plan, rounds, deadline), began)


def _plan(dataset: Dataset, splitting: Splitting, options: Options, fallbacks: tuple[Candidate, ...]) -> Plan:
    effort, folds = EFFORTS[options.effort], len(splitting.folds)
    candidates = options.choices.candidates(effort, len(dataset), int(np.sum(dataset.inputs.raw_levels == 0)))
    race_folds = effort.race_length([len(fold.held_out) for fold in splitting.folds])
    restarts = options.restarts or (LONE_FOLD_RESTARTS if folds == 1 else 1)
    if options.choices.is_grid or effort.survivors >= len(candidates):
        return Plan(candidates, folds, folds, len(candidates), restarts, fallbacks)
    return Plan(candidates, folds, race_folds, effort.survivors, restarts, fallbacks)


def _record(
    dataset: Dataset,
    options: Options,
    splitting: Splitting,
    plan: Plan,
    rounds: Rounds,
    found: Found,
    began: float,
) -> FittedTable:
    baselines = baseline_predictions(found)
    validation = validation_of(dataset, found, baselines, splitting.scheme)
    tried = tried_of(dataset, found, plan.candidates)
    cut_short = list(_cut_short(options, plan, rounds, found))
    explanation = explain(dataset, found, hurry=bool(cut_short))
    shortfalls = list(checks.baseline_findings(found, baselines))
    training = checks.training_findings(tried, not options.choices.values, len(dataset.target.classes))
    # On a noisy table the loss cannot fall far, which looks like stalling unless the baselines say otherwise.
    learned = all(finding.kind != "nothing_learned" for finding in shortfalls)
    findings = [
        *cut_short,
        *(finding for finding in training if not (learned and finding.kind == "stalled")),
        *checks.leak_findings(dataset),
        *shortfalls,
        *(checks.order_findings(dataset) if splitting.shuffled else ()),
        *dataset.findings,
    ]
    notes = list(dataset.notes)
    notes += ["The final networks were trained again on all the rows."] if found.refitted else []
    notes += [f"Took {rounds.resumed} finished fits from the checkpoint folder."] if rounds.resumed else []
    # The range test is drawn for its own sake, and is worth no compilation or overtime.
    has_spare_time = not (cut_short or options.scheduler or rounds.resumed or rounds.workers.together)
    lead = Job(tried[0].candidate, 0, 0)
    return FittedTable(
        target=dataset.target,
        inputs=dataset.inputs,
        ensemble=found.ensemble,
        noise=_noise(dataset, found, validation, explanation.importance),
        rows=int(np.sum(dataset.rows.positions >= 0)),
        validation=validation,
        tried=tried,
        raced=plan.raced,
        range_test=try_rates(rounds.study, lead, rounds.pack_sizes[lead]) if has_spare_time else None,
        explanation=explanation,
        findings=tuple(findings),
        source=dataset.source,
        given_names=dataset.given_names,
        notes=tuple(notes),
        settings=options.described(),
        versions=versions(),
        seconds=time.monotonic() - began,
        interrupted=rounds.stop.is_set(),
    )


def _noise(
    dataset: Dataset, found: Found, validation: Validation, importance: np.ndarray
) -> tuple[Noise, ...]:
    if dataset.target.classes:
        return ()
    matrix, levels = dataset.matrix[found.jury.rows], dataset.inputs.raw_levels[: len(importance)]
    return tuple(
        fit_noise(
            Rows(matrix, actual[:, None], validation.weights, validation.rows), predicted, levels, importance
        )
        for actual, predicted in zip(validation.actual.T, validation.predicted.T, strict=True)
    )


def _cut_short(options: Options, plan: Plan, rounds: Rounds, found: Found) -> Iterator[Finding]:
    hurried = sum(trial.cut_short for trial in rounds.trials.values())
    if hurried or rounds.skipped:
        interrupted = rounds.stop.is_set()
        yield Finding(
            "interrupted" if interrupted else "time_limit",
            f"{'Ctrl-C' if interrupted else 'The time limit'} cut the search short: of {rounds.planned} "
            f"planned fits, {len(rounds.trials) - hurried} ran in full and {hurried} in part. "
            f"The score rests on {len(found.jury.spans)} of {plan.folds} folds.",
            "The model is usable, and a full run may improve on it"
            + ("." if options.checkpoint else "; --checkpoint DIR lets a later run reuse finished work."),
        )
