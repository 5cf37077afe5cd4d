"""Worked examples. Each is a real experiment, and its page's words are computed from the run.

A demo is a module with `run(folder) -> Page`. It trains through downslope's public names only, and may
leave other files, such as a model or a recording, in the folder.
"""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from downslope.errors import InputError
from downslope.files import check_outputs

if TYPE_CHECKING:
    from downslope.report.page import Page

DEMOS = (
    "table",
    "tapes",
    "forecast",
    "learning-rate",
    "momentum",
    "overfitting",
    "hidden-size",
    "audio-alphabet",
)


def run_demo(name: str, folder: Path) -> "tuple[Page, Path]":
    """Run a demo and write its page. Returns the page and where it went."""
    from downslope.report.rendering import write_page

    if name not in DEMOS:
        raise InputError(f"There is no demo called {name!r}. Choose from {', '.join(DEMOS)}.")
    if folder.exists() and not folder.is_dir():
        raise InputError(f"Cannot write the demo into {folder}: it is a file. Give a folder with --out.")
    folder.mkdir(parents=True, exist_ok=True)
    check_outputs([path := folder / f"{name}.html"])
    page = import_module(f"downslope.demos.{name.replace('-', '_')}").run(folder)
    write_page(page, path)
    return page, path
