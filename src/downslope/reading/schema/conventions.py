"""Settling 1,234 and 01/02/2024: by the column's own cells, an option, the other columns, or the model."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from downslope.errors import InputError
from downslope.findings import Finding
from downslope.reading.options import DecimalMark, ReadOptions
from downslope.reading.schema.cells import Cells, quoted
from downslope.reading.schema.column import Column
from downslope.reading.schema.dates import order_evidence
from downslope.reading.schema.numbers import CLOCK, decimal_evidence

_SETTING = {"number": "decimal", "date": "date_order"}


def settle(
    guesses: Mapping[str, tuple[Column, Cells]],
    options: ReadOptions,
    separator: str | None = None,
    proven: DecimalMark | None = None,
) -> tuple[dict[str, Column], dict[str, Finding]]:
    """Each column with its decimal mark or date order, and a finding for each that nothing settles.

    `proven` is the decimal mark of any columns that the parser has already read as numbers.
    """
    columns = {name: column for name, (column, _) in guesses.items()}
    evidence: dict[str, tuple[Any, str | None]] = {
        name: order_evidence(cells.texts, options.date_order or column.date_order)
        if column.kind == "date"
        else decimal_evidence(cells.texts)
        for name, (column, cells) in guesses.items()
        if column.kind in _SETTING and column.unit != CLOCK
    }
    shown: dict[str, set[Any]] = {"number": {proven} - {None}, "date": set()}
    for name, (own, _) in evidence.items():
        shown[columns[name].kind] |= {own} - {None}

    ambiguous = {}
    for name, (own, doubtful) in evidence.items():
        column, setting = columns[name], _SETTING[columns[name].kind]
        others = next(iter(shown[column.kind])) if len(shown[column.kind]) == 1 else None
        choice = own or getattr(options, setting) or others
        if separator == "," and column.kind == "number" and doubtful and "." in doubtful and not column.unit:
            choice = choice or "."  # whatever the model saw, this is what any program writes
        choice = choice or getattr(column, setting) or (doubtful and _custom(column, doubtful, separator))
        if doubtful and not choice:
            ambiguous[name] = _question(column, doubtful)
        columns[name] = replace(column, **{setting: choice or None})  # type: ignore[arg-type]
    return columns, ambiguous


def refuse_in_frame(questions: Iterable[Finding]) -> None:
    """A frame in memory comes with no options, so an ambiguous column needs other advice."""
    for question in questions:
        raise InputError(f"{question.message} Convert the column first, or read the file with read_table.")


def _custom(column: Column, doubtful: str, separator: str | None) -> str | None:
    """The reading that is all but universal, where there is one."""
    if column.kind == "date":
        return "dmy" if "." in doubtful[:3] else None
    return "." if "," not in doubtful and separator != ";" and "€" not in doubtful else None


def _question(column: Column, doubtful: str) -> Finding:
    if column.kind == "date":
        return Finding(
            "ambiguous_column",
            f"Column {column.name!r} is ambiguous: all its dates, such as {quoted(doubtful)}, "
            "can be read in more than one order of day, month and year.",
            "Say which with --date-order dmy, mdy or ymd (date_order= in read_table).",
            columns=(column.name,),
            quote=quoted(doubtful),
        )
    return Finding(
        "ambiguous_column",
        f"Column {column.name!r} is ambiguous: in {quoted(doubtful)}, the mark can be a decimal mark "
        "or a thousands separator.",
        "Name the decimal mark with --decimal . or --decimal , (decimal= in read_table).",
        columns=(column.name,),
        quote=quoted(doubtful),
    )
