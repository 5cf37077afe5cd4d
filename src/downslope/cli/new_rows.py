"""Reading a table as a saved model's training table was read."""

from pathlib import Path
from typing import Any

from downslope.cli.output import show_warning, tell
from downslope.cli.reading import Reading
from downslope.errors import InputError
from downslope.reading import Column, Table, load_table
from downslope.reading.schema.names import numbered_names


def read_for(record: Any, data: Path, reading: Reading, targets: tuple[Column, ...] = ()) -> Table:
    """`record` is a table or line model."""
    known = (*record.columns, *targets)
    table = load_table(data, reading.options(), known=known, needed=[column.name for column in known])
    _check_width(record, table)
    for note in table.notes:
        if note.drops_rows:
            tell(str(note))
    for column in targets:
        table.require_clean(column.name)
    used = {table.column(column.name).name for column in known}
    for finding in table.findings:
        if used.intersection(finding.columns) or finding.kind == "short_rows":
            show_warning(str(finding))
    return table


def _check_width(record: Any, table: Table) -> None:
    """Without a header, columns are matched by position, and one that is missing would shift the rest."""
    names = [column.name for column in table.columns]
    offered = getattr(record, "given_names", ())
    if names == numbered_names(len(names)) and (absent := [name for name in offered if name not in names]):
        raise InputError(
            f"{table.source} has no header and only {len(names)} columns, so it lacks {absent[-1]}. "
            "Keep the training table's columns in their places; the target's may be blank."
        )
