"""Which score leads, and the intervals that go with it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from downslope.findings import Finding
from downslope.search.race import SearchResult
from downslope.search.record import CrossValidation
from downslope.tabular.analysis.checks import check, dependence_finding
from downslope.tabular.analysis.comparison import Comparison
from downslope.tabular.data.dataset import Dataset
from downslope.tabular.features.placement import MOST_LEVELS
from downslope.tabular.fitted.intervals import ErrorModel
from downslope.tabular.fitted.record import Familiar
from downslope.tabular.splits.probes import Dependence

HARDER = 1.1  # times the usual score, for that of new subjects to lead


class Assessment(NamedTuple):
    lead: Comparison
    validation: CrossValidation
    error_models: tuple[ErrorModel, ...]
    findings: tuple[Finding, ...]
    familiar: Familiar | None = None


def assess(
    usual: Comparison, result: SearchResult, dependence: Dependence | None, importance: np.ndarray
) -> Assessment:
    dataset, findings = usual.dataset, check(usual, result, dependence)
    clues = _clues(dataset, importance)
    plain = Assessment(usual, result.validation, usual.error_models(clues, lopsided=True), findings)
    if dependence is None:
        return plain
    findings += (dependence_finding(dataset, dependence, is_scored=result.probed is not None),)
    if result.probed is None:
        return plain._replace(findings=findings)
    probed = Comparison(dataset, dependence.probes, result.probed)
    if probed.score() <= (1 if dependence.is_time else HARDER) * usual.score():
        return plain
    return Assessment(
        probed,
        probed.in_place_of(result.validation),
        # These misses come in a few clusters, too few to tell their shape or what sets their size.
        probed.error_models(clues[:0], lopsided=False),
        findings,
        _familiar(usual, dependence, plain.error_models),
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
