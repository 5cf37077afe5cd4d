"""Text files. The top of the file decides how the rest is parsed."""

import io
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from downslope.errors import InputError
from downslope.findings import Note
from downslope.reading import limits
from downslope.reading.formats.parser import Parser
from downslope.reading.formats.separators import NAMES, SPACE, choose_separator, split_rows
from downslope.reading.formats.sources import HEAD_BYTES, Source
from downslope.reading.layout.grid import Grid, has_text
from downslope.reading.layout.header import Row, find_layout
from downslope.reading.options import ReadOptions
from downslope.reading.schema.arrays import column_at
from downslope.reading.schema.column import Column
from downslope.reading.schema.names import match_known, numbered_names, unique_names


def read_delimited(source: Source, options: ReadOptions, known: Sequence[Column]) -> Grid:
    if not options.encoding:
        # pandas reads UTF-8 as it is: a large file straight from the disk, on all cores.
        with suppress(UnicodeDecodeError):
            return _read(
                source, _top(source.head.decode()), source.path or source.head, "UTF-8", options, known
            )
    text, encoding = source.read_text(options.encoding)
    return _read(source, _top(text), text.encode(errors="replace"), encoding, options, known)


def _top(text: str) -> str:
    return text[: text.find("\n", HEAD_BYTES) + 1 or None]


def _read(
    source: Source,
    head: str,
    content: Path | bytes,
    encoding: str,
    options: ReadOptions,
    known: Sequence[Column],
) -> Grid:
    if head.count("\0") > len(head) / 20:
        raise source.not_text()
    lines = list(io.StringIO(head.removeprefix("\ufeff"), newline=""))
    separator = choose_separator(lines, options.separator)
    rows = list(split_rows(lines, separator))
    if not any(map(any, rows)):
        raise InputError(f"{source.name} holds no table: it is empty.")
    limits.check(source.name, max(map(len, rows)), limits.COLUMNS, "columns")
    layout = find_layout(rows, options, known)
    body = rows[layout.start :]
    header = None if layout.header is None else _with_row_names(rows[layout.header], body)
    width = max(map(len, [header or [""], *body]))
    heads = (len(content) if isinstance(content, bytes) else source.size) / len(head.encode(errors="replace"))
    limits.check_shape(source.name, int(len(body) * heads), width)

    parser = Parser(content, source.name, separator, layout.start, width)
    separated = f", separated by {NAMES.get(separator, repr(separator))}" if width > 1 else ""
    notes = (Note(f"Read as {encoding} text{separated}."), *layout.notes(rows))
    last = max((place for place, cell in enumerate(header or body[0]) if cell), default=0)
    if heads <= 1:
        cells = parser.read_text()
        return Grid(
            cells, header, notes, lambda: cells, separator, short=_short_rows(body, last, layout.start)
        )
    body = body[:-1]  # the last row can end inside a quoted cell
    names = numbered_names(width) if header is None else unique_names(header)
    labels = {name for name, column in match_known(names, known).items() if column.kind != "number"}
    cells, proven = parser.read_large(body, {place for place, name in enumerate(names) if name in labels})
    short = _short_rows(body, last, layout.start)
    if separator == SPACE and all(row[-1] for row in body if any(row)):
        short = tuple(cells.index[~has_text(column_at(cells, last))])
    return Grid(cells, header, notes, parser.read_text, separator, proven, short)


def _with_row_names(header: Row, body: list[Row]) -> Row:
    """R writes no name above its row names, so its header is one cell short."""
    rows = [row for row in body if any(row)][:-1]  # the last may be cut off
    if len(rows) > 1 and all(len(row) == len(header) + 1 and row[-1] for row in rows):
        return ["", *header] if len({row[0] for row in rows}) == len(rows) else header
    return header


def _short_rows(body: list[Row], last_column: int, rows_above: int) -> tuple[int, ...]:
    return tuple(number for number, row in enumerate(body, rows_above + 1) if len(row) <= last_column)
