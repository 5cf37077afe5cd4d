"""A `Page` as HTML. Templates escape every string, and cut those that are too long to be read."""

import base64
import io
import wave
from functools import cache

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from downslope import __version__
from downslope.files import PathLike, replacing
from downslope.report.page import Page, Recording
from downslope.report.svg import chart_svg
from downslope.report.text import shortened


def write_page(page: Page, path: PathLike) -> None:
    html = page_html(page)
    with replacing(path) as scratch:
        scratch.write_text(html, encoding="utf-8", errors="replace")


def page_html(page: Page) -> str:
    return _templates().get_template("page.html").render(page=page, version=__version__)


def cell_html(page: Page) -> str:
    return _templates().get_template("cell.html").render(page=page)


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("downslope.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(
        svg=chart_svg, wav=_wav_base64, cut=shortened, kind=lambda block: type(block).__name__
    )
    return templates


def _wav_base64(recording: Recording) -> str:
    samples = np.clip(recording.samples, -1, 1)
    with wave.open(written := io.BytesIO(), "wb") as file:
        file.setparams((1, 2, recording.rate, len(samples), "NONE", ""))
        file.writeframes(np.rint(samples * 32767).astype(np.int16).tobytes())
    return base64.b64encode(written.getvalue()).decode()
