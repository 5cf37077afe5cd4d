"""Parquet files, which carry their own names and types."""

import io

import pandas as pd

from downslope.errors import InputError
from downslope.reading import limits
from downslope.reading.schema.names import unique_names


def read_parquet(data: bytes, source: str) -> pd.DataFrame:
    try:
        import pyarrow.parquet
    except ImportError as error:
        raise InputError(
            f"{source} is a Parquet file. To read it: pip install 'downslope[parquet]'"
        ) from error
    try:
        file = pyarrow.parquet.ParquetFile(io.BytesIO(data))
        limits.check_shape(source, file.metadata.num_rows, file.metadata.num_columns)
        frame = file.read().to_pandas()
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"Cannot read {source} as Parquet: {error}") from error
    if frame.empty:
        raise InputError(f"{source} has no rows of data.")
    frame = frame.reset_index(drop=not any(frame.index.names), allow_duplicates=True)
    return frame.set_axis(unique_names(frame.columns), axis=1).set_axis(pd.RangeIndex(1, len(frame) + 1))
