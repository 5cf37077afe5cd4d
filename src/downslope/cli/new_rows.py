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
    used = [repr(table.column(column.name).name) for column in known]
    for finding in table.findings:
        if any(name in finding.message for name in used) or finding.kind == "short_rows":
            show_warning(str(finding))
    return table
