"""Settling 1,234 and 01/02/2024, which can be read in two ways.

A new column goes by its own cells, an option, the other columns, then custom. A column that a model
knows goes by an option or the model. Other rows can then stop the reading, but never change it.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from downslope.errors import InputError
from downslope.findings import Finding
from downslope.reading.options import ReadOptions
from downslope.reading.schema.cells import quoted
from downslope.reading.schema.column import Column
from downslope.reading.schema.dates import may_start_with_year, orders_of
from downslope.reading.schema.numbers import CLOCKS, marks_of

ENOUGH_PROOF = 50  # cells
MORE_THAN_A_SLIP = 3

_SETTING = {"number": "decimal", "date": "date_order"}
_QUESTIONS = {
    "date": (
        "dates such as {} can be read in more than one order of day, month and year",
        "Say which with --date-order dmy, mdy or ymd (date_order= in read_table).",
    ),
    "number": (
        "in {}, the mark can be a decimal mark or a thousands separator",
        "Name the decimal mark with --decimal . or --decimal , (decimal= in read_table).",
    ),
}


@dataclass
class Dialect:
    """What is known of how one file is written. The evidence builds up over its batches."""

    options: ReadOptions = field(default_factory=ReadOptions)
    separator: str | None = None
    proofs: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))  # by column
    doubts: dict[str, str] = field(default_factory=dict)  # a column's first cell with two readings

    def settle(
        self, written: Mapping[str, tuple[Column, list[str]]], known: Collection[str]
    ) -> tuple[dict[str, Column], dict[str, Finding]]:
        """Each column with its decimal mark or date order, and a finding for each that nothing settles."""
        columns = {name: column for name, (column, _) in written.items()}
        open_ = {
            name: each for name, each in columns.items() if each.kind in _SETTING and each.unit not in CLOCKS
        }
        proved = {name: self._weigh(*written[name]) for name in open_}
        shown: dict[str, Counter[str]] = defaultdict(Counter)  # by all the columns of a kind
        changed: set[str] = set()  # the kinds that are written otherwise than in training
        for name, column in open_.items():
            if own := proved[name]:
                shown[column.kind][own] += self.proofs[name].total()
                changed |= {column.kind} if name in known and _stored(column) not in (None, own) else set()

        ambiguous = {}
        for name, column in open_.items():
            own, stored, doubt = proved[name], _stored(column), self.doubts.get(name, "")
            option, custom = getattr(self.options, _SETTING[column.kind]), self._custom(column, doubt)
            proofs = self.proofs[name] or shown[column.kind]
            agreed = next(iter(proofs)) if len(proofs) == 1 else None
            if name not in known or not doubt:
                choice = own or option or agreed or stored or custom
            elif option:
                choice = option
            elif stored and stored == (self._usual_mark(column, doubt) or stored):
                choice = stored if own == stored or not (own or column.kind in changed) else None
            elif proofs:  # training never met such cells
                choice = agreed if stored or agreed == custom or proofs.total() >= MORE_THAN_A_SLIP else None
            else:
                choice = custom
            if doubt and not choice:
                problem, advice = _QUESTIONS[column.kind]
                unlike = ", and the file is not written as the training table was" if stored else ""
                message = f"Column {name!r} is ambiguous: {problem.format(quoted(doubt))}{unlike}."
                ambiguous[name] = Finding("ambiguous_column", message, advice, None, (name,), quoted(doubt))
            columns[name] = replace(column, **{_SETTING[column.kind]: choice})  # type: ignore[arg-type]
        return columns, ambiguous

    def _weigh(self, column: Column, texts: list[str]) -> str | None:
        """Count the cells that have only one reading, and return the commonest."""
        proofs, stored = self.proofs[column.name], _stored(column)
        expected = self.options.date_order or stored
        year_first = column.kind == "date" and (expected == "ymd" if expected else may_start_with_year(texts))
        for text in texts:
            readings: Any = orders_of(text, year_first) if column.kind == "date" else marks_of(text)
            if len(readings) > 1:
                self.doubts.setdefault(column.name, text)
            elif readings:
                proofs[readings[0]] += 1
                if proofs[stored or readings[0]] >= ENOUGH_PROOF:
                    break
        return max(proofs, key=lambda reading: (proofs[reading], reading == stored), default=None)

    def _usual_mark(self, column: Column, doubt: str) -> str | None:
        """Programs write 1.234 between commas, and 1,234 between semicolons, for a fraction."""
        mark = {",": "." * (not column.unit), ";": ","}.get(self.separator or "")
        return mark if mark and column.kind == "number" and mark in doubt else None

    def _custom(self, column: Column, doubt: str) -> str | None:
        """The reading that is all but universal, where there is one."""
        if column.kind == "date":
            return "dmy" if "." in doubt[:3] else None
        return "." if "." in doubt and self.separator != ";" and "€" not in doubt else None


def _stored(column: Column) -> str | None:
    return getattr(column, _SETTING[column.kind])


def refuse_in_frame(questions: Iterable[Finding]) -> None:
    """A frame in memory comes with no options, so an ambiguous column needs other advice."""
    for question in questions:
        raise InputError(f"{question.message} Convert the column first, or read the file with read_table.")
