"""Findings about a table and the model fitted to it."""

from collections.abc import Iterator

import numpy as np

from downslope.findings import Finding
from downslope.search.race import SearchResult
from downslope.search.splits import Splits
from downslope.tabular.data.dataset import Dataset
from downslope.tabular.objectives.association import is_sorted

SAMPLE_ROWS, SAMPLE_CELLS = 2_000, 500_000
ORDER_CORRELATION = 0.75


def check(
    dataset: Dataset, splits: Splits, result: SearchResult
) -> tuple[dict[str, float], tuple[Finding, ...]]:
    """The baselines' scores, and every finding."""
    objective, actual, weights = dataset.objective, dataset.actual[result.rows], dataset.weights[result.rows]
    constant = np.empty_like(result.predicted)
    for fold in np.unique(result.folds):
        train = splits.folds[fold].train
        constant[result.folds == fold] = objective.constant(dataset.actual[train], dataset.weights[train])
    # The model is calibrated, so its rival must be too.
    constant = objective.calibrated(constant, objective.sharpness(constant, actual, weights))
    baselines = {"constant": constant, "linear": result.baselines[0]}

    losses = [objective.losses(each, actual) for each in (result.predicted, *baselines.values())]
    shortfalls = list(_shortfalls(losses, weights / weights.sum(), splits.units[result.rows]))
    # On a noisy table the loss cannot fall far, which looks like stalling unless the baselines say otherwise.
    learned = all(finding.kind != "nothing_learned" for finding in shortfalls)
    findings = (
        *(finding for finding in result.findings if not (learned and finding.kind == "stalled")),
        *_leaks(dataset),
        *shortfalls,
        *(_time_order(dataset) if splits.shuffled and len(dataset) >= 50 else ()),
        *dataset.findings,
    )
    return {name: objective.score(each, actual, weights) for name, each in baselines.items()}, findings


def _shortfalls(losses: list[np.ndarray], shares: np.ndarray, units: np.ndarray) -> Iterator[Finding]:
    """One model beats another when its loss is lower, row for row, by more than chance allows."""
    (model, constant, linear), units = losses, np.unique(units, return_inverse=True)[1]

    def beats(first: np.ndarray, second: np.ndarray, standard_errors: float) -> bool:
        gains = second - first
        mean = gains @ shares
        return mean > 1e-9 + standard_errors * np.linalg.norm(np.bincount(units, (gains - mean) * shares))

    if not beats(model, constant, 2) and not beats(linear, constant, 2):
        yield Finding(
            "nothing_learned",
            "Nothing was learned: on held-out rows the model does no better than a constant guess.",
            "Do not rely on its predictions. It needs more rows, or columns that bear on the target.",
        )
    elif beats(linear, model, 3):
        yield Finding(
            "worse_than_linear",
            "The network does clearly worse than the linear baseline.",
            "Leave its settings to be chosen for you, give it more time, or use a linear model.",
        )
    elif not beats(model, linear, 1):
        yield Finding(
            "line_is_enough",
            "The network does no better than the linear baseline, beyond chance: a line is enough here.",
            "A linear model would be easier to explain; more rows might let a network find more.",
        )


def _leaks(dataset: Dataset) -> Iterator[Finding]:
    size = min(SAMPLE_ROWS, max(SAMPLE_CELLS // len(dataset.inputs.columns), 100))
    sample = np.random.default_rng(0).permutation(len(dataset))[:size]
    matrix, actual = dataset.matrix[sample], dataset.actual[sample]
    for column, values in zip(dataset.inputs.columns, matrix.T, strict=True):
        present = ~np.isnan(values)
        enough = present.sum() >= max(len(values) / 2, 20)
        if enough and dataset.objective.is_given_away(actual[present], values[present], column.kind):
            yield Finding(
                "leak",
                f"Column {column.name!r} gives away the target, as a copy or rescaling of it would.",
                f"If it will not be known when you predict, the score is too good: --ignore {column.name!r}.",
                columns=(column.name,),
            )


def _time_order(dataset: Dataset) -> Iterator[Finding]:
    """Shuffled folds flatter a model of rows in time order."""
    advice = "If the model is to predict later rows, name the time column with --time for a score that holds."
    for place in dataset.inputs.dates:
        dates, name = dataset.matrix[:, place], dataset.inputs.columns[place].name
        if is_sorted(dates[~np.isnan(dates)]):
            yield Finding(
                "time_ordered", f"The rows are in the order of {name!r}, but the folds mix them.", advice
            )
            return
    has_counter = any(is_sorted(column) and np.diff(column).all() for column in dataset.matrix.T[:20])
    if (likeness := dataset.objective.autocorrelation(dataset.actual, has_counter)) > ORDER_CORRELATION:
        yield Finding(
            "time_ordered",
            f"Each row's target resembles the one before (correlation {likeness:.2f}), as in a time series, "
            "but the folds mix the rows.",
            f"{advice} If neighbours share a subject or a place, name it with --group.",
        )
