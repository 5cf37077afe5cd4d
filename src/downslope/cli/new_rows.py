"""Reading a table as a saved model's training table was read."""

import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from downslope.cli.output import show_warning, tell
from downslope.cli.reading import Reading
from downslope.errors import DownslopeWarning, InputError, RowsWarning
from downslope.reading import Column, Table, load_table
from downslope.reading.loading import stream_table
from downslope.reading.schema.names import numbered_names


def read_for(record: Any, data: Path, reading: Reading, targets: tuple[Column, ...] = ()) -> Table:
    """`record` is a table or line model."""
    known = (*record.columns, *targets)
    table = load_table(data, reading.options(), known=known, needed=[column.name for column in known])
    for column in targets:
        table.require_clean(column.name)
    [table] = _announced([table], record, known)
    return table


def batches_for(record: Any, data: Path, reading: Reading) -> Iterator[Table]:
    return _announced(stream_table(data, reading.options(), record.columns), record, record.columns)


def _announced(tables: Iterable[Table], record: Any, known: tuple[Column, ...]) -> Iterator[Table]:
    """Say what was left out, and what is in doubt. A finding that recurs is shown once, and counted."""
    seen: Counter[tuple[str, tuple[str, ...]]] = Counter()
    for table in tables:
        _check_width(record, table)
        for note in table.notes:
            if note.drops_rows:
                tell(str(note))
        used = {table.column(column.name).name for column in known}
        for finding in table.findings:
            if used.intersection(finding.columns) or finding.kind == "short_rows":
                about = finding.kind, finding.columns
                seen[about] += 1
                if seen[about] == 1:
                    show_warning(str(finding))
        yield table
    for (kind, columns), count in seen.items():
        if count > 1:
            show_warning(
                f"There are more {kind.replace('_', ' ')} in {', '.join(map(repr, columns)) or 'the file'}."
            )


@contextmanager
def warnings_added_up() -> Iterator[None]:
    """Hold warnings until the end, so that each counts the rows of every batch."""
    counts: Counter[tuple[Any, ...]] = Counter()

    def hold(message: Any, *_: Any, **__: Any) -> None:
        *about, count = message.args if isinstance(message, RowsWarning) else (str(message), 0)
        counts[type(message), *about] += count

    with warnings.catch_warnings(action="always", category=DownslopeWarning):
        warnings.showwarning = hold
        yield
    for (kind, *about), count in counts.items():
        show_warning(kind(*about, count) if count else about[0])


def _check_width(record: Any, table: Table) -> None:
    """Without a header, columns are matched by position, and one that is missing would shift the rest."""
    names = [column.name for column in table.columns]
    offered = getattr(record, "given_names", ())
    if names == numbered_names(len(names)) and (absent := [name for name in offered if name not in names]):
        raise InputError(
            f"{table.source} has no header and only {len(names)} columns, so it lacks {absent[-1]}. "
            "Keep the training table's columns in their places; the target's may be blank."
        )
