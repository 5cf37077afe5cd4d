"""Series as the rows of a matrix with one cell for each step, which is how seasons line up."""

from collections.abc import Sequence

import numpy as np

from downslope.forecasts.readings import Series
from downslope.forecasts.rows import ratio

LONGEST_GAP = 2000  # in cells. A longer one keeps its true length for the trend, but not for the seasons.


def cells_of(series: Series) -> np.ndarray:
    """Counted back from the last reading's."""
    ages = np.rint(-series.steps)
    if ages[0] <= LONGEST_GAP:
        return ages.astype(int)
    return np.minimum(np.diff(ages[::-1], prepend=0), LONGEST_GAP).cumsum()[::-1].astype(int)


def on_grid(series: Sequence[Series]) -> tuple[np.ndarray, np.ndarray]:
    """(series, cells): the mean time and value of the readings in each cell."""
    ages = [cells_of(each) for each in series]
    width = max(each[0] for each in ages) + 1
    places = np.concatenate([(row + 1) * width - 1 - each for row, each in enumerate(ages)])
    steps, values = (
        np.concatenate([each.steps for each in series]),
        np.concatenate([each.values for each in series]),
    )
    counts, *sums = (
        np.bincount(places, each, width * len(series)).reshape(-1, width) for each in (None, steps, values)
    )
    return ratio(sums[0], counts, np.nan), ratio(sums[1], counts, np.nan)
