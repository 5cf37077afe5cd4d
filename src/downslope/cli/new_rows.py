"""Reading a table as a saved model's training table was read."""

from pathlib import Path
from typing import Any

from downslope.cli.output import show_warning
from downslope.cli.reading import Reading
from downslope.tables import Column, Table, load_table


def read_for(record: Any, data: Path, reading: Reading, targets: tuple[Column, ...] = ()) -> Table:
    """`record` is a table or line model."""
    known = (*record.columns, *targets)
    table = load_table(data, reading.options(), known=known, needed=[column.name for column in known])
    for column in targets:
        table.require_clean(column.name)
    for column in record.columns:
        if cells := table.strays.get(table.column(column.name).name):
            show_warning(f"Column {column.name!r} has cells that are read as blank: {', '.join(cells[:3])}.")
    return table
