"""One network trained for longer and longer, on two classes with a wavy border and some wrong labels."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from sklearn.metrics import log_loss

import downslope
from downslope.report.page import Chart, Headline, Page, Section
from downslope.report.style import BLUE, GREEN, INK, ORANGE, logarithmic
from downslope.report.training import mark_step

ROWS, VALIDATION_ROWS, FRESH_ROWS = 160, 400, 5000
WRONG_LABELS = 0.15
LENGTHS = (4, 16, 32, 64, 128, 256, 512, 1024, 4096)
GRID = np.linspace(-1, 1, 120)

Points = tuple[pd.DataFrame, pd.Series]


def run(folder: Path) -> Page:
    rng = np.random.default_rng(0)
    training, validation, fresh = (_points(rows, rng) for rows in (ROWS, VALIDATION_ROWS, FRESH_ROWS))
    # Nothing may hold the network back, or it would hide the effect.
    unchecked = partial(downslope.NetClassifier, early_stopping=False, weight_decay=0, dropout=0, bins=0)
    network = partial(unchecked, hidden=(64, 64), learning_rate=0.01)
    models = {steps: network(steps=steps).fit(*training, validation=validation) for steps in LENGTHS}
    losses = {
        name: [log_loss(classes, model.predict_proba(x)) for model in models.values()]
        for name, (x, classes) in {"training": training, "validation": validation}.items()
    }
    stop, last = LENGTHS[np.argmin(losses["validation"])], LENGTHS[-1]
    right = {steps: models[steps].score(*fresh) for steps in (stop, last)}

    def account(steps: int) -> str:
        return (
            f"After {steps:,} steps, the network gets {models[steps].score(*training):.1%} of its {ROWS} "
            f"training points right, and {right[steps]:.1%} of {FRESH_ROWS:,} fresh ones."
        )

    boundaries = [
        Chart(name, title, account(steps), partial(_draw_boundary, model=models[steps], points=training))
        for name, title, steps in (("smooth", "Stopped in time", stop), ("wiggly", "Trained too long", last))
    ]
    return Page(
        title="When to stop training",
        subtitle=f"{ROWS} to train on · {VALIDATION_ROWS} to validate on · {WRONG_LABELS:.0%} mislabelled",
        headlines=[
            Headline("Stopped in time", f"{right[stop]:.1%}", "right on fresh points"),
            Headline("Trained too long", f"{right[last]:.1%}", "right on fresh points"),
            Headline("Where to stop", f"{stop:,} steps", "by the validation loss"),
        ],
        verdict=[
            "A network with room to spare first learns the shape of the data, and then bends its boundary "
            "around single mislabelled points. That is overfitting.",
            account(last),
            f"The loss on validation points says to stop sooner. {account(stop)}",
            "By default, downslope watches the validation loss as it trains, and keeps the best weights.",
        ],
        sections=[Section("Two boundaries", boundaries), Section("How to tell", [_loss_chart(losses, stop)])],
    )


def _border(x: np.ndarray) -> np.ndarray:
    return 0.4 * np.sin(2.5 * x)


def _points(rows: int, rng: np.random.Generator) -> Points:
    x, y = rng.uniform(-1, 1, (2, rows))
    wrong = rng.permutation(rows) < WRONG_LABELS * rows
    return pd.DataFrame({"x": x, "y": y}), pd.Series((y > _border(x)) ^ wrong, name="above")


def _draw_boundary(axes: Axes, model: downslope.NetClassifier, points: Points) -> None:
    x, y = np.meshgrid(GRID, GRID)
    above = model.predict_proba(pd.DataFrame({"x": x.ravel(), "y": y.ravel()}))[:, 1].reshape(x.shape)
    axes.contourf(x, y, above, levels=[-1, 0.5, 2], colors=[BLUE, ORANGE], alpha=0.2)
    axes.contour(x, y, above, levels=[0.5], colors=[INK], linewidths=1.2)
    axes.plot(
        GRID, _border(GRID), color=INK, linewidth=1, linestyle=(0, (3, 3)), alpha=0.6, label="true border"
    )
    for side, colour, name in ((False, BLUE, "below"), (True, ORANGE, "above")):
        axes.plot(*points[0][points[1] == side].to_numpy().T, "o", color=colour, markersize=4.5, label=name)
    axes.set(xlim=(-1, 1), ylim=(-1, 1), xlabel="x", ylabel="y")
    axes.grid(False)


def _loss_chart(losses: dict[str, list[float]], stop: int) -> Chart:
    def draw(axes: Axes) -> None:
        for (name, values), colour in zip(losses.items(), (BLUE, ORANGE), strict=True):
            axes.plot(LENGTHS, values, "o-", color=colour, label=name)
        mark_step(axes, stop, GREEN, "stop here")
        axes.set(xlabel="steps of training", ylabel="log loss", ylim=(0, 1))
        logarithmic(axes.xaxis)

    caption = (
        "Each dot is the same network, trained for that many steps. The training loss goes on falling, so "
        "it cannot say when to stop. The loss on validation points, which the network never trains on, "
        "turns upward once it starts to learn the noise."
    )
    return Chart("losses", "Training and validation loss", caption, draw)
