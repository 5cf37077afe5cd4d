"""The `downslope` command. Each subcommand is one thin module; only this package prints."""

import gc
import io
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from cyclopts import App, CycloptsError, Parameter

from downslope import __version__
from downslope.cli.output import INTERRUPTED, show_warning, tell
from downslope.errors import InputError

BAD_INPUT = 2

COMMANDS = (
    "fit",
    "predict",
    "evaluate",
    "inspect",
    "forecast",
    "line",
    "diagnose",
    "learn",
    "generate",
    "report",
    "demo",
)


def run() -> int:
    """As a process of its own, where collecting garbage among the libraries' many objects only costs time."""
    gc.set_threshold(100_000)
    status = main()
    gc.freeze()
    return status


def main(arguments: Sequence[str] | None = None) -> int:
    app = App(
        name="downslope",
        help="Neural networks by gradient descent, with the tuning, stopping and explaining done for you.",
        version=__version__,
        default_parameter=Parameter(negative=()),
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    for position, name in enumerate(COMMANDS):
        app.command(getattr(import_module(f"downslope.cli.{name}"), name), sort_key=position)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for a terminal that lacks a character
    try:
        with warnings.catch_warnings():
            warnings.showwarning = show_warning
            return app(arguments, exit_on_error=False) or 0
    except CycloptsError:  # already printed
        return BAD_INPUT
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (InputError, OSError) as error:
        tell(f"Error: {error}")
        return BAD_INPUT
    except KeyboardInterrupt:
        tell("Interrupted.")
        return INTERRUPTED
