"""Rows that total or average the rows above them. The word is not enough: the numbers must add up."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from downslope.reading.schema.arrays import columns_of
from downslope.reading.schema.cells import stripped
from downslope.reading.schema.labels import fold
from downslope.reading.schema.table import Table

ROWS_SEARCHED = 10_000  # from the end

_MEAN = re.compile(r"average|avg\.?|mean")
_WORDS = rf"^(.* )?((sub-?)?totals?|totaal|totale|sum|summe|gesamt|{_MEAN.pattern})( .*|:)?$"


@dataclass
class Totals:
    labels: Collection[str]  # a model's levels, which are data
    sums: np.ndarray | float = 0.0  # by column, of the rows before those being searched
    counts: np.ndarray | float = 0.0

    def find(self, table: Table, final: bool) -> list[int]:
        """Their positions. Call it on each batch of a file, in order."""
        numbers = [table.frame[each.name].to_numpy(float) for each in table.columns if each.kind == "number"]
        start = max(len(table.frame) - ROWS_SEARCHED, 0)
        if not numbers:
            return []
        words: dict[int, str] = {}
        for texts in map(stripped, columns_of(table.as_written().iloc[start:, :3])):
            rows = np.flatnonzero(pc.match_substring_regex(texts, _WORDS, ignore_case=True)).tolist()
            words |= {row: word for row in rows if (word := fold(texts[row].as_py())) not in self.labels}
        values = np.column_stack([each[start:] for each in numbers])  # (rows, columns)
        largest = np.fmax.reduce(np.abs(np.delete(values, [*words, -1], axis=0)), initial=0)
        if final and not words and not (np.abs(values[-1]) > 2 * largest).any():
            return []
        data = ~np.isnan(values)
        data[list(words)] = False
        above = [each[:start][~np.isnan(each[:start])] for each in numbers]
        terms = np.where(data, values, 0)
        sums = np.vstack([self.sums + np.array([each.sum() for each in above]), terms]).cumsum(axis=0)
        counts = np.vstack([self.counts + np.array([len(each) for each in above]), data]).cumsum(axis=0)
        self.sums, self.counts = sums[-1], counts[-1]

        def adds_up(row: int, since: int | None) -> bool:
            """To all the rows above, or to those since the last subtotal."""
            cells, filled = values[row], ~np.isnan(values[row])
            total, count = (each[row] - (0 if since is None else each[since]) for each in (sums, counts))
            # Only in a footer is it evidence to be a mean, or to tower over the rest, as if some were hidden.
            footer = final and all(below in words for below in range(row + 1, len(values)))
            is_sum = _close(cells, total) & (count > 1)
            is_mean = _close(cells, total / np.maximum(count, 1)) & (count > 2) & footer
            towers = (np.abs(cells) > 2 * largest) & (count > 4) & footer
            towers &= not _MEAN.search(words.get(row, ""))
            if row not in words:
                return bool(is_sum[filled].all() and towers.any())
            if ((is_sum & (cells != 0)) | towers).any():
                return bool((is_sum | is_mean | towers).sum() >= filled.sum() / 2)
            return bool(footer and is_mean[filled].all() and count.max() > 1)

        previous = dict(zip(sorted(words), [None, *sorted(words)], strict=False))
        suspects = sorted({*words, len(values) - 1})
        failed = {row for row in suspects if not (adds_up(row, None) or adds_up(row, previous.get(row)))}
        ordinary = {words.get(row) for row in failed}  # one row that does not add up makes its word a label
        return [start + row for row in suspects if words.get(row) not in ordinary]


def _close(shown: np.ndarray, exact: np.ndarray) -> np.ndarray:
    """Allowing for rounding to the digits shown."""
    digits = np.array([len(f"{cell:.6f}".rstrip("0").partition(".")[2]) for cell in shown])
    return np.abs(shown - exact) <= 0.5 * 10.0**-digits + 1e-4 * np.abs(exact)
