"""From a fitted record to an offline HTML page, a notebook cell or matplotlib figures.

A record is first described as a `Page` of words, tables and undrawn charts; rendering comes second.
"""

from importlib import import_module
from typing import Any

from matplotlib.figure import Figure

from downslope.errors import InputError
from downslope.files import PathLike
from downslope.report.page import Chart, Page, Section
from downslope.report.rendering import cell_html, page_html, write_page
from downslope.report.style import draw_figure

__all__ = ["describe", "figures", "notebook_html", "preload", "write_report"]

# By name, so that a report on one kind of model does not import the others.
_DESCRIBERS = {
    "FittedTable": "table",
    "FittedLine": "line",
    "Forecasts": "forecast",
    "FittedSequence": "sequence",
    "TunedModel": "custom",
    "Diagnosis": "diagnosis",
}


def describe(record: Any) -> Page:
    kind = _DESCRIBERS.get(type(record).__name__)
    if kind is None:
        raise InputError(f"A report needs a fitted model's `record`, not a {type(record).__name__}.")
    return import_module(f"downslope.report.{kind}").describe(record)


def write_report(record: Any, path: PathLike) -> None:
    """Write one offline HTML page that explains the run."""
    write_page(describe(record), path)


def figures(record: Any) -> dict[str, Figure]:
    """The report's charts, by name. They belong to no window: use `savefig`, or show them in a notebook."""
    return {chart.name: draw_figure(chart, titled=True) for chart in describe(record).charts}


def notebook_html(record: Any) -> str:
    """The verdict and the first charts, styled so as to touch nothing else on the page."""
    return cell_html(describe(record))


def preload() -> None:
    """Pay for fonts and templates ahead of time, as a command does on another thread while it trains."""
    chart = Chart("warm_up", "", "", lambda axes: axes.plot([0, 1], marker="o"))
    page_html(Page("", "", [], [Section("", [chart])]))
