"""Getting at the columns of pandas frames, other frames and NumPy arrays."""

from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from downslope.errors import InputError
from downslope.tables.column import Column

Values: TypeAlias = np.ndarray | pd.api.extensions.ExtensionArray


def as_pandas(data: Any) -> pd.DataFrame:
    if isinstance(data, pd.DataFrame):
        return data
    if not isinstance(data, np.ndarray | list | tuple):
        import narwhals

        frame = narwhals.from_native(data, eager_only=True, pass_through=True)
        if isinstance(frame, narwhals.DataFrame):
            return pd.DataFrame({series.name: _from_narwhals(series) for series in frame.iter_columns()})
    array = np.array(data, dtype=object) if isinstance(data, list | tuple) else np.asarray(data)
    if array.ndim != 2:
        raise InputError(
            f"Expected a dataframe or a 2-D array, but got {type(data).__name__} of shape {array.shape}."
        )
    return pd.DataFrame(array, columns=[f"x{position}" for position in range(array.shape[1])], copy=False)


def _from_narwhals(series: Any) -> Values:
    import narwhals

    if series.dtype in (narwhals.Categorical, narwhals.Enum):
        return pd.Categorical(series.to_list())
    if series.dtype == narwhals.Datetime and series.dtype.time_zone:
        series = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    if series.dtype.is_nested():
        return np.fromiter(series.to_list(), dtype=object)
    return series.to_numpy()


def columns_of(frame: pd.DataFrame) -> list[Values]:
    return [column_at(frame, position) for position in range(frame.shape[1])]


def column_at(frame: pd.DataFrame, position: int) -> Values:
    """A column's array, to be read only."""
    # The public way builds a Series for each column, which costs more than predicting a row.
    if hasattr(frame, "_get_column_array"):
        return frame._get_column_array(position)
    series = frame.iloc[:, position]
    return series.to_numpy() if isinstance(series.dtype, np.dtype) else series.array


def native_values(name: str, values: Values, known: Column | None) -> np.ndarray | None:
    """Numbers or dates that need no parsing, or None if the cells must be read as text."""
    kind, wanted = values.dtype.kind, known.kind if known else None
    if kind == "c":
        raise InputError(f"Column {name!r} holds complex numbers. Split it into real and imaginary parts.")
    if kind == "M" and wanted in (None, "date"):
        if isinstance(values.dtype, np.dtype):
            return np.asarray(values).astype("datetime64[us]")
        return pd.to_datetime(values, utc=True).tz_localize(None).to_numpy().astype("datetime64[us]")
    if wanted not in (None, "number"):
        return None
    if kind == "m":
        return np.asarray(values) / np.timedelta64(1, "h")
    if values.dtype == object and pd.api.types.infer_dtype(values) in ("floating", "mixed-integer-float"):
        values, kind = np.where(pd.isna(values), np.nan, values).astype(float), "f"
    if kind not in "iuf" and not (kind == "b" and wanted):
        return None
    if not isinstance(values, np.ndarray):
        whole = kind == "i" and not values.isna().any()
        values = values.to_numpy(np.int64) if whole else values.to_numpy(float, na_value=np.nan)
    if values.dtype.kind == "f" and np.isinf(values).any():
        row = np.isinf(values).argmax()
        raise InputError(
            f"Column {name!r} holds infinity ({values[row]} in row {row}). Replace it with a number or NaN."
        )
    return values if values.dtype.kind in "iu" else values.astype(float, copy=False)
