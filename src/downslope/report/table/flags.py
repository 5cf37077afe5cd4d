"""The parts of a report that are particular to several yes/no targets."""

import numpy as np

from downslope.report.page import Block, Headline, Table
from downslope.report.style import legend_name
from downslope.report.table.classes import MOST_CURVES, guess
from downslope.report.table.quantities import MAP_TITLE, draw_map, map_caption
from downslope.report.table.ranking import ranking_charts
from downslope.summaries import Confusion
from downslope.tabular.objectives import Objective

__all__ = ["MAP_TITLE", "blocks", "draw_map", "effect_curves", "guess", "headline", "map_caption", "subtitle"]


def subtitle(objective: Objective) -> str:
    return "yes/no targets"


def headline(objective: Objective, summaries: tuple[Confusion, ...]) -> Headline:
    return Headline(
        "Accuracy",
        f"{np.mean([each.accuracy for each in summaries]):.1%}",
        f"{np.mean([each.commonest for each in summaries]):.1%} by guessing",
    )


def blocks(objective: Objective, summaries: tuple[Confusion, ...]) -> list[Block]:
    found = {
        name: each.detection for name, each in zip(objective.names, summaries, strict=True) if each.detection
    }
    header = ["Target", "Rows", "AUC", "Average precision", "Threshold", "Found", "False alarms"]
    rows = [
        [
            name,
            f"{each.rows:,}",
            f"{each.auc:.3f}",
            f"{each.average_precision:.3f}",
            f"{each.threshold:g}",
            f"{each.found:,}",
            f"{each.false_alarms:,}",
        ]
        for name, each in found.items()
    ]
    caption = "The held-out rows that have each, and how many are flagged from the threshold up."
    return [*ranking_charts(found), Table("Each target", header, rows, caption)] if found else []


def effect_curves(objective: Objective, predicted: np.ndarray) -> tuple[str, dict[str | None, np.ndarray]]:
    most_moved = np.argsort(-np.ptp(predicted, axis=0), kind="stable")[:MOST_CURVES]
    return "probability", {legend_name(objective.names[at]): predicted[:, at] for at in sorted(most_moved)}
