"""A table with typed columns, and the account of how it was read."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from downslope.errors import InputError
from downslope.findings import Finding, Note
from downslope.reading.schema.cells import some_of
from downslope.reading.schema.column import Column
from downslope.reading.schema.names import find_column


@dataclass(frozen=True, eq=False)
class Table:
    frame: pd.DataFrame
    columns: tuple[Column, ...]  # in the frame's order
    notes: tuple[Note, ...] = ()
    findings: tuple[Finding, ...] = ()
    source: str = ""  # the file's name, without its folders
    strays: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # cells left blank, by column
    ambiguous: Mapping[str, Finding] = field(default_factory=dict)  # columns left as text, and why
    raw: pd.DataFrame | None = field(default=None, repr=False)  # indexed by the source's row numbers
    retype: Callable[[np.ndarray], "Table"] | None = field(default=None, repr=False)

    def column(self, name: str) -> Column:
        names = [column.name for column in self.columns]
        return self.columns[names.index(find_column(names, name))]

    def require_clean(self, name: str) -> None:
        """Refuse a column that must be right in every row, such as a target, if any cell was unread."""
        column = self.column(name)
        if column.name in self.ambiguous:
            raise InputError(str(self.ambiguous[column.name]))
        if column.name in self.strays:
            raise InputError(str(stray_finding(column, self.strays[column.name])))

    def only(self, rows: np.ndarray) -> "Table":
        """The rows of a mask, typed as if the others had never been there."""
        if rows.all() or self.retype is None:
            return self
        table = self.retype(rows)
        about_the_file = (each for each in self.findings if each.kind in ("short_rows", "unsaved_formulas"))
        findings = (*about_the_file, *table.findings)
        return replace(table, notes=self.notes, findings=findings, source=self.source)

    def as_written(self) -> pd.DataFrame:
        """The frame's rows and columns, with each cell as the source had it."""
        return (self.frame if self.raw is None else self.raw).reset_index(drop=True)


def stray_finding(column: Column, cells: tuple[str, ...]) -> Finding:
    unit = f" in {column.unit}" if column.unit else ""
    return Finding(
        "stray_cells",
        f"Column {column.name!r} holds {column.kind}s{unit}, except for {some_of(cells)}.",
        "Correct such cells, or declare them with --missing.",
        columns=(column.name,),
        quote=some_of(cells),
    )
