"""The report on tuning a user's own model."""

from downslope.custom.record import TunedModel
from downslope.report.page import Headline, Page
from downslope.report.provenance import provenance
from downslope.report.search import score_headline, search_sections
from downslope.report.text import count, number


def describe(record: TunedModel) -> Page:
    validation = record.validation
    sizes = [count(record.rows, "row"), count(len(validation.candidates), "candidate")]
    headlines = [score_headline(validation, "loss")]
    if record.shuffled_score is not None:
        headlines.append(Headline("With shuffled targets", number(record.shuffled_score), "on the same rows"))
    return Page(
        title="Tuning your model",
        subtitle=" · ".join([*sizes, f"tuned in {record.seconds:,.1f} s"]),
        headlines=[*headlines, Headline("Weights", number(validation.best.size), "in the chosen model")],
        verdict=record.verdict(),
        findings=record.findings,
        sections=[
            *search_sections(validation, "loss", "loss"),
            provenance(record.notes, record.settings, record.versions),
        ],
    )
