"""The report on a fitted line."""

import math
from functools import partial
from itertools import product

import numpy as np
from matplotlib.axes import Axes

from downslope.lines.drawing import band, surface
from downslope.lines.forecast import LEVEL, Crossing
from downslope.lines.record import FittedLine
from downslope.lines.summary import summary
from downslope.report.page import Chart, Headline, Page, Section, Table
from downslope.report.predictions import actual_chart, dots, residual_chart
from downslope.report.provenance import provenance, settings_of
from downslope.report.style import BLUE, GREEN, INK, ORANGE, RED, calendar
from downslope.report.text import count, label, number
from downslope.report.training import MOST_POINTS, history_chart, run_charts
from downslope.summaries import Misses


def describe(line: FittedLine) -> Page:
    inputs = line.axes[0].column.name if len(line.axes) == 1 else count(len(line.axes), "column")
    return Page(
        title=f"{label(line.target.name)} against {label(inputs)}",
        subtitle=" · ".join(filter(None, [line.source, count(line.rows, "row"), "least squares by descent"])),
        headlines=[] if line.diverged else _headlines(line),
        verdict=summary(line),
        findings=line.findings,
        sections=[
            Section("The fit", [] if line.diverged else [*_fit_charts(line), _coefficients(line)]),
            Section("The descent", _descent_charts(line)),
            provenance(line.notes, settings_of(line.settings), line.versions),
        ],
    )


def _crossing(line: FittedLine) -> Crossing | None:
    return None if line.until is None else line.forecast(line.until).crossing


def _headlines(line: FittedLine) -> list[Headline]:
    axis, headlines = line.axes[0], []
    if crossing := _crossing(line):
        ends = [axis.show(x) if x is not None else "…" for x in (crossing.earliest, crossing.latest)]
        note = f"{LEVEL:.0%} range: {' to '.join(ends)}"
        headlines.append(Headline(f"Reaches {line.until:.12g}", axis.place(crossing.x), note))
    if len(line.coefficients) == 1:
        per = "day" if axis.dated else label(axis.term, 12)
        headlines.append(
            Headline("Slope", number(line.coefficients[0]), f"{label(line.target.name, 12)} per {per}")
        )
    return [
        *headlines,
        Headline("Typical miss", number(line.trend.noise.sd, 3), "of a single reading"),
        Headline("R²", number(line.r_squared), "share of variation explained"),
    ]


def _fit_charts(line: FittedLine) -> list[Chart | None]:
    fitted, name = line.trend.mean(line.sample_x), line.target.name
    noun = "rows" if len(fitted) == line.rows else f"of the {line.rows:,} rows"
    misses = Misses.of(fitted, line.sample_y)
    return [_trend_chart(line) or actual_chart(misses, name, noun), residual_chart(misses, name)]


def _trend_chart(line: FittedLine) -> Chart | None:
    if (fit := band(line)) is None:
        return None
    axis, crossing = line.axes[0], _crossing(line)

    def draw(axes: Axes) -> None:
        x = axis.values(fit.x)
        dots(axes, axis.values(line.sample_x[:, 0]), line.sample_y, INK, "data")
        axes.plot(x, fit.mean, color=BLUE, label="trend")
        for margin, alpha in ((fit.reading_margin, 0.12), (fit.trend_margin, 0.22)):
            axes.fill_between(x, fit.mean - margin, fit.mean + margin, color=BLUE, alpha=alpha, linewidth=0)
        if line.until is not None:
            axes.axhline(line.until, color=RED, linewidth=1.2, linestyle=(0, (3, 2)), label="limit")
        if crossing and fit.x[0] <= crossing.x <= fit.x[-1]:
            _mark_crossing(axes, line, crossing, fit.x)
        axes.set(xlabel=axis.column.name, ylabel=line.target.name)
        if axis.dated:
            calendar(axes.xaxis, x[0], x[-1])
        elif axis.column.kind == "category":
            axes.set_xticks([0, 1], [label(axis.show(side), 6) for side in (0, 1)])

    caption = f"The inner band holds the true trend, and the outer a single reading, {LEVEL:.0%} of the time."
    if math.isnan(line.trend.noise.sd):
        caption = "There are too few rows to say how far off the line may be."
    elif crossing:
        caption += " The orange bar spans the places where the trend may cross the limit."
    return Chart("fit", "Data and trend", caption, draw)


def _mark_crossing(axes: Axes, line: FittedLine, crossing: Crossing, shown: np.ndarray) -> None:
    ends = [-math.inf if crossing.earliest is None else crossing.earliest]
    ends += [math.inf if crossing.latest is None else crossing.latest]
    values, height = line.axes[0].values, np.full(2, line.until)
    axes.plot(values(np.clip(ends, shown[0], shown[-1])), height, color=ORANGE, linewidth=3.5)
    axes.plot(values(np.array([crossing.x])), height[:1], "o", color=ORANGE, markersize=9, label="crossing")


def _coefficients(line: FittedLine) -> Table:
    each = zip(line.terms, line.parameters, line.standard_errors, strict=True)
    rows = [[term, number(value, 7), number(error)] for term, value, error in each]
    caption = "Standard errors assume that the rows' errors are independent."
    return Table("Coefficients", ["Term", "Value", "Standard error"], rows, caption)


def _descent_charts(line: FittedLine) -> list[Chart | None]:
    history = line.history
    rate_changed = bool(history.events) or len(np.unique(history.rate)) > 1
    return [
        _surface_chart(line),
        history_chart(history, "cost J", "J is half the mean squared miss."),
        *(run_charts(history, None) if rate_changed and line.settings.learning_rate else []),
    ]


def _surface_chart(line: FittedLine) -> Chart | None:
    if (costs := surface(line)) is None:
        return None
    caption = (
        "Each ring joins lines of equal cost, and the least-squares line lies at the bottom of the bowl."
    )
    if line.settings.learning_rate is None:
        caption += " Rescaling the problem lets descent head straight there."
    corners = np.column_stack([costs.intercepts, costs.slopes])[[0, -1]]
    draw = partial(draw_descent, line=line, corners=corners)
    return Chart("cost_surface", "The path down the cost surface", caption, draw)


def draw_descent(axes: Axes, line: FittedLine, corners: np.ndarray, colour: str = ORANGE) -> None:
    """The path that a line's descent took, over rings of equal cost. Each corner is (intercept, slope)."""
    _draw_rings(axes, line, line.bowl.cost(np.array(list(product(*corners.T)))).max())
    path = _visible_steps(np.asarray(line.history.path), corners)
    axes.plot(*path.T, color=colour, linewidth=0.9, marker="o", markersize=3, label="steps")
    axes.plot(*path[:1].T, "s", color=INK, markersize=6, label="start")
    axes.plot(*line.bowl.bottom, "*", color=GREEN, markersize=13, label="minimum")
    axes.set(xlim=corners[:, 0], ylim=corners[:, 1], xlabel="intercept", ylabel="slope")
    axes.grid(False)


def _draw_rings(axes: Axes, line: FittedLine, highest: float) -> None:
    """The bowl is quadratic, so its contours are exact ellipses; a grid would miss a narrow valley."""
    angles = np.linspace(0, 2 * np.pi, 121)
    ring = np.column_stack([np.cos(angles), np.sin(angles)]) @ np.linalg.pinv(line.bowl.factor).T
    radii = math.sqrt(2 * (highest - line.bowl.floor)) * 0.62 ** np.arange(1, 10)
    for radius in radii:
        axes.fill(
            *(line.bowl.bottom + radius * ring).T, facecolor=(BLUE, 0.045), edgecolor=(BLUE, 0.35), lw=0.6
        )


def _visible_steps(path: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """A path that leaves the chart for good ends there. Early steps are long, so more of them are kept."""
    distances = np.abs(path - corners.mean(axis=0)) / np.ptp(corners, axis=0)
    inside = np.flatnonzero((distances <= 0.5).all(axis=1))
    kept = np.flatnonzero((distances[: inside.max(initial=0) + 3] < 1000).all(axis=1))
    if len(kept) > MOST_POINTS:
        kept = kept[np.unique(np.geomspace(1, len(kept), MOST_POINTS).round().astype(int)) - 1]
    return path[kept]
