"""What a user can say about a file. The fields are also the commands' flags, and their help."""

from dataclasses import dataclass
from typing import Literal

from downslope.errors import InputError

DecimalMark = Literal[".", ","]
DateOrder = Literal["dmy", "mdy", "ymd"]


@dataclass(frozen=True)
class ReadOptions:
    sheet: str | None = None
    """The workbook sheet to read, by name or by number from 1. The first with a table unless given."""
    encoding: str | None = None
    """The text encoding, if it is not UTF-8, UTF-16 or Windows-1252."""
    missing: tuple[str, ...] = ()
    """A further mark for a missing value, such as -200. Can be repeated."""
    decimal: DecimalMark | None = None
    """The decimal mark, where 1,234 could be read either way."""
    date_order: DateOrder | None = None
    """The order of day, month and year, where 01/02/2024 could be read either way."""
    header: Literal["yes", "no"] | bool | None = None
    """Whether the table starts with a row of column names."""
    separator: str | None = None
    """The character between cells, or "tab" or "space"."""

    def __post_init__(self) -> None:
        marks = [self.missing] if isinstance(self.missing, str | int | float) else self.missing
        object.__setattr__(self, "missing", tuple(str(mark).strip() for mark in marks))
        choices = {
            "decimal": (".", ","),
            "date_order": ("dmy", "mdy", "ymd"),
            "header": ("yes", "no", True, False),
        }
        for name, allowed in choices.items():
            if getattr(self, name) not in (None, *allowed):
                raise InputError(f"{name} must be one of {allowed}, but is {getattr(self, name)!r}.")
