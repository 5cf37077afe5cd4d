"""A time column as numbers. It may hold dates that only its role reveals: 202401, 20240131 or 2024-Q1."""

import numpy as np
import pandas as pd

from downslope.reading import Column, Table, to_matrix

COMPACT = {"%Y%m": (1800_01, 2200_12), "%Y%m%d": (1800_01_01, 2200_12_31)}
QUARTER = r"(?i)^(?:(?P<year>\d{4})[-/ ]?Q(?P<quarter>[1-4])|Q(?P<first>[1-4])[-/ ]?(?P<then>\d{4}))$"


def read_times(table: Table, column: Column) -> tuple[np.ndarray, bool] | None:
    """The times, and whether they are dates, as seconds from 1970. None if the column holds no times."""
    if column.kind not in ("number", "date"):
        seconds = _quarters(table.frame[column.name])
        return None if seconds is None else (seconds, True)
    times = to_matrix(table.frame, [column])[:, 0]
    seconds = times if column.kind == "date" else _compact(pd.Series(times))
    return (times, False) if seconds is None else (seconds, True)


def _compact(cells: pd.Series) -> np.ndarray | None:
    for layout, (first, last) in COMPACT.items():
        if first <= cells.min() <= cells.max() <= last and not (cells % 1).any():
            codes, distinct = pd.factorize(cells)
            return _seconds(
                pd.to_datetime(distinct.astype(int).astype(str), format=layout, errors="coerce"), codes
            )
    return None


def _quarters(cells: pd.Series) -> np.ndarray | None:
    codes, distinct = pd.factorize(cells)
    parts = distinct.astype(str).str.strip().str.extract(QUARTER).astype(float)
    months = {
        "year": parts["year"].fillna(parts["then"]),
        "month": 3 * parts["quarter"].fillna(parts["first"]) - 2,
    }
    return _seconds(pd.to_datetime(pd.DataFrame(months).assign(day=1), errors="coerce"), codes)


def _seconds(dates: pd.Series | pd.Index, codes: np.ndarray) -> np.ndarray | None:
    """None unless every distinct cell was a date. A blank has the code -1."""
    if pd.isna(dates).any():
        return None
    return np.append(dates.to_numpy().astype("datetime64[s]").astype(float), np.nan)[codes]
