"""The main job, on real data: tune and train a network that reads handwritten digits."""

from dataclasses import replace
from pathlib import Path

from sklearn.datasets import load_digits

import downslope
from downslope.report import describe
from downslope.report.page import Page


def run(folder: Path) -> Page:
    pixels, digits = load_digits(return_X_y=True, as_frame=True)
    model = downslope.NetClassifier().fit(pixels, digits.rename("digit"))
    model.save(saved := folder / "table.downslope")
    story = (
        f"The data are {len(pixels):,} handwritten digits of 8 × 8 pixels (Alpaydin and Kaynak, from the UCI "
        f"repository, as shipped with scikit-learn). The model is saved as {saved.name}, beside this page. "
        "To do the same with a table of your own, run: downslope fit DATA.csv --target COLUMN"
    )
    page = describe(model.record_)
    return replace(page, title="Reading handwritten digits", verdict=[*page.verdict, story])
