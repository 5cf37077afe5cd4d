"""Charts of a run of gradient descent, whatever was being trained."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes

from downslope.diagnosis import Curves
from downslope.findings import Finding
from downslope.history import History, RangeTest
from downslope.report.page import Chart
from downslope.report.style import BLUE, GREEN, INK, ORANGE, PURPLE, RED, logarithmic, whole_numbers
from downslope.report.text import number

MOST_POINTS = 300
WIDE = 30  # values that span more than this factor get a logarithmic axis
OFF_THE_CHART = 1e6  # times the first loss: a run that blows up would flatten all that came before
LARGEST = 1e100  # leaves room for an axis's margins and ticks

ENDINGS = {
    "converged": "The run stopped when the gradient had vanished.",
    "patience": "The run stopped once the validation loss had ceased to fall.",
    "steps": "The run took all the steps that were planned.",
    "time_limit": "The run stopped at the time limit.",
    "interrupted": "The run was interrupted.",
    "diverged": "The run diverged.",
}


def history_chart(history: History, loss: str, about: str = "", others: Sequence[History] = ()) -> Chart:
    """The validation curves of `others` are drawn faintly."""

    def draw(axes: Axes) -> None:
        draw_losses(axes, _centred(history), loss)
        axes.set_ylim(axes.get_ylim())
        for other in map(Curves.of_history, others):
            steps, means, _, _ = condensed(other.validation_steps, other.validation)
            axes.plot(steps, means, color=ORANGE, alpha=0.3, linewidth=0.7, zorder=1.9)
        if history.stop_reason != "diverged":
            mark_step(axes, history.best_step, GREEN, "weights kept")

    kept = (
        "" if history.stop_reason == "diverged" else f" The weights kept are from step {history.best_step:,}."
    )
    title = "Training loss" if history.validation_loss is None else "Training and validation loss"
    return Chart("loss", title, f"{about} {ENDINGS[history.stop_reason]}{kept}".strip(), draw)


def _centred(history: History) -> Curves:
    """A record that is a mean over several steps belongs in their middle. Validation is of a single step."""
    middles = np.minimum(history.steps - (np.diff(history.steps, prepend=0) - 1) / 2, history.steps)
    return replace(Curves.of_history(history), steps=middles if history.path is None else history.steps)


def log_chart(curves: Curves, findings: Sequence[Finding]) -> Chart:
    """For another framework's run, of which only the curves are known."""
    marks = [finding for finding in findings if finding.step is not None]
    caption = "A dashed line marks the step that a finding is about." if marks else "As logged."
    if len(curves.steps) > MOST_POINTS:
        caption += " The line is a running mean, and the band spans the values behind it."

    def draw(axes: Axes) -> None:
        draw_losses(axes, curves, "loss")
        for finding, colour in zip(marks, (RED, PURPLE, GREEN), strict=False):
            mark_step(axes, finding.step or 0, colour, finding.kind.replace("_", " "))

    return Chart(
        "loss", "Training and validation loss" if len(curves.validation) else "Training loss", caption, draw
    )


def draw_losses(axes: Axes, curves: Curves, loss: str) -> None:
    first = next((abs(float(value)) for value in curves.train if np.isfinite(value)), 0)
    train, validation = (
        _within(OFF_THE_CHART * (first or 1), each) for each in (curves.train, curves.validation)
    )
    draw_curve(axes, curves.steps, train, BLUE, "training")
    if len(validation):
        draw_curve(axes, curves.validation_steps, validation, ORANGE, "validation")
    if len(blown := curves.steps[np.isnan(train)]):
        at_the_top = axes.get_xaxis_transform()
        axes.plot(blown[0], 0.97, "X", color=RED, markersize=8, transform=at_the_top, label="off the chart")
    scale_to(axes, np.concatenate([train, validation]))
    axes.set(xlabel=curves.unit, ylabel=loss)
    whole_numbers(axes.xaxis)


def _within(ceiling: float, values: np.ndarray) -> np.ndarray:
    return np.where(np.abs(values, dtype=float) <= min(ceiling, LARGEST), values, np.nan)


def draw_curve(axes: Axes, x: np.ndarray, y: np.ndarray, colour: str, name: str | None = None) -> None:
    places, means, lows, highs = condensed(x, y)
    if len(places) < len(x):
        axes.fill_between(places, lows, highs, color=colour, alpha=0.2, linewidth=0)
    axes.plot(places, means, color=colour, label=name, marker="o" if len(x) < 12 else "")


def condensed(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """A long curve as a few stretches: the place, mean, least and greatest of each, so no spike is lost."""
    if len(x) <= MOST_POINTS:
        return x, y, y, y
    starts = np.r_[0, np.linspace(1, len(x) - 1, MOST_POINTS - 1).astype(int)]  # both ends stand alone
    known = np.isfinite(y)
    y, counts = np.where(known, y, np.nan), np.add.reduceat(known.astype(float), starts)
    means = np.add.reduceat(np.nan_to_num(y), starts) / np.where(counts, counts, np.nan)
    places = np.add.reduceat(x.astype(float), starts) / np.diff(starts, append=len(x))
    return places, means, np.fmin.reduceat(y, starts), np.fmax.reduceat(y, starts)


def scale_to(axes: Axes, values: np.ndarray) -> None:
    values = values[np.isfinite(values)]
    if not len(values):
        axes.set_yticks([])
    elif 0 < values.min() < values.max() / WIDE:
        logarithmic(axes.yaxis)


def mark_step(axes: Axes, step: float, colour: str, name: str | None) -> None:
    axes.axvline(step, color=colour, linewidth=1.2, linestyle=(0, (3, 2)), label=name)


def rate_chart(curves: Curves, history: History | None = None) -> Chart | None:
    if curves.rate is None or np.isnan(rates := _within(LARGEST, curves.rate)).all():
        return None
    rollbacks = history.rollbacks if history else ()
    highest = max([np.nanmax(rates), *(event.rate_before for event in rollbacks)])

    def draw(axes: Axes) -> None:
        draw_curve(axes, curves.steps, rates, PURPLE)
        if rollbacks:
            steps, before = zip(*((event.step, event.rate_before) for event in rollbacks), strict=True)
            axes.plot(steps, before, "X", color=RED, markersize=8, label="rolled back")
            axes.vlines(steps, before, [event.rate_after for event in rollbacks], color=RED, linewidth=0.8)
            scale_to(axes, np.r_[before, np.nanmax(rates)])
        if axes.get_yscale() == "linear":
            axes.set_ylim(0, 1.08 * highest or 1)
        axes.set(xlabel=curves.unit, ylabel="learning rate")
        whole_numbers(axes.xaxis)

    caption = f"How far each step goes for a given slope. The most was {number(highest, 3)}."
    if rollbacks:
        caption += (
            " A cross marks where the loss blew up, and the run went back to its last healthy weights "
            "to carry on at a lower rate."
        )
    return Chart("learning_rate", "Learning rate", caption, draw)


def range_test_chart(test: RangeTest | None, used: float | None) -> Chart | None:
    if test is None or not np.isfinite(test.losses).any():
        return None

    def draw(axes: Axes) -> None:
        finite = test.losses[np.isfinite(test.losses)].astype(float)
        start, lowest = np.median(finite[:5]), finite.min()
        drop = max(start - lowest, 0.01 * abs(start)) or 1
        top = start + 0.6 * drop
        # What a run does after it has blown up says nothing about the rate.
        blown = np.flatnonzero(~(test.losses <= top) & (test.rates > test.suggested))
        shown = slice(blown[0] + 1 if len(blown) else None)
        axes.plot(test.rates[shown], np.fmin(test.losses[shown], top + drop), color=INK, linewidth=1.2)
        mark_step(axes, test.suggested, GREEN, f"safe: {number(test.suggested, 2)}")
        if used:
            mark_step(axes, used, PURPLE, f"used: {number(used, 2)}")
        axes.set(xlabel="learning rate", ylabel="loss", ylim=(lowest - 0.1 * drop, top))
        logarithmic(axes.xaxis)

    caption = (
        "One trial run whose rate rose at every step. On the left the steps are too small to matter, "
        "and far enough to the right they are so large that the loss blows up. A good rate lies between."
    )
    return Chart("range_test", "Range test", caption, draw)


def run_charts(history: History, range_test: RangeTest | None) -> list[Chart | None]:
    used = float(history.rate.max(initial=0))
    return [rate_chart(_centred(history), history), range_test_chart(range_test, used)]
