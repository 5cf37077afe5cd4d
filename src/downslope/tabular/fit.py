"""A table's whole path: split, plan, encode, search, assemble, explain, check."""

import math
import time
from dataclasses import replace

import numpy as np

from downslope.cores import single_threaded_blas
from downslope.descent.programs import refuse_forked_child
from downslope.provenance import versions
from downslope.search.checkpoints import Checkpoints
from downslope.search.race import search
from downslope.search.runner import Progress, running
from downslope.search.selection import Targets
from downslope.search.trials import Trial
from downslope.tabular.analysis.checks import check, dependence_finding
from downslope.tabular.analysis.comparison import Comparison
from downslope.tabular.analysis.explain import explain
from downslope.tabular.data.dataset import Dataset
from downslope.tabular.features.placement import MOST_LEVELS
from downslope.tabular.fitted.ensemble import Ensemble, Network
from downslope.tabular.fitted.intervals import ErrorModel
from downslope.tabular.fitted.record import Familiar, FittedTable, Predictions
from downslope.tabular.options import Options
from downslope.tabular.plan import plan_search
from downslope.tabular.splits.folds import Pairs, split
from downslope.tabular.splits.probes import Dependence, find_dependence
from downslope.tabular.trainer import TableTrainer

SEARCH_SHARE = 0.88  # of a time limit; the rest is for scoring and explaining
ENCODING_SHARE = 0.15
HARDER = 1.1  # times the usual score, for that of new subjects to lead


@single_threaded_blas()
def fit_table(
    dataset: Dataset,
    options: Options,
    began: float,
    pairs: Pairs | None = None,
    progress: Progress | None = None,
) -> FittedTable:
    """Ctrl-C during the search gives a record marked `interrupted`. A time limit counts from `began`."""
    refuse_forked_child()
    limit, objective, inputs = options.time_limit or math.inf, dataset.objective, dataset.inputs
    deadline = began + SEARCH_SHARE * max(limit - options.reserved_seconds, limit / 2)

    splits = split(dataset, pairs or options.folds, options.budget, options.seed)
    is_given = pairs is not None or (dataset.positions < 0).any()
    dependence = None if is_given else find_dependence(dataset, options.seed)
    splits = replace(splits, probes=dependence.probes if dependence else None)
    plan = plan_search(dataset, splits, options)
    candidates = [*plan.candidates, *plan.baselines]
    trainer = TableTrainer(dataset, splits, candidates, options, hurry_from=began + ENCODING_SHARE * limit)
    folder = options.checkpoint
    checkpoints = None if folder is None else Checkpoints(folder, Trial[Network], trainer.fingerprint())

    with running(trainer, options.jobs, options.scheduler, checkpoints, progress) as runner:
        result = search(plan, splits, Targets(objective, dataset.actual, dataset.weights), runner, deadline)

        groups = [(share, result.models[each]) for each, share in result.selection.shares.items()]
        sharpness, averaged = result.selection.sharpness, len(result.fold_models) > 1
        ensemble = Ensemble.of(groups, objective.sharpness_of_average(sharpness) if averaged else sharpness)
        explanation = explain(dataset, result, ensemble)
        lead = usual = Comparison(dataset, splits, result.held_out)
        findings, clues = check(usual, result, dependence), _clues(dataset, explanation.importance)
        error_models, validation, familiar = usual.error_models(clues, lopsided=True), result.validation, None
        if dependence and result.probed:
            probed = Comparison(dataset, dependence.probes, result.probed)
            if probed.score() > (1 if dependence.is_time else HARDER) * usual.score():
                familiar = _familiar(usual, dependence, error_models)
                # These misses come in a few clusters, too few to tell their shape or what sets their size.
                lead, error_models = probed, probed.error_models(clues[:0], lopsided=False)
                validation = probed.in_place_of(validation)
        if dependence and (familiar or not result.probed):
            findings += (dependence_finding(dataset, dependence, is_scored=bool(familiar)),)

        rows, folds, predicted, _ = lead.held_out
        # The range test is drawn for its own sake, and is worth no compilation or overtime.
        is_free = not (result.cut_short or options.scheduler or runner.resumed or runner.workers.accelerator)
        best = result.validation.best.candidate
        return FittedTable(
            objective=objective,
            inputs=inputs,
            ensemble=ensemble,
            error_models=error_models,
            rows=int((dataset.positions >= 0).sum()),
            validation=validation,
            baselines=lead.baselines,
            scores=objective.measures(predicted, *lead.truth),
            target_scores=objective.scores(predicted, *lead.truth),
            summaries=objective.summarise(predicted, *lead.truth),
            out_of_fold=Predictions(dataset.positions[rows], folds, predicted),
            familiar=familiar,
            timeline=lead.timeline(),
            range_test=trainer.try_rates(best, plan.candidates) if is_free else None,
            explanation=explanation,
            findings=findings,
            source=dataset.source,
            given_names=dataset.given_names,
            notes=(*map(str, dataset.notes), *result.notes),
            quotes=dataset.quotes,
            settings=options.described(),
            versions=versions(),
            seconds=time.monotonic() - began,
            interrupted=runner.stop.is_set(),
        )


def _clues(dataset: Dataset, importance: np.ndarray) -> np.ndarray:
    """The columns that may tell the size of a miss. A clock cannot, since later rows lie beyond it."""
    ranked, inputs = np.argsort(-importance, kind="stable"), dataset.inputs
    barred = [code.column for code in inputs.codes] + ([dataset.clock.column] if dataset.clock else [])
    return ranked[(inputs.raw_levels[ranked] <= MOST_LEVELS) & ~np.isin(ranked, barred)]


def _familiar(usual: Comparison, dependence: Dependence, error_models: tuple[ErrorModel, ...]) -> Familiar:
    familiar = Familiar(dependence.column, usual.score(), usual.baselines, error_models)
    if (times := dependence.probes.times) is None:
        return familiar
    end = float(np.nanmax(times))
    horizon = np.mean([end - times[fold.train].max() for fold in dependence.probes.folds])
    return replace(familiar, start=float(np.nanmin(times)), end=end, horizon=float(horizon))
