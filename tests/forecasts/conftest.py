import numpy as np
import pandas as pd
import pytest

import downslope


@pytest.fixture
def noise():
    return np.random.default_rng(0).normal


@pytest.fixture
def forecast():
    """Of one series, or of each row of a matrix. Readings are daily from 2021 unless `times` says."""

    def run(values, times=None, **options):
        rows = np.atleast_2d(values)
        times = pd.date_range("2021", periods=rows.shape[1]) if times is None else times
        frame = pd.DataFrame({"t": np.tile(times, len(rows)), "y": rows.ravel()})
        if np.ndim(values) == 2:
            frame["row"], options["by"] = np.arange(len(rows)).repeat(rows.shape[1]), "row"
        return downslope.forecast(frame, time="t", y="y", **options)

    return run
