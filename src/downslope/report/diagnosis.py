"""The report on one training run, from any framework."""

import numpy as np

from downslope.diagnosis import Curves, Diagnosis
from downslope.report.page import Headline, Page, Section
from downslope.report.provenance import provenance
from downslope.report.text import count, label, number
from downslope.report.training import history_chart, log_chart, rate_chart


def describe(diagnosis: Diagnosis) -> Page:
    curves, history, findings = diagnosis.curves, diagnosis.history, diagnosis.findings
    losses = history_chart(history, "loss") if history else log_chart(curves, findings)
    state = findings[0].kind.replace("_", " ").capitalize() if findings else "No fault found"
    sizes = [count(len(curves.train), "training loss"), count(len(curves.validation), "validation loss")]
    return Page(
        title=f"Diagnosis of {label(diagnosis.source or 'a run')}",
        subtitle=" · ".join(sizes),
        headlines=[Headline("Verdict", state, count(len(findings), "finding")), *_headlines(curves)],
        verdict=[] if findings else ["The checks found nothing wrong with this run."],
        findings=findings,
        sections=[
            Section("The run", [losses, rate_chart(curves, history)]),
            provenance(diagnosis.notes, {}, {}),
        ],
    )


def _headlines(curves: Curves) -> list[Headline]:
    headlines = []
    if len(curves.train):
        last = curves.train[-1]
        shown = number(last) if np.isfinite(last) else str(last)
        headlines.append(
            Headline("Last training loss", shown, f"from {number(curves.train[0])} at the start")
        )
    if np.isfinite(curves.validation).any():
        best = np.nanargmin(curves.validation)
        place = f"at {curves.at(curves.validation_steps[best])}"
        headlines.append(Headline("Lowest validation loss", number(curves.validation[best]), place))
    return headlines
