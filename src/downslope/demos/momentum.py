"""A ball on a hilly curve: plain descent, momentum, and restarts."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import jax
import numpy as np
from matplotlib.axes import Axes

import downslope
from downslope.report.page import Chart, Headline, Page, Section
from downslope.report.style import GREEN, INK, ORANGE, PURPLE
from downslope.report.svg import Ball
from downslope.report.training import draw_curve

START, RATE, MOMENTUM, RESTARTS = -7.6, 0.02, 0.95, 12
STEPS = 300
SECONDS = 8  # that the animation takes to show them
PLACES = np.linspace(-9, 9, 601)


def height(x: Any) -> Any:
    """Valleys in a wide bowl, for NumPy and JAX arrays alike."""
    return 1 + 0.08 * x**2 - 0.55 * x.__array_namespace__().cos(1.9 * (x - 0.4))


def run(folder: Path) -> Page:
    descend = partial(downslope.minimize, height, learning_rate=RATE, steps=STEPS, tolerance=0)
    plain = descend(START, optimizer="sgd")
    rolling = descend(START, optimizer="momentum", momentum=MOMENTUM)
    anywhere = partial(jax.random.uniform, minval=START, maxval=-START)
    scattered = descend(anywhere, optimizer="sgd", restarts=RESTARTS)
    found = sum(map(_is_lowest, scattered.restarts))
    runs = {
        "Plain descent": (
            [plain],
            ORANGE,
            f"Plain descent only ever goes downhill. It stops {_ending(plain)}.",
        ),
        "Momentum": (
            [rolling],
            PURPLE,
            f"With momentum, {MOMENTUM:.0%} of each step carries over to the next, so the ball can coast up "
            f"a hill. It stops {_ending(rolling)}.",
        ),
        "Restarts": (
            scattered.restarts,
            GREEN,
            f"Of {RESTARTS} plain descents from scattered starts, {found} reached the deepest valley. "
            f"The best of them stops {_ending(scattered)}.",
        ),
    }
    charts = [
        Chart(name.split()[0].lower(), name, account, partial(_draw_balls, balls=balls, colour=colour))
        for name, (balls, colour, account) in runs.items()
    ]
    best = dict(zip(runs, (plain, rolling, scattered), strict=True))

    def draw_heights(axes: Axes) -> None:
        for name, (_, colour, _) in runs.items():
            draw_curve(axes, best[name].history.steps, best[name].history.train_loss, colour, name.lower())
        axes.set(xlabel="step", ylabel="height")

    rises = "A rise is no fault under momentum: it is the ball crossing a hill. The best restart is shown."
    return Page(
        title="Getting out of the nearest valley",
        subtitle=f"A ball on a hilly curve, from x = {START:g}, at a learning rate of {RATE:g}",
        headlines=[
            Headline(name, f"{each.cost:.3f}", "lowest height reached") for name, each in best.items()
        ],
        verdict=[
            "Gradient descent feels only the slope under it, so it cannot tell the nearest valley from the "
            f"deepest. This curve's lowest point is at a height of {height(PLACES).min():.3f}.",
            *(account for _, _, account in runs.values()),
        ],
        sections=[
            Section(
                "Three ways down", [*charts, Chart("heights", "Height at each step", rises, draw_heights)]
            )
        ],
    )


def _path(result: downslope.Minimum) -> np.ndarray:
    return np.ravel(np.asarray(result.history.path))


def _is_lowest(result: downslope.Minimum) -> bool:
    return bool(abs(_path(result)[-1] - PLACES[height(PLACES).argmin()]) < 0.5)


def _ending(result: downslope.Minimum) -> str:
    valley = "the deepest valley" if _is_lowest(result) else "a valley that is not the deepest"
    return f"at x = {_path(result)[-1]:.2f} and a height of {height(_path(result)[-1]):.3f}, in {valley}"


def _draw_balls(axes: Axes, balls: Sequence[downslope.Minimum], colour: str) -> None:
    axes.fill_between(PLACES, 0, height(PLACES), color=INK, alpha=0.07, linewidth=0)
    axes.plot(PLACES, height(PLACES), color=INK, linewidth=1.2)
    for path in map(_path, balls):
        path = np.pad(path, (0, max(STEPS + 1 - len(path), 0)), mode="edge")  # so that all keep the same time
        trail = np.linspace(path.min(), path.max(), 100)
        axes.plot(trail, height(trail), color=colour, linewidth=3, alpha=0.55)
        axes.add_artist(Ball(path, height(path), colour, SECONDS))
    axes.set(xlim=PLACES[[0, -1]], ylim=(0, 8), xlabel="x", ylabel="height")
    axes.grid(False)
