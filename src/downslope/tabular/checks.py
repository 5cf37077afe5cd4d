"""Findings about a table and the model fitted to it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from downslope.diagnosis import diagnose_history
from downslope.findings import Finding
from downslope.tabular.dataset import Dataset
from downslope.tabular.record import Tried
from downslope.tabular.search import Found
from downslope.tabular.target import row_losses

SAMPLE_ROWS, SAMPLE_CELLS = 2_000, 500_000
LEAK_CORRELATION = 0.9995
ORDER_CORRELATION = 0.75


def training_findings(tried: tuple[Tried, ...], own_candidates: bool, classes: int) -> Iterator[Finding]:
    """What most of the best candidate's networks share, and any divergence that the user should know of."""
    best = tried[0]
    each_run = [diagnose_history(history, classes=classes or None) for history in best.histories]
    counts = Counter(finding.kind for findings in each_run for finding in findings)
    for kind, count in counts.items():
        if kind == "diverged" or 2 * count > len(each_run):
            first = next(finding for findings in each_run for finding in findings if finding.kind == kind)
            yield replace(
                first, message=f"In {count} of {len(each_run)} networks, such as this one: {first.message}"
            )
    others = [] if "diverged" in counts else [each for each in tried[1:] if each.share or not own_candidates]
    for other, history in ((each, run) for each in others for run in each.histories):
        if history.rollbacks or history.stop_reason == "diverged":
            finding = diagnose_history(history)[0]
            yield replace(finding, message=f"With {other.candidate.describe()}: {finding.message}")
            return


def baseline_findings(found: Found, baselines: dict[str, np.ndarray]) -> Iterator[Finding]:
    """The model beats a baseline when its loss is lower, row for row, by more than chance allows."""
    jury = found.jury
    shares = jury.weights / jury.weights.sum()
    units = np.unique(jury.study.units[jury.rows], return_inverse=True)[1]

    def beats(model: np.ndarray, baseline: np.ndarray, standard_errors: float) -> bool:
        gains = row_losses(baseline, jury.actual) - row_losses(model, jury.actual)
        mean = gains @ shares
        return mean > 1e-9 + standard_errors * np.linalg.norm(np.bincount(units, (gains - mean) * shares))

    if not beats(found.blended, baselines["constant"], 2) and not beats(
        baselines["linear"], baselines["constant"], 2
    ):
        yield Finding(
            "nothing_learned",
            "Nothing was learned: on held-out rows the model does no better than a constant guess.",
            "Do not rely on its predictions. It needs more rows, or columns that bear on the target.",
        )
    elif beats(baselines["linear"], found.blended, 3):
        yield Finding(
            "worse_than_linear",
            "The network does clearly worse than the linear baseline.",
            "Leave its settings to be chosen for you, give it more time, or use a linear model.",
        )
    elif not beats(found.blended, baselines["linear"], 1):
        yield Finding(
            "line_is_enough",
            "The network does no better than the linear baseline, beyond chance: a line is enough here.",
            "A linear model would be easier to explain; more rows might let a network find more.",
        )


def leak_findings(dataset: Dataset) -> Iterator[Finding]:
    size = min(SAMPLE_ROWS, max(SAMPLE_CELLS // len(dataset.inputs.columns), 100))
    sample = np.random.default_rng(0).permutation(len(dataset))[:size]
    matrix, actual = dataset.matrix[sample], dataset.rows.actual[sample]
    for column, values in zip(dataset.inputs.columns, matrix.T, strict=True):
        present = ~np.isnan(values)
        if present.sum() < max(len(values) / 2, 20):
            continue
        if dataset.target.classes:
            leaks = _sorts_classes(values[present], actual[present])
        else:
            gives_away = _sorts_classes if column.kind == "category" else _moves_with
            leaks = any(gives_away(values[present], each) for each in actual[present].T)
        if leaks:
            yield Finding(
                "leak",
                f"Column {column.name!r} gives away the target, as a copy or rescaling of it would.",
                f"If it will not be known when you predict, the score is too good: --ignore {column.name!r}.",
            )


def order_findings(dataset: Dataset) -> Iterator[Finding]:
    """For shuffled folds, which flatter a model of rows in time order."""
    if len(dataset) < 50:
        return
    advice = "If the model is to predict later rows, name the time column with --time for a score that holds."
    for place in dataset.inputs.dates:
        dates = dataset.matrix[:, place]
        if _is_sorted(dates[~np.isnan(dates)]):
            name = dataset.inputs.columns[place].name
            yield Finding(
                "time_ordered", f"The rows are in the order of {name!r}, but the folds mix them.", advice
            )
            return
    values = dataset.rows.actual.reshape(len(dataset), -1)[:, 0]
    if dataset.target.classes:
        by_chance = 1 - np.sum((np.bincount(values) / len(values)) ** 2)
        changes = np.count_nonzero(np.diff(values))
        likeness: float = (
            1 - changes / (len(values) - 1) / by_chance if changes >= len(dataset.target.classes) else 0
        )
    else:
        likeness = _correlation(values[:-1], values[1:])
        is_counter = any(_is_sorted(column) and np.diff(column).all() for column in dataset.matrix.T[:20])
        likeness = 0 if _is_sorted(values) and not is_counter else likeness
    if likeness > ORDER_CORRELATION:
        yield Finding(
            "time_ordered",
            f"Each row's target resembles the one before (correlation {likeness:.2f}), as in a time series, "
            "but the folds mix the rows.",
            f"{advice} If neighbours share a subject or a place, name it with --group.",
        )


def _sorts_classes(values: np.ndarray, labels: np.ndarray) -> bool:
    """Whether ordering shuffled rows by the column leaves the classes in unbroken runs, or nearly."""
    by_chance = np.count_nonzero(np.diff(labels))
    needed = len(np.unique(labels)) - 1
    changes = np.count_nonzero(np.diff(labels[np.argsort(values, kind="stable")]))
    return bool(by_chance >= 5 * max(needed, 1) and changes <= needed + 0.01 * by_chance)


def _moves_with(values: np.ndarray, targets: np.ndarray) -> bool:
    ranks = (np.searchsorted(np.sort(each), each) for each in (values, targets))
    return max(abs(_correlation(values, targets)), abs(_correlation(*ranks))) >= LEAK_CORRELATION


def _correlation(first: np.ndarray, second: np.ndarray) -> float:
    first, second = first - first.mean(), second - second.mean()
    size = np.linalg.norm(first) * np.linalg.norm(second)
    return float(first @ second / size) if size else 0.0


def _is_sorted(values: np.ndarray) -> bool:
    changes = np.diff(values)
    return bool((changes >= 0).all() or (changes <= 0).all())
