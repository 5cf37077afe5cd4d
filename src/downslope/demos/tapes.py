"""A line by gradient descent: when will the weekly backup need more tapes than the library holds?"""

from dataclasses import replace
from pathlib import Path

import pandas as pd

import downslope
from downslope.report import describe
from downslope.report.page import Page

# A fictional series: the tapes that each week's backup used.
USAGE = pd.DataFrame(
    {"week": range(1, 15), "tapes": [13, 15, 21, 18, 21, 22, 21, 24, 22, 25, 26, 28, 25, 29]}
)
CAPACITY = 40


def run(folder: Path) -> Page:
    line = downslope.fit_line(USAGE["week"], USAGE["tapes"], until=CAPACITY, learning_rate=0.02, steps=5000)
    story = (
        f"The weekly backup has grown from {USAGE['tapes'].iloc[0]} tapes to {USAGE['tapes'].iloc[-1]} in "
        f"{len(USAGE)} weeks, and the library holds {CAPACITY}. Gradient descent starts from a flat line at "
        "zero, and tilts and lifts it until the squared misses can get no smaller."
    )
    page = describe(line.record)
    return replace(page, title="When do the tapes run out?", verdict=[story, *page.verdict])
