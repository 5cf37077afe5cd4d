"""How a classifier did on held-out rows."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from downslope.report.page import Chart, Table
from downslope.report.style import BLUE, INK, ORANGE, tint
from downslope.report.text import label, width
from downslope.tabular.record import Validation
from downslope.tabular.target import Target

MOST_CLASSES = 10
BINS = 10
Z = 1.96


def class_names(target: Target) -> list[str]:
    return [f"{name:.15g}" if isinstance(name, float) else str(name) for name in target.classes]


def second_class(target: Target) -> str:
    """The event whose probability a two-class model states. A bare 1 or "yes" would not say what it is."""
    name = class_names(target)[1]
    return f"{label(target.names[0], 7)} = {name}" if len(name) <= len("true") else label(name, 10)


def confusion(validation: Validation, classes: int) -> np.ndarray:
    """(actual, predicted) counts of rows."""
    cells = validation.actual.astype(np.int64) * classes + validation.predicted.argmax(axis=1)
    return np.bincount(cells, minlength=classes**2).reshape(classes, classes)


def confusion_chart(validation: Validation, classes: Sequence[str]) -> Chart:
    counts, names = confusion(validation, len(classes)), [label(name, 8) for name in classes]
    caption = (
        "Held-out rows by class. Blue cells are right and orange ones wrong, shaded by share of their row."
    )
    if len(classes) > MOST_CLASSES:
        kept = _most_confused(counts)
        totals, counts, names = counts.sum(axis=1)[kept], counts[np.ix_(kept, kept)], [names[k] for k in kept]
        caption += f" Of the {len(classes):,} classes, these are the {MOST_CLASSES} most often confused."
    else:
        totals = counts.sum(axis=1)
    return Chart(
        "confusion", "Confusion matrix", caption, lambda axes: _draw_confusion(axes, counts, totals, names)
    )


def _most_confused(counts: np.ndarray) -> np.ndarray:
    mistakes = counts - np.diag(np.diag(counts))
    return np.sort(np.argsort(-mistakes.sum(axis=0) - mistakes.sum(axis=1), kind="stable")[:MOST_CLASSES])


def _draw_confusion(axes: Axes, counts: np.ndarray, totals: np.ndarray, names: list[str]) -> None:
    size = len(names)
    strength = np.sqrt(counts / np.maximum(totals, 1)[:, None])  # so that a few mistakes still show
    right = np.eye(size, dtype=bool)[..., None]
    colours = np.where(right, tint(BLUE, 0.6)(strength), tint(ORANGE, 0.8)(strength))
    axes.imshow(colours, aspect="auto", interpolation="none")
    for row, column in np.argwhere((counts > 0) | (size <= 4)):
        cell = f"{counts[row, column]:,}" if size <= 6 else _brief(counts[row, column])
        axes.text(column, row, cell, ha="center", va="center", size=11 if size <= 6 else 8.5)
    across = names
    if max(map(width, names)) * size > 25:  # too wide to repeat below, so they get numbers
        across = [str(place + 1) for place in range(size)]
        names = [f"{name} ({place})" for name, place in zip(names, across, strict=True)]
    axes.set_xticks(range(size), across)
    axes.set_yticks(range(size), names)
    axes.set(xlabel="predicted", ylabel="actual")
    axes.grid(False)


def _brief(rows: int) -> str:
    return str(rows) if rows < 10_000 else f"{rows / 1000:.0f}k"


def class_table(validation: Validation, classes: Sequence[str]) -> Table:
    counts, rows = confusion(validation, len(classes)), []
    largest_first = np.argsort(-counts.sum(axis=1), kind="stable")
    for place in largest_first if len(classes) > MOST_CLASSES else range(len(classes)):
        right, actual, called = counts[place, place], counts[place].sum(), counts[:, place].sum()
        mistakes = np.where(np.arange(len(classes)) == place, 0, counts[place])
        rival = classes[int(mistakes.argmax())] if mistakes.any() else "–"
        shares = [f"{right / total:.1%}" if total else "–" for total in (actual, called)]
        rows.append([classes[place], f"{actual:,}", *shares, rival])
    header = ["Class", "Rows", "Recall", "Precision", "Most often taken for"]
    caption = (
        "Recall is the share of a class's rows that were found. "
        "Precision is the share of the rows given that class that had it."
    )
    return Table("Each class", header, rows, caption, words=(0, 4), folded=len(classes) > MOST_CLASSES)


def calibration_chart(validation: Validation, target: Target) -> Chart:
    if len(target.classes) == 2:
        subject, stated, happened = second_class(target), validation.predicted[:, 1], validation.actual == 1
    else:
        subject, stated = "the likeliest class", validation.predicted.max(axis=1)
        happened = validation.predicted.argmax(axis=1) == validation.actual

    def draw(axes: Axes) -> None:
        means, shares, rows = calibration(stated, happened, validation.weights)
        axes.plot([0, 1], [0, 1], color=INK, linewidth=1, alpha=0.6)
        axes.vlines(means, *_wilson_interval(shares, rows), color=BLUE, alpha=0.3, linewidth=3)
        axes.plot(means, shares, "o-", color=BLUE, markersize=5)
        axes.set(xlabel=f"stated probability of {subject}", ylabel="how often it was so")

    caption = (
        "On the diagonal, a stated 80% comes true 80% of the time. "
        "The bars are 95% ranges, which are long where there are few rows."
    )
    return Chart("calibration", "Calibration", caption, draw)


def calibration(stated: np.ndarray, happened: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, ...]:
    """For each tenth of the range that has rows: the mean probability, the share that came true, the rows."""
    bins = np.minimum(stated * BINS, BINS - 1).astype(int)
    totals = np.bincount(bins, weights)
    used = totals > 0
    means, shares = (np.bincount(bins, weights * each)[used] / totals[used] for each in (stated, happened))
    return means, np.minimum(shares, 1), np.bincount(bins)[used]


def _wilson_interval(shares: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    centre = (shares * rows + Z**2 / 2) / (rows + Z**2)
    margin = Z * np.sqrt(shares * (1 - shares) * rows + Z**2 / 4) / (rows + Z**2)
    return centre - margin, centre + margin
