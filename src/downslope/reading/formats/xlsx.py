"""What calamine does not tell of an .xlsx sheet: which cells are percentages, and which are formulas."""

import re
import warnings
from collections import defaultdict
from decimal import Decimal
from typing import Any

from openpyxl.reader.excel import ExcelReader

from downslope.reading.schema.labels import StoredNumber

ROWS_EXAMINED = 200  # openpyxl is ten times slower than calamine; the rest follow their column

_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[[^]]*\]')  # parts of a number format that scale nothing


class _Formats(ExcelReader):
    def read_strings(self) -> None:
        """calamine has read them."""
        self.shared_strings: dict[int, str] = defaultdict(str)


def apply_formats(file: Any, sheet: str, rows: list[list[Any]]) -> list[tuple[int, int]]:
    """Respell 0.318 as 31.8% where the sheet shows that. Returns the formulas, if none has a stored value."""
    percent: set[int] = set()
    formulas, calculated = [], False
    with warnings.catch_warnings(action="ignore"):  # of features that openpyxl would lose if it saved
        (reader := _Formats(file, read_only=True, keep_links=False)).read()
        reader.wb[sheet].reset_dimensions()
        styled = list(reader.wb[sheet].iter_rows(max_row=ROWS_EXAMINED))
    for number, row in enumerate(rows):
        for place, cell in enumerate(styled[number][: len(row)] if number < len(styled) else ()):
            if cell.data_type == "f":
                formulas.append((number, place))
                calculated |= row[place] != ""
            if type(row[place]) in (int, float):
                (percent.add if "%" in _LITERAL.sub("", cell.number_format or "") else percent.discard)(place)
        for place in (place for place in percent if type(row[place]) in (int, float)):
            row[place] = StoredNumber(f"{Decimal(repr(row[place])).scaleb(2).normalize():f}%")
    return [] if calculated else formulas
