"""A file or dataframe becomes typed columns, with notes on how it was read."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from downslope.tables.column import Column
from downslope.tables.names import find_column
from downslope.tables.options import ReadOptions

if TYPE_CHECKING:
    from downslope.tables.frames import type_frame
    from downslope.tables.loading import load_table, read_table
    from downslope.tables.matrix import to_matrix
    from downslope.tables.table import Table
    from downslope.tables.writing import write_csv

__all__ = [
    "Column",
    "ReadOptions",
    "Table",
    "find_column",
    "load_table",
    "read_table",
    "to_matrix",
    "type_frame",
    "write_csv",
]

# These need pandas, so they load on first use and `--help` stays quick.
_HOMES = {
    "Table": "table",
    "load_table": "loading",
    "read_table": "loading",
    "to_matrix": "matrix",
    "type_frame": "frames",
    "write_csv": "writing",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
