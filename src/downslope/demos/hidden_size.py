"""How many neurons? Try several sizes, and let 10-fold cross-validation choose."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

import downslope
from downslope.report import describe
from downslope.report.page import Chart, Headline, Page, Section, Table
from downslope.report.predictions import dots
from downslope.report.style import BLUE, INK, ORANGE
from downslope.report.text import count

SIZES = (1, 2, 4, 8, 32)
FOLDS = 10
ROWS, NOISE = 250, 0.25
STEPS = 1000


def run(folder: Path) -> Page:
    rng = np.random.default_rng(0)
    x = pd.DataFrame({"x": rng.uniform(-3, 3, ROWS)})
    y = (np.sin(1.6 * x["x"]) + rng.normal(0, NOISE, ROWS)).rename("y")
    network = partial(
        downslope.NetRegressor, cv=FOLDS, bins=0, steps=STEPS, learning_rate=0.05, weight_decay=0
    )
    search = network(hidden=[(size,) for size in SIZES]).fit(x, y)

    sizes = np.array([params["hidden"][0] for params in search.cv_results_["params"]])
    scores = np.abs(
        [search.cv_results_[f"split{fold}_test_score"] for fold in range(FOLDS)]
    )  # (folds, sizes)
    means, errors = scores.mean(axis=0), scores.std(axis=0, ddof=1) / np.sqrt(FOLDS)
    best, fewest = means.argmin(), sizes.argmin()
    enough = int(sizes[means <= means[best] + errors[best]].min())

    page = describe(search.record_)
    fits = {size: network(hidden=(size,)).fit(x, y) for size in dict.fromkeys([min(SIZES), enough])}
    rows = [[str(sizes[k]), f"{means[k]:.3f}", f"{errors[k]:.3f}"] for k in np.argsort(sizes)]
    table = Table(
        "Every size", ["Neurons", "RMSE", "Standard error"], rows, marked=[sorted(sizes).index(enough)]
    )
    return Page(
        title="How many neurons?",
        subtitle=f"A noisy wave · {ROWS} rows · {len(SIZES)} sizes × {FOLDS} folds",
        headlines=[
            Headline("Enough", count(enough, "neuron"), "by the one-standard-error rule"),
            Headline("Lowest error", f"{means[best]:.3f}", f"with {count(sizes[best], 'neuron')}"),
            Headline("The noise", f"{NOISE:.3f}", "which no model can predict"),
        ],
        verdict=[
            f"The rows are dealt into {FOLDS} folds. Each size is trained {FOLDS} times, each time "
            "without one fold, and is scored on the fold that it never saw.",
            f"With {count(sizes[fewest], 'neuron')} the error is {means[fewest]:.3f}. It is lowest with "
            f"{sizes[best]}, at {means[best]:.3f} ± {errors[best]:.3f}. The smallest network within one "
            f"standard error of that has {enough}, so these rows give no reason to use more.",
        ],
        sections=[
            Section("The search", [page.chart("hidden_size"), page.chart("folds")]),
            Section("The fits", [*(_fit_chart(size, model, x, y) for size, model in fits.items()), table]),
        ],
    )


def _fit_chart(size: int, model: downslope.NetRegressor, x: pd.DataFrame, y: pd.Series) -> Chart:
    def draw(axes: Axes) -> None:
        grid = pd.DataFrame({"x": np.linspace(x["x"].min(), x["x"].max(), 200)})
        dots(axes, x["x"].to_numpy(), y.to_numpy(), INK)
        axes.plot(grid["x"], model.predict(grid), color=ORANGE if size == min(SIZES) else BLUE, linewidth=2.4)
        axes.set(xlabel="x", ylabel="y")

    caption = f"The mean of the {FOLDS} folds' networks. Each neuron can add one bend."
    return Chart(f"fit_{size}", count(size, "neuron"), caption, draw)
