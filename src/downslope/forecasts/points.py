"""What the trends are fitted to: recent readings one by one, and older ones averaged in growing blocks."""

from dataclasses import dataclass

import numpy as np

from downslope.forecasts.rows import count, from_each_cell, ratio

MOST_POINTS = 256
RECENT = 128


@dataclass(frozen=True)
class Points:
    """Each is (series, points), without gaps. A shorter series starts with NaN, and counts of 0."""

    times: np.ndarray
    values: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, times: np.ndarray, values: np.ndarray) -> "Points":
        known, readings = ~np.isnan(values), count(values)[:, None]
        age = from_each_cell(known) - 1
        older, room = np.maximum(age - RECENT, 0), MOST_POINTS - RECENT
        # The age grows as a line plus a cube of the block's number, so the first blocks hold one reading.
        blocks = np.arange(room + 1)
        width = min(readings.max(), MOST_POINTS)
        for row in np.flatnonzero(readings > MOST_POINTS):
            edges = blocks + (readings[row] - MOST_POINTS) * (blocks / room) ** 3
            age[row] += np.searchsorted(edges.round(), older[row], "right") - 1 - older[row]
        places = (width * np.arange(len(values))[:, None] + width - 1 - age)[known]
        counts, *sums = (
            np.bincount(places, each[known], width * len(values)).reshape(-1, width)
            for each in (known, times, values)
        )
        return cls(ratio(sums[0], counts, np.nan), ratio(sums[1], counts, np.nan), counts)
