"""Which blocks a table's report has, and in what order."""

import numpy as np

from downslope.report.page import Block, Chart, Headline, Page, Section
from downslope.report.predictions import actual_chart, residual_chart
from downslope.report.provenance import provenance
from downslope.report.table.boundary import boundary_chart
from downslope.report.table.classes import calibration_chart, class_names, class_table, confusion_chart
from downslope.report.table.columns import column_table, effect_charts, importance_chart
from downslope.report.table.folds import fold_chart
from downslope.report.table.search import candidate_table, comparison_chart
from downslope.report.text import count, label, number
from downslope.report.training import history_chart, run_charts
from downslope.tabular.record import FittedTable
from downslope.tabular.summary import verdict

MOST_TARGETS = 3
MOST_CURVES = 10
METRICS = {"rmse": "RMSE", "log_loss": "log loss"}


def describe(record: FittedTable) -> Page:
    target, metric = record.target, METRICS[record.target.metric]
    name = label(target.names[0]) if len(target.names) == 1 else count(len(target.names), "target")
    task = count(len(target.classes), "class") if target.classes else "regression"
    sizes = [count(record.rows, "row"), count(len(record.inputs.columns), "input"), task]
    search = [
        comparison_chart(record, metric),
        fold_chart(record.validation),
        candidate_table(record, metric),
    ]
    return Page(
        title=f"Predicting {name}",
        subtitle=" · ".join(filter(None, [record.source, *sizes, f"fitted in {record.seconds:,.1f} s"])),
        headlines=_headlines(record, metric),
        verdict=verdict(record),
        findings=record.findings,
        sections=[
            Section("How well it predicts", _predictions(record)),
            Section("What it relies on", [importance_chart(record, metric), *effect_charts(record)]),
            Section("How it trained", _training(record)),
            Section("How it was chosen", search),
            provenance(record.notes, record.settings, record.versions, column_table(record)),
        ],
    )


def _headlines(record: FittedTable, metric: str) -> list[Headline]:
    validation = record.validation
    error, baselines = validation.standard_error, validation.baselines
    spread = f"± {number(error, 2)} over folds" if np.isfinite(error) else "lower is better"
    guess = "class shares" if record.target.classes else "the mean"
    return [
        Headline(f"Held-out {metric}", number(validation.score), spread),
        Headline("A linear model", number(baselines["linear"]), "on the same rows"),
        Headline(f"Guessing {guess}", number(baselines["constant"]), "on the same rows"),
        _accuracy(record) if record.target.classes else _r_squared(record),
    ]


def _accuracy(record: FittedTable) -> Headline:
    actual, weights = record.validation.actual, record.validation.weights
    right = np.average(record.validation.predicted.argmax(axis=1) == actual, weights=weights)
    commonest = np.bincount(actual, weights).max() / weights.sum()
    return Headline("Accuracy", f"{right:.1%}", f"{commonest:.1%} by guessing")


def _r_squared(record: FittedTable) -> Headline:
    actual, weights = record.validation.actual, record.validation.weights
    misses = np.average((actual - record.validation.predicted) ** 2, axis=0, weights=weights)
    spreads = np.average((actual - np.average(actual, axis=0, weights=weights)) ** 2, axis=0, weights=weights)
    explained = float(np.mean(1 - misses / np.where(spreads > 0, spreads, np.nan)))
    return Headline("R²", number(round(explained, 4)), "share of variation explained")


def _predictions(record: FittedTable) -> list[Block | None]:
    validation, classes = record.validation, class_names(record.target)
    if classes:
        charts = [confusion_chart(validation, classes), calibration_chart(validation, record.target)]
        return [*charts, boundary_chart(record), class_table(validation, classes)]
    blocks: list[Block | None] = []
    for place, name in enumerate(record.target.names[:MOST_TARGETS]):
        actual, predicted = validation.actual[:, place], validation.predicted[:, place]
        suffix = f"_{place + 1}" if place else ""
        blocks.append(actual_chart(actual, predicted, name, len(actual), "held-out rows", suffix))
        blocks.append(residual_chart(actual, predicted, name, suffix))
    return [*blocks, boundary_chart(record)]


def _training(record: FittedTable) -> list[Chart | None]:
    """Of the best candidate that was trained; a linear model may have been solved exactly."""
    trained = next((tried for tried in record.tried if tried.histories), None)
    if trained is None:
        return []
    # Recoveries are what a reader most needs to see.
    shown, *others = sorted(trained.histories, key=lambda history: not history.rollbacks)
    loss = "log loss" if record.target.classes else "squared error ÷ variance"
    about = "Bold lines are one network's; faint ones are the others' validation losses." if others else ""
    return [
        history_chart(shown, loss, about, others[: MOST_CURVES - 1]),
        *run_charts(shown, record.range_test),
    ]
