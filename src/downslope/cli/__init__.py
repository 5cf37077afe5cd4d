"""The `downslope` command. Each subcommand is one thin module; only this package prints."""

import os
import sys
import warnings
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Parameter

from downslope import __version__
from downslope.cli.output import INTERRUPTED, show_warning, tell
from downslope.errors import InputError

BAD_INPUT = 2

COMMANDS = {
    "fit": "Tune and train a network on a table.",
    "predict": "Apply a saved model to new rows.",
    "evaluate": "Score a saved model on new data.",
    "inspect": "Show how a table is read.",
    "line": "Fit a line by gradient descent, and forecast from it.",
    "diagnose": "Explain a training log from any framework.",
    "learn": "Train a recurrent network on text or audio.",
    "generate": "Write new text or audio from a learned model.",
    "report": "Draw a saved model's report again.",
    "demo": "Run a worked example.",
}


def main(arguments: Sequence[str] | None = None) -> int:
    app = App(
        name="downslope",
        help="Neural networks by gradient descent, with the tuning, stopping and explaining done for you.",
        version=__version__,
        default_parameter=Parameter(negative=()),
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    for position, (name, summary) in enumerate(COMMANDS.items()):
        app.command(f"downslope.cli.{name}:{name}", name=name, help=summary, sort_key=position)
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
