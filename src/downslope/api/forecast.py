"""`forecast` and its result."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from downslope.api.reportable import Reportable
from downslope.errors import InputError
from downslope.findings import Finding
from downslope.forecasts.patterns import found
from downslope.forecasts.readings import read_series
from downslope.forecasts.record import Forecasts, Question
from downslope.forecasts.words import summary
from downslope.reading import type_frame


def forecast(
    frame: Any,
    *,
    time: str,
    y: str,
    by: str | Sequence[str] | None = None,
    horizon: int | None = None,
    until: float | None = None,
    interval: float = 0.9,
) -> "Forecast":
    """Forecast the column `y` of a dataframe along `time`, which holds dates or numbers.

    Rows may come in any order and at any spacing. `by` names the columns that tell series apart. `horizon`
    counts steps of each series' usual spacing, and is a third of the history unless given. `until` asks when
    a limit is reached. The ranges are made to hold the share `interval` of readings.
    """
    asked = Question(horizon, until, interval)
    if not hasattr(frame, "columns"):
        raise InputError(
            f"forecast needs a dataframe, not a {type(frame).__name__}. read_table reads a file."
        )
    if isinstance(frame, pd.DataFrame) and any(frame.index.names):
        frame = frame.reset_index([name for name in frame.index.names if name and name not in frame])
    table = type_frame(frame)
    names = [] if by is None else [by] if isinstance(by, str) else list(by)
    readings = read_series(table, table.as_written(), time, y, names)
    from downslope.forecasts.fit import forecast_readings  # JAX loads only once the input has passed

    return Forecast(forecast_readings(readings, asked))


@dataclass(frozen=True, repr=False, eq=False)
class Forecast(Reportable):
    """Printing it gives the summary. With several series, the answers are dicts keyed by their names."""

    record: Forecasts

    @cached_property
    def table(self) -> pd.DataFrame:
        """The `by` and time columns, then `value`, `lower` and `upper`."""
        return self.record.table()

    @property
    def reaches(self) -> Any:
        """Where `until` is reached: `.x`, `.earliest` and `.latest`, or None. The most urgent is first."""
        return self.record.each(lambda outlook: outlook.crossing)

    @property
    def verdict(self) -> Any:
        """One of "ahead", "passed", "away" and "no_trend"; None without `until`."""
        return self.record.each(lambda outlook: outlook.reach and outlook.reach.verdict)

    @property
    def pattern(self) -> Any:
        """What was found, in words."""
        return self.record.each(found)

    @property
    def findings(self) -> list[Finding]:
        return list(self.record.findings)

    def __str__(self) -> str:
        return "\n".join([*summary(self.record), *self.record.readings.notes, *map(str, self.findings)])

    def __repr__(self) -> str:
        return f"<Forecast of {len(self.record.outlooks):,} series, {self.record.horizon:,} steps ahead>"
