"""Long columns of distinct strings that need no look at each cell: identifiers and ISO timestamps."""

import math

import numpy as np
import pandas as pd

from downslope.tables.arrays import Values
from downslope.tables.cells import Cells
from downslope.tables.column import Column
from downslope.tables.dates import ISO_DATE, from_iso
from downslope.tables.kinds import Typed, first_guess
from downslope.tables.labels import NO_LABEL
from downslope.tables.numbers import Marks

LONG = 20_000


def read_in_bulk(name: str, values: Values, known: Column | None) -> Typed | None:
    """The same result as reading cell by cell, or None where that is needed."""
    if len(values) < LONG or not isinstance(values.dtype, pd.StringDtype):
        return None
    # If a tenth of the cells were repeats, a sample of this size would hold some 90 equal pairs.
    rows = np.random.default_rng(0).choice(len(values), 30 * math.isqrt(len(values)), replace=False)
    sample = Cells.of(values[rows], Marks(()))
    column = known or first_guess(name, sample)
    if column.kind == "date" and all(map(ISO_DATE.match, sample.sample)):
        dates = from_iso(values)
        unread = values[np.isnat(dates)]
        return Typed(column, dates) if (unread.isna() | unread.isin(NO_LABEL)).all() else None
    if column.kind == "category" and not known and len(sample.texts) > len(rows):
        column = Column(name, "text", identifier=True)
    if column.kind == "text":
        texts = pd.Series(values, dtype="str").str.strip()
        return Typed(column, texts.mask(texts.isin(NO_LABEL)).array)
    return None
