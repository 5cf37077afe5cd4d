"""A forecast: which disk fills up first? The last weeks are hidden, so the answer can be checked."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import downslope
from downslope.report import describe
from downslope.report.page import Page

CAPACITY = 1000
DAYS_SEEN = 140


def usage() -> pd.DataFrame:
    """A made-up year of gigabytes in use, with a column for each disk."""
    days = pd.date_range("2024-01-01", periods=365, name="date")
    day, weekend = np.arange(len(days)), days.day_of_week > 4
    disks = {
        "logs": 480 + 1.5 * day + 9 * (day % 28),  # cleaned up every four weeks
        "uploads": 150 * 1.008**day,
        "database": 400 + 0.5 * day + 4 * np.maximum(day - 100, 0) - 25 * weekend,
    }
    return pd.DataFrame(disks, days) + np.random.default_rng(0).normal(0, 3, (len(days), len(disks)))


def run(folder: Path) -> Page:
    year = usage()
    seen = year[:DAYS_SEEN].melt(var_name="disk", value_name="gigabytes", ignore_index=False).reset_index()
    result = downslope.forecast(seen, time="date", y="gigabytes", by="disk", until=CAPACITY)
    filled = (year >= CAPACITY).idxmax()
    story = (
        f"Three made-up disks each hold {CAPACITY:,} gigabytes. The forecast sees their first {DAYS_SEEN} "
        "days, and is told nothing of how they behave. In the days that it does not see, they fill up: "
        f"{', '.join(f'{disk} on {date:%Y-%m-%d}' for disk, date in filled.sort_values().items())}."
    )
    page = describe(result.record)
    return replace(page, title="Which disk fills up first?", verdict=[story, *page.verdict])
