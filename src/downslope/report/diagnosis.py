"""The report on a training run from any framework, or on all the runs in a log."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes

from downslope.diagnosis import Curves, Diagnosis
from downslope.diagnosis.runs import Run
from downslope.findings import Finding
from downslope.report.page import Chart, Headline, Page, Section, Table
from downslope.report.provenance import provenance
from downslope.report.style import GREY, SERIES, legend_name, whole_numbers
from downslope.report.text import count, label, number
from downslope.report.training import condensed, history_chart, log_chart, rate_chart, scale_to

MOST_CHARTS = 12  # of single runs or terms
MOST_RUNS = 100  # drawn together
HEADROOM = 100  # times the highest start: one run that blows up would flatten the others


def describe(diagnosis: Diagnosis) -> Page:
    findings = diagnosis.findings
    runs = diagnosis.runs or (Run("", (diagnosis.curves,), findings=findings),)
    runs = tuple(sorted(runs, key=lambda run: not run.findings))
    sizes = [
        count(sum(len(run.curves.train) for run in runs), "training loss"),
        count(sum(len(run.curves.validation) for run in runs), "validation loss"),
    ]
    if runs[1:]:
        faulty = sum(bool(run.findings) for run in runs)
        headlines = [Headline("Runs with a fault", str(faulty), f"of {len(runs)}")]
        sections = [_together(runs), Section("Each run", _term_charts(runs))]
    else:
        verdict = Headline("Verdict", _state(findings), count(len(findings), "finding"))
        headlines, history = [verdict, *_headlines(diagnosis.curves)], diagnosis.history
        losses = [history_chart(history, "loss")] if history else _term_charts(runs)
        sections = [Section("The run", [*losses, rate_chart(diagnosis.curves, history)])]
    nothing = f"The checks found nothing wrong with {'these runs' if runs[1:] else 'this run'}."
    return Page(
        title=f"Diagnosis of {label(diagnosis.source or 'a run')}",
        subtitle=" · ".join(sizes),
        headlines=headlines,
        verdict=[] if findings else [nothing],
        findings=findings,
        sections=[*sections, provenance(diagnosis.notes, {}, {})],
    )


def _state(findings: Sequence[Finding]) -> str:
    return findings[0].kind.replace("_", " ").capitalize() if findings else "No fault found"


def _shown(loss: float) -> str:
    return number(loss) if np.isfinite(loss) else str(loss)


def _headlines(curves: Curves) -> list[Headline]:
    headlines = []
    if len(curves.train):
        start = f"from {number(curves.train[0])} at the start"
        headlines.append(Headline("Last training loss", _shown(curves.train[-1]), start))
    if np.isfinite(curves.validation).any():
        best = np.nanargmin(curves.validation)
        place = f"at {curves.at(curves.validation_steps[best])}"
        headlines.append(Headline("Lowest validation loss", number(curves.validation[best]), place))
    return headlines


def _term_charts(runs: Sequence[Run]) -> list[Chart]:
    """A chart for each term of each run, those at fault first."""
    terms = [
        (run, curves, [each for each in run.findings if each.columns == curves.columns])
        for run in runs
        for curves in run.terms
    ]
    if len(terms) == 1:
        return [log_chart(runs[0].curves, runs[0].findings)]
    charts = []
    for place, (run, curves, findings) in enumerate(
        sorted(terms, key=lambda each: not each[2])[:MOST_CHARTS]
    ):
        title = ": ".join([run.name] * (len(runs) > 1) + [curves.columns[0]] * (len(run.terms) > 1))
        charts.append(replace(log_chart(curves, findings), name=f"loss_{place + 1}", title=title))
    return charts


def _together(runs: Sequence[Run]) -> Section:
    drawn = runs[:MOST_RUNS]
    charts = [
        _runs_chart(drawn, "loss", "Training loss", [(run.curves.steps, run.curves.train) for run in drawn])
    ]
    if any(len(run.curves.validation) for run in drawn):
        validation = [(run.curves.validation_steps, run.curves.validation) for run in drawn]
        charts.append(_runs_chart(drawn, "validation_loss", "Validation loss", validation))
    rows = [
        (
            label(run.name, 30),
            _state(run.findings),
            _shown(run.curves.train[-1]),
            run.curves.at(run.curves.steps[-1]),
        )
        for run in runs
    ]
    table = Table("Runs", ("Run", "Verdict", "Last training loss", "Ended at"), rows, words=(0, 1, 3))
    return Section("The runs together", [*charts, table])


def _runs_chart(
    runs: Sequence[Run], name: str, title: str, lines: list[tuple[np.ndarray, np.ndarray]]
) -> Chart:
    starts = [abs(losses[0]) for _, losses in lines if len(losses) and np.isfinite(losses[0])]
    ceiling = HEADROOM * min(max(starts, default=0) or 1, 1e100)

    def draw(axes: Axes) -> None:
        shown = []
        for place, (run, (steps, losses)) in enumerate(zip(runs, lines, strict=True)):
            steps, means, _, _ = condensed(steps, np.where(np.abs(losses) <= ceiling, losses, np.nan))
            if place < len(SERIES):
                axes.plot(
                    steps, means, color=SERIES[place], label=legend_name(run.name), zorder=3 - place / 10
                )
            else:
                axes.plot(steps, means, color=GREY, linewidth=0.7, alpha=0.6)
            shown.append(means)
        scale_to(axes, np.concatenate(shown))
        axes.set(xlabel=runs[0].curves.unit, ylabel="loss")
        whole_numbers(axes.xaxis)

    caption = "A line for each run. It breaks off where the loss is not finite, or far above the rest."
    if len(runs) > len(SERIES):
        caption += " Runs with a fault are the first to get a colour, and the rest are grey."
    return Chart(name, title, caption, draw)
