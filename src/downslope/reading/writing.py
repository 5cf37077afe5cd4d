"""Writing a CSV that a spreadsheet can open safely."""

import re
import sys

import numpy as np
import pandas as pd

from downslope.files import PathLike, replacing
from downslope.reading.schema.arrays import Values, columns_of

_FORMULA = re.compile(r"[\t\r]|\s*[-+=@＝＋－＠]")
# A signed amount, or dashes alone: nothing in them can call a function or reach another cell.
_HARMLESS = re.compile(
    r" *(?:[-+] ?[$€£¥]?[.,]?\d[\d.,'’\s]*(?:[eE][-+]?\d+)?(?:[%$€£¥]|°?[^\W\d_]*\.?)|-+|\+) *"
)


def write_csv(frame: pd.DataFrame, path: PathLike | None) -> None:
    """Write to a file, all or nothing, or to standard output if the path is None."""
    safe = pd.DataFrame(dict(enumerate(map(_defused_column, columns_of(frame)))), copy=False)
    header = [_defused(str(name)) for name in frame.columns]
    if path is None:
        safe.to_csv(sys.stdout, header=header, index=False, lineterminator="\n")
        return
    with replacing(path) as scratch:
        safe.to_csv(scratch, header=header, index=False, lineterminator="\n", compression=None)


def _defused_column(values: Values) -> Values:
    if values.dtype.kind in "iufbMm":
        return values
    return np.fromiter(map(_defused, values.tolist()), dtype=object, count=len(values))


def _defused(cell: object) -> object:
    """A leading apostrophe makes a spreadsheet show the cell as text."""
    if not isinstance(cell, str):
        return cell
    if _FORMULA.match(cell) and not _HARMLESS.fullmatch(cell):
        cell = "'" + cell
    # The CSV writer leaves a lone carriage return unquoted, where it would start a new row.
    return re.sub(r"\r(?!\n)", "\r\n", cell) if "\r" in cell else cell
