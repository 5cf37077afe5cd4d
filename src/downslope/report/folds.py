"""A diagram of which rows each fold trained on and held out."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba

from downslope.report.page import Chart
from downslope.report.style import BLUE, ORANGE, whole_numbers
from downslope.search.record import CrossValidation

TRAINED, HELD_OUT = to_rgba(BLUE, 0.3), to_rgba(ORANGE)
STRETCHES = 300
THICKNESS = 5  # of a fold's stripe, in pixels of the image; one more is the gap


def fold_chart(validation: CrossValidation) -> Chart:
    (trained, held_out), across = validation.fold_map.swapaxes(0, 1), "rows, in order (%)"
    sizes = held_out.mean(axis=1)
    scattered = (held_out**2).sum() < 0.6 * held_out.sum()
    if scattered and sizes.sum() < 1.01 and np.allclose(held_out + trained, 1):
        # Folds dealt at random would show as static, so each one's rows are gathered together.
        held_out = np.searchsorted(np.cumsum(sizes), (np.arange(STRETCHES) + 0.5) / STRETCHES)
        held_out = (held_out == np.arange(len(sizes))[:, None]).astype(float)
        trained, across = 1 - held_out, "rows, sorted by fold (%)"

    def draw(axes: Axes) -> None:
        extent = (0, 100, len(held_out) + 0.6, 0.6)
        axes.imshow(_stripes(held_out, trained), aspect="auto", interpolation="none", extent=extent)
        for colour, name in ((TRAINED, "trained on"), (HELD_OUT, "held out")):
            axes.plot([], [], "s", color=colour, markersize=8, label=name)
        axes.set(xlabel=across, ylabel="fold")
        axes.grid(False)
        whole_numbers(axes.yaxis)

    caption = (
        f"Scores come from {validation.scheme}. A row is scored only by networks that did not train on it."
    )
    return Chart("folds", "The folds", caption, draw)


def _stripes(held_out: np.ndarray, trained: np.ndarray) -> np.ndarray:
    """(folds, stretches) shares -> an RGBA image, in which each cell is filled in proportion."""
    heights = (np.arange(THICKNESS + 1)[:, None] + 0.5) / THICKNESS
    is_held, is_used = (heights < shares[:, None] for shares in (held_out, held_out + trained))
    image = np.where(is_held[..., None], HELD_OUT, np.where(is_used[..., None], TRAINED, 0))
    return image.reshape(-1, held_out.shape[1], 4)
