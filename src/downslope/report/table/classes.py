"""The parts of a report that are particular to predicted classes."""

import numpy as np
from matplotlib.axes import Axes

from downslope.report.page import Block, Chart, Headline, Table
from downslope.report.predictions import draw_dots
from downslope.report.style import BLUE, GREY, INK, ORANGE, SERIES, legend_name, tint
from downslope.report.table.ranking import ranking_charts
from downslope.report.text import count, label, width
from downslope.summaries import Confusion, Dots
from downslope.tabular.objectives import LogLoss, Objective

MAP_TITLE = "Decision boundary"
MOST_CURVES = 4
MOST_COLOURS = 6
Z = 1.96


def guess(objective: Objective) -> str:
    return "class shares"


def subtitle(objective: Objective) -> str:
    return count(objective.outputs, "class")


def headline(objective: LogLoss, summaries: tuple[Confusion]) -> Headline:
    if (found := summaries[0].detection) and objective.leads_with_ranking(summaries[0]):
        return Headline(
            "AUC", f"{found.auc:.3f}", f"finds {found.found:,} of {found.rows:,} at {found.threshold:g}"
        )
    return Headline("Accuracy", f"{summaries[0].accuracy:.1%}", f"{summaries[0].commonest:.1%} by guessing")


def blocks(objective: Objective, summaries: tuple[Confusion]) -> list[Block]:
    (confusion,), classes = summaries, _names(objective)
    subject = _second_class(objective) if len(classes) == 2 else "the likeliest class"
    found = confusion.detection
    return [
        *(ranking_charts({classes[found.positive]: found}) if found else ()),
        _confusion_chart(confusion, classes),
        _calibration_chart(confusion, subject),
        _table(confusion, classes),
    ]


def effect_curves(objective: Objective, predicted: np.ndarray) -> tuple[str, dict[str | None, np.ndarray]]:
    classes, quantity = _names(objective), "probability"
    if len(classes) == 2:
        return f"probability of {_second_class(objective)}", {None: predicted[:, 1]}
    if len(classes) > MOST_CURVES:  # each one's level is then an accident of the few rows that were sampled
        predicted, quantity = predicted - predicted.mean(axis=0), "change in probability"
    most_moved = np.argsort(-np.ptp(predicted, axis=0), kind="stable")[:MOST_CURVES]
    return quantity, {legend_name(classes[place]): predicted[:, place] for place in sorted(most_moved)}


def map_caption(objective: Objective) -> str:
    return "Each region has the colour of the class predicted there. The dots show where rows lie."


def draw_map(
    axes: Axes, objective: Objective, grid: list[np.ndarray], predicted: np.ndarray, rows: Dots
) -> None:
    classes, groups = _names(objective), rows.cells[:, 2].astype(int)
    commonest = np.sort(
        np.argsort(-np.bincount(groups, rows.counts, len(classes)), kind="stable")[:MOST_COLOURS]
    )
    logs = np.log(predicted + 1e-12)  # nearly linear across a boundary, so a coarse grid draws it smoothly
    for place, colour in zip(commonest, SERIES, strict=False):
        lead = logs[..., place] - np.delete(logs, place, axis=-1).max(axis=-1)
        if lead.max() > 0:
            axes.contourf(*grid, lead, levels=[0, np.inf], colors=[colour], alpha=0.18)
            axes.contour(*grid, lead, levels=[0], colors=[INK], linewidths=0.6)
        draw_dots(axes, rows.only(groups == place), colour, legend_name(classes[place]))
    draw_dots(axes, rows.only(~np.isin(groups, commonest)), GREY, "others")


def _names(objective: Objective) -> list[str]:
    return [f"{name:.15g}" if isinstance(name, float) else str(name) for name in objective.labels]


def _second_class(objective: Objective) -> str:
    """The event whose probability a two-class model states. A bare 1 or "yes" would not say what it is."""
    name = _names(objective)[1]
    return f"{label(objective.names[0], 7)} = {name}" if len(name) <= len("true") else label(name, 10)


def _confusion_chart(confusion: Confusion, classes: list[str]) -> Chart:
    counts, size = confusion.counts, len(confusion.shown)

    def draw(axes: Axes) -> None:
        totals = np.maximum(confusion.tallies[0, confusion.shown], 1)
        strength = np.sqrt(counts / totals[:, None])  # so that a few mistakes still show
        right = np.eye(size, dtype=bool)[..., None]
        colours = np.where(right, tint(BLUE, 0.6)(strength), tint(ORANGE, 0.8)(strength))
        axes.imshow(colours, aspect="auto", interpolation="none")
        for row, column in np.argwhere((counts > 0) | (size <= 4)):
            cell = f"{counts[row, column]:,}" if size <= 6 else _brief(counts[row, column])
            axes.text(column, row, cell, ha="center", va="center", size=11 if size <= 6 else 8.5)
        across = names = [label(classes[place], 8) for place in confusion.shown]
        if max(map(width, names)) * size > 25:  # too wide to repeat below, so they get numbers
            across = [str(place + 1) for place in range(size)]
            names = [f"{name} ({place})" for name, place in zip(names, across, strict=True)]
        axes.set_xticks(range(size), across)
        axes.set_yticks(range(size), names)
        axes.set(xlabel="predicted", ylabel="actual")
        axes.grid(False)

    caption = (
        "Held-out rows by class. Blue cells are right and orange ones wrong, shaded by share of their row."
    )
    if size < len(classes):
        caption += f" Of the {len(classes):,} classes, these are the {size} most often confused."
    return Chart("confusion", "Confusion matrix", caption, draw)


def _brief(rows: int) -> str:
    return str(rows) if rows < 10_000 else f"{rows / 1000:.0f}k"


def _table(confusion: Confusion, classes: list[str]) -> Table:
    many, rows = len(confusion.shown) < len(classes), []
    for place in np.argsort(-confusion.tallies[0], kind="stable") if many else range(len(classes)):
        actual, called, right, rival = confusion.tallies[:, place]
        shares = [f"{right / total:.1%}" if total else "–" for total in (actual, called)]
        rows.append([classes[place], f"{actual:,}", *shares, classes[rival] if rival >= 0 else "–"])
    header = ["Class", "Rows", "Recall", "Precision", "Most often taken for"]
    caption = (
        "Recall is the share of a class's rows that were found. "
        "Precision is the share of the rows given that class that had it."
    )
    return Table("Each class", header, rows, caption, words=(0, 4), folded=many)


def _calibration_chart(confusion: Confusion, subject: str) -> Chart:
    def draw(axes: Axes) -> None:
        means, shares, rows = confusion.calibration
        centre = (shares * rows + Z**2 / 2) / (rows + Z**2)  # of Wilson's interval
        margin = Z * np.sqrt(shares * (1 - shares) * rows + Z**2 / 4) / (rows + Z**2)
        axes.plot([0, 1], [0, 1], color=INK, linewidth=1, alpha=0.6)
        axes.vlines(means, centre - margin, centre + margin, color=BLUE, alpha=0.3, linewidth=3)
        axes.plot(means, shares, "o-", color=BLUE, markersize=5)
        axes.set(xlabel=f"stated probability of {subject}", ylabel="how often it was so")

    caption = (
        "On the diagonal, a stated 80% comes true 80% of the time. "
        "The bars are 95% ranges, which are long where there are few rows."
    )
    return Chart("calibration", "Calibration", caption, draw)
