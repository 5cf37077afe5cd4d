"""What each input column does for the model."""

from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes

from downslope.reading import Column
from downslope.report.page import Chart, Table
from downslope.report.style import BLUE, SERIES, calendar, legend_name, name_rows
from downslope.report.table.classes import class_names, second_class
from downslope.report.text import count, label, number
from downslope.tabular.inputs import DAY
from downslope.tabular.record import Effect, FittedTable

MOST_BARS = 12
MOST_EFFECTS = 3
MOST_CLASSES = 4


def importance_chart(record: FittedTable, metric: str) -> Chart | None:
    importance, columns = record.explanation.importance, record.inputs.columns
    ranked = [place for place in _ranked(record)[:MOST_BARS] if np.isfinite(importance[place])]
    if not ranked:
        return None

    def draw(axes: Axes) -> None:
        axes.barh(
            range(len(ranked)), importance[ranked], height=min(0.1 + 0.1 * len(ranked), 0.65), color=BLUE
        )
        name_rows(axes, [columns[place].name for place in ranked])
        axes.set_xlabel(f"rise in {metric} when shuffled")

    caption = (
        "How much worse the held-out score gets when one column is shuffled. "
        "Columns that carry the same information share the credit."
    )
    if len(ranked) < len(columns):
        caption += f" These are the top {len(ranked)} of {len(columns):,}."
    return Chart("importance", "Importance", caption, draw)


def _ranked(record: FittedTable) -> np.ndarray:
    return np.argsort(-record.explanation.importance, kind="stable")


def _effects(record: FittedTable) -> list[Effect]:
    effects = [effect for effect in record.explanation.effects if len(effect.values)][:MOST_EFFECTS]
    if len(record.target.classes) <= MOST_CLASSES:
        return effects
    # Among many classes, each one's level is an accident of the few rows that were sampled.
    return [replace(each, predicted=each.predicted - each.predicted.mean(axis=0)) for each in effects]


def effect_charts(record: FittedTable) -> list[Chart]:
    effects = _effects(record)
    return [_effect_chart(record, effect, rank) for rank, effect in enumerate(effects, 1)]


def _effect_chart(record: FittedTable, effect: Effect, rank: int) -> Chart:
    column = record.inputs.columns[effect.column]
    quantity, outputs = _outputs_shown(record, effect)
    span = _span_of_effects(record)  # one scale for all, so that a small effect looks small

    def draw(axes: Axes) -> None:
        if column.kind == "category":
            _draw_levels(axes, column, effect, outputs)
            axes.set_xlabel(quantity)
            axes.update_datalim([(end, 0) for end in span])
            return
        for (output, name), colour in zip(outputs.items(), SERIES, strict=False):
            x, y = plotted(column, effect.values), effect.predicted[:, output]
            axes.plot(x, y, "o-", color=colour, markersize=3.5, label=name)
        axes.set_ylabel(quantity)
        axes.update_datalim([(x[0], end) for end in span])
        show_column(axes, "x", column, effect.values.min(), effect.values.max())

    caption = "The mean prediction when some rows are given this value, and keep all their others."
    if rank == 1:
        caption += " It shows what the model does, which need not be cause and effect."
    return Chart(f"effect_{rank}", f"Effect of {label(column.name, 20)}", caption, draw)


def _span_of_effects(record: FittedTable) -> tuple[float, float]:
    effects = _effects(record)
    shown = np.concatenate([each.predicted[:, list(_outputs_shown(record, each)[1])] for each in effects])
    return shown.min(), shown.max()


def _outputs_shown(record: FittedTable, effect: Effect) -> tuple[str, dict[int, str | None]]:
    """What is measured, and the outputs to draw with their names in the legend."""
    classes = class_names(record.target)
    if not classes:
        return f"predicted {label(record.target.names[0], 13)}", {0: None}
    if len(classes) == 2:
        return f"probability of {second_class(record.target)}", {1: None}
    most_moved = np.argsort(-np.ptp(effect.predicted, axis=0), kind="stable")[:MOST_CLASSES]
    quantity = "probability" if len(classes) <= MOST_CLASSES else "change in probability"
    return quantity, {place: legend_name(classes[place]) for place in sorted(most_moved)}


def _draw_levels(axes: Axes, column: Column, effect: Effect, outputs: dict[int, str | None]) -> None:
    order = np.argsort(-effect.predicted[:MOST_BARS, next(iter(outputs))], kind="stable")
    for (output, name), colour in zip(outputs.items(), SERIES, strict=False):
        axes.plot(
            effect.predicted[order, output], range(len(order)), "o", color=colour, markersize=7, label=name
        )
    name_rows(axes, [column.levels[int(level)] for level in effect.values[order]])
    axes.grid(True, axis="y")


def plotted(column: Column, values: np.ndarray) -> np.ndarray:
    """From a matrix's numbers to an axis's: matplotlib counts dates in days."""
    return values / DAY if column.kind == "date" else values


def show_column(axes: Axes, side: str, column: Column, low: float, high: float) -> None:
    """Name the "x" or "y" axis after a column, and give it that kind's ticks."""
    axis = axes.xaxis if side == "x" else axes.yaxis
    axis.label.set_text(column.name)
    if column.kind == "date" and low < high:
        calendar(axis, low / DAY, high / DAY)
    elif column.kind == "category":
        places = range(0, len(column.levels), len(column.levels) // 7 + 1)
        room = 24 / len(places) if side == "x" else 8
        axis.set_ticks(places, [label(column.levels[place], room) for place in places])


def column_table(record: FittedTable) -> Table:
    inputs, rows = record.inputs, []
    for place in _ranked(record):
        column = inputs.columns[place]
        values = _values(column, inputs.low[place], inputs.high[place])
        blanks = "yes" if inputs.had_blanks[place] else "no"
        rows.append(
            [column.name, column.kind, values, blanks, number(record.explanation.importance[place], 3)]
        )
    header = ["Column", "Read as", "Values", "Blanks", "Importance"]
    return Table(
        f"The {count(len(rows), 'input column')}", header, rows, words=range(4), folded=len(rows) > 15
    )


def _values(column: Column, low: float, high: float) -> str:
    if column.kind == "category":
        names = ", ".join(label(level, 8) for level in column.levels[:3])
        return f"{names} and {len(column.levels) - 3:,} more" if len(column.levels) > 3 else names
    if column.kind == "date":
        return " to ".join(str(np.datetime64(int(end // DAY), "D")) for end in (low, high))
    return f"{low:.7g} to {high:.7g} {column.unit}".strip()
