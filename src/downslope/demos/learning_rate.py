"""The same line fitted with a rate that is too small, about right, too large, and adaptive."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

import downslope
from downslope.demos.tapes import USAGE
from downslope.report import describe
from downslope.report.line import draw_descent
from downslope.report.page import Chart, Headline, Page, Section
from downslope.report.style import BLUE, GREEN, ORANGE, PURPLE, RED, logarithmic
from downslope.report.text import number
from downslope.report.training import draw_curve

STEPS = 1000
CLOSE = 0.01  # a cost within this share of the least counts as arrived
WINDOW = np.array([[-2.5, -3.0], [19.0, 8.0]])  # corners, in intercept and slope

fit = partial(downslope.fit_line, USAGE["week"], USAGE["tapes"])


def run(folder: Path) -> Page:
    exact = fit()
    limit = exact.stability_limit
    descend = partial(fit, steps=STEPS, recover=False)
    runs = {
        "Too small": descend(learning_rate=limit / 30),
        "About right": descend(learning_rate=0.9 * limit),
        "Too large": descend(learning_rate=1.04 * limit),
        "Adaptive": descend(learning_rate=0.5, optimizer="adam", schedule="cosine"),
    }
    colours = dict(zip(runs, (PURPLE, ORANGE, RED, GREEN), strict=True))
    rescued = fit(learning_rate=1.0, steps=STEPS)
    paths = [_path_chart(name, line, exact, colours[name]) for name, line in runs.items()]
    rescue = replace(describe(rescued.record).chart("learning_rate"), title="A rate that mends itself")
    return Page(
        title="What the learning rate does",
        subtitle=f"One line, one start, {STEPS:,} steps, four ways to size them",
        headlines=[Headline(name, *_outcome(line, exact)) for name, line in runs.items()],
        verdict=[
            "Each step moves downhill by the slope times the learning rate. This bowl is steep across and "
            f"nearly flat along, so plain descent is stable only below a rate of {limit:.3g}, and slow "
            f"even there. The least cost is {number(exact.cost)}.",
            *(f"{name}: {_account(line, exact)}" for name, line in runs.items()),
            f"downslope also mends a bad rate. Started at {_rate(rescued):g}, it went back, cut the "
            f"rate to {rescued.history.rate[-1]:.3g}, and reached a cost of {number(rescued.cost)} in "
            f"{rescued.history.steps[-1]:,} steps.",
        ],
        sections=[
            Section("Four paths down one cost surface", paths),
            Section("Step by step", [_cost_chart(runs, colours, exact), rescue]),
        ],
    )


def _rate(line: downslope.Line) -> float:
    return line.record.settings.learning_rate or 0


def _arrival(line: downslope.Line, exact: downslope.Line) -> int | None:
    """The step from which the cost stays close to the least."""
    far = ~(line.history.train_loss <= (1 + CLOSE) * exact.cost)
    return None if far[-1] else int(line.history.steps[np.flatnonzero(far)[-1] + 1])


def _outcome(line: downslope.Line, exact: downslope.Line) -> tuple[str, str]:
    if line.record.diverged:
        return "diverged", f"by step {line.history.steps[-1]}"
    if (step := _arrival(line, exact)) is None:
        return "unfinished", f"cost still {number(line.cost, 3)}"
    return f"{step} steps", f"to within {CLOSE:.0%} of the least"


def _account(line: downslope.Line, exact: downslope.Line) -> str:
    how = f"at a rate of {_rate(line):.3g}"
    if line.record.settings.optimizer == "adam":
        how = "with Adam, which scales each parameter's step by its recent slopes"
    if line.record.diverged:
        return f"{how}, every step overshoots by more than the last, until the run is stopped."
    if (step := _arrival(line, exact)) is None:
        return f"{how}, the cost is still {number(line.cost, 3)} after {STEPS:,} steps."
    return f"{how}, the cost settles within {CLOSE:.0%} of the least after {step} steps."


def _path_chart(name: str, line: downslope.Line, exact: downslope.Line, colour: str) -> Chart:
    account = _account(line, exact)
    draw = partial(draw_descent, line=line.record, corners=WINDOW, colour=colour)
    return Chart(name.lower().replace(" ", "_"), name, account[0].upper() + account[1:], draw)


def _cost_chart(runs: dict[str, downslope.Line], colours: dict[str, str], exact: downslope.Line) -> Chart:
    def draw(axes: Axes) -> None:
        for name, line in runs.items():
            draw_curve(axes, line.history.steps, line.history.train_loss, colours[name], name.lower())
        axes.axhline(exact.cost, color=BLUE, linewidth=0.8, linestyle=(0, (3, 2)))
        axes.set(xlabel="step", ylabel="cost J", ylim=(0.7 * exact.cost, 8 * exact.cost_at([0, 0])))
        logarithmic(axes.yaxis)

    return Chart(
        "costs", "The cost at each step", "The dashed line is the least cost that any line can have.", draw
    )
