"""`downslope report`"""

from pathlib import Path

from downslope.cli.default_names import by_default
from downslope.files import check_outputs


def report(model: Path, /, *, out: Path | None = None) -> None:
    """Draw a saved model's report again. The training data are not needed.

    Parameters
    ----------
    model
        A model file from `fit`, `line` or `learn`.
    out
        The page to write. By default, the model's name with .html.
    """
    from downslope.api.loading import load_record
    from downslope.report import write_report

    record = load_record(model)
    page = out or by_default(model.with_suffix(".html"))
    check_outputs([page], [model])
    write_report(record, page)
    print(f"Report: {page}")
