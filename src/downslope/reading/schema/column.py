"""A column's type: decided once, stored in the model, and replayed on new data."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from downslope.reading.options import DateOrder, DecimalMark
from downslope.reading.schema.labels import LevelIndex

Kind = Literal["number", "category", "date", "text"]


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    levels: tuple[str, ...] = ()  # of a category: one spelling each, sorted
    identifier: bool = False  # names its row, and says nothing about it

    # How the cells were written. Two files that differ only in this hold equal columns.
    unit: str = field(default="", compare=False)
    decimal: DecimalMark | None = field(default=None, compare=False)
    date_order: DateOrder | None = field(default=None, compare=False)
    first_year: int = field(default=1969, compare=False)  # of the hundred that a two-digit year can mean
    missing: tuple[str, ...] = field(default=(), compare=False)  # marks that the user declared

    @property
    def writing(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("unit", "decimal", "date_order")}

    @cached_property
    def level_index(self) -> LevelIndex:
        return LevelIndex(self.levels)
