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
    credit = f"{len(pixels):,} images of 8 × 8 pixels, by Alpaydin and Kaynak, as shipped with scikit-learn"
    hint = f"The model is saved as {saved.name}. For your own table, run: downslope fit DATA --target COLUMN"
    page = describe(model.record_)
    return replace(page, title="Reading handwritten digits", subtitle=credit, verdict=[*page.verdict, hint])
