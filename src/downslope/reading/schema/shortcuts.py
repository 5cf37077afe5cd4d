"""Long columns of distinct strings that need no look at each cell: identifiers and ISO timestamps."""

import math
from contextlib import suppress

import numpy as np
import pandas as pd

from downslope.reading.schema.arrays import Values
from downslope.reading.schema.cells import Cells
from downslope.reading.schema.column import Column
from downslope.reading.schema.dates import ISO_DATE, from_iso
from downslope.reading.schema.kinds import Typed, first_guess
from downslope.reading.schema.labels import NO_LABEL
from downslope.reading.schema.numbers import Marks

LONG = 20_000


def read_in_bulk(name: str, values: Values, known: Column | None) -> Typed | None:
    """The same result as reading cell by cell, or None where that is needed."""
    if len(values) < LONG or not isinstance(values.dtype, pd.StringDtype):
        return None
    if known and known.kind in ("number", "category"):
        return None
    # If a tenth of the cells were repeats, a sample of this size would hold some 22 equal pairs.
    rows = np.random.default_rng(0).choice(len(values), 15 * math.isqrt(len(values)), replace=False)
    sample = Cells.of(values[np.sort(rows)], Marks(()))
    column = known or first_guess(name, sample)
    if column.kind == "date" and all(map(ISO_DATE.match, sample.sample)):
        dates = _timestamps(_without_marks(values))
        return None if dates is None else Typed(column, dates)
    if column.kind == "category" and not known and len(set(sample.texts) - NO_LABEL) == len(rows):
        column = Column(name, "text", identifier=True)
    return Typed(column, _without_marks(values).array) if column.kind == "text" else None


def _without_marks(values: Values) -> pd.Series:
    texts = pd.Series(values, dtype="str").str.strip()
    return texts if texts.str.len().min() > max(map(len, NO_LABEL)) else texts.mask(texts.isin(NO_LABEL))


def _timestamps(texts: pd.Series) -> np.ndarray | None:
    with suppress(ImportError, TypeError, ValueError):  # Arrow, if installed, is several times quicker
        return texts.astype("timestamp[us][pyarrow]").astype("datetime64[us]").to_numpy()
    dates = from_iso(texts.array)
    unread = np.isnat(dates) | (texts.str.len() < len("2024-01-31"))
    return dates if texts[unread].isna().all() else None
