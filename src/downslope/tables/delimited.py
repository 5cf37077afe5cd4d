"""Text files. The top of the file decides how the rest is parsed."""

import io
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from downslope.errors import InputError
from downslope.tables import limits
from downslope.tables.column import Column
from downslope.tables.grid import Grid
from downslope.tables.layout import Row, find_layout
from downslope.tables.names import match_known, numbered_names, unique_names
from downslope.tables.options import ReadOptions
from downslope.tables.parser import Parser
from downslope.tables.separators import NAMES, choose_separator, split_rows
from downslope.tables.sources import HEAD_BYTES, Source


def read_delimited(source: Source, options: ReadOptions, known: Sequence[Column]) -> Grid:
    if source.path and not options.encoding:
        # pandas reads a large UTF-8 file straight from the disk, on all cores.
        with suppress(UnicodeDecodeError):
            return _read(source, source.head.decode(), source.path, "UTF-8", options, known)
    text, encoding = source.read_text(options.encoding)
    head = text[: text.find("\n", HEAD_BYTES) + 1 or None]
    return _read(source, head, text.encode(errors="replace"), encoding, options, known)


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
    if heads > 1:
        names = numbered_names(width) if header is None else unique_names(header)
        labels = {name for name, column in match_known(names, known).items() if column.kind != "number"}
        cells, proven = parser.read_large(body[:-1], {at for at, name in enumerate(names) if name in labels})
    else:
        cells, proven = parser.read_text(), None
    separated = f", separated by {NAMES.get(separator, repr(separator))}" if width > 1 else ""
    notes = (f"Read as {encoding} text{separated}.", *layout.notes(rows))
    short = _short_rows(body if heads <= 1 else body[:-1], header, layout.start + 1)
    return Grid(
        cells, header, notes, parser.read_text if heads > 1 else lambda: cells, separator, proven, short
    )


def _with_row_names(header: Row, body: list[Row]) -> Row:
    """R writes no name above its row names, so its header is one cell short."""
    rows = [row for row in body if any(row)][:-1]  # the last may be cut off
    if len(rows) > 1 and all(len(row) == len(header) + 1 and row[-1] for row in rows):
        return ["", *header] if len({row[0] for row in rows}) == len(rows) else header
    return header


def _short_rows(body: list[Row], header: Row | None, first_number: int) -> tuple[int, ...]:
    """The numbers of the rows that end before the last column."""
    width = max(
        (place + 1 for row in ([header] if header else body[:1]) for place, cell in enumerate(row) if cell),
        default=0,
    )
    return tuple(number for number, row in enumerate(body, first_number) if len(row) < width and any(row))
