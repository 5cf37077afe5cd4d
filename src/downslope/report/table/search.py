"""What was tried, and how each candidate fared."""

import numpy as np
from matplotlib.axes import Axes

from downslope.report.page import Chart, Table
from downslope.report.predictions import some
from downslope.report.style import BLUE, GREEN, GREY, logarithmic
from downslope.report.text import count, number, width
from downslope.tabular.record import FittedTable, Tried, standard_error

MOST_SHOWN = 30
ROOM_FOR_LABELS = 26  # ems


def shared_folds(record: FittedTable) -> np.ndarray:
    """Folds differ in difficulty, so candidates are compared only on those that all of them ran."""
    return np.logical_and.reduce([np.isfinite(tried.fold_scores) for tried in record.tried if tried.folds])


def comparison_chart(record: FittedTable, metric: str) -> Chart | None:
    """The best candidate of each hidden size or, if there is only one size, every candidate."""
    folds = shared_folds(record)
    entrants = {place: tried for place, tried in enumerate(record.tried, 1) if tried.folds}
    if len(entrants) < 2 or not folds.any():
        return None
    best_first = sorted(entrants.values(), key=lambda tried: tried.fold_scores[folds].mean())
    by_size = {tried.candidate.hidden: tried for tried in reversed(best_first)}
    if sum(map(bool, by_size)) > 1:
        name, title, across = "hidden_size", "Error against hidden size", "hidden units"
        sizes = sorted(by_size, key=lambda hidden: (sum(hidden), hidden))
        shown = {_size(by_size[size]): by_size[size] for size in sizes}
    else:
        name, title, across = "candidates", "Error of each candidate", "candidate"
        shown = {str(place): tried for place, tried in list(entrants.items())[:MOST_SHOWN]}
    scores = np.array([tried.fold_scores[folds] for tried in shown.values()])

    def draw(axes: Axes) -> None:
        _draw_scores(axes, scores, joined=name == "hidden_size")
        stride = int(len(shown) * (max(map(width, shown)) + 0.5) / ROOM_FOR_LABELS) + 1
        axes.set_xticks(range(0, len(shown), stride), list(shown)[::stride])
        axes.set(xlabel=across, ylabel=metric, xlim=(-0.5, len(shown) - 0.5))

    caption = "On one set of held-out rows, so small differences may be chance."
    if folds.sum() > 1:
        caption = (
            f"On the {folds.sum()} folds that every candidate ran. The bars are one standard error either "
            "way; a mean in the green band is as good as the best."
        )
    if name == "hidden_size" and (record.raced or len(by_size) < len(entrants)):
        caption += " Each size stands for its best candidate, so other settings may differ too."
    return Chart(name, title, caption, draw)


def _draw_scores(axes: Axes, scores: np.ndarray, joined: bool) -> None:
    """`scores` is (candidates, folds)."""
    places, means = np.arange(len(scores)), scores.mean(axis=1)
    errors = np.array([standard_error(row) for row in scores])
    if scores.shape[1] > 1:
        x, shown = np.repeat(places, scores.shape[1]) + 0.02 * min(len(scores), 8), some(scores.size)
        axes.plot(
            x[shown], scores.ravel()[shown], "o", color=GREY, markersize=3.2, alpha=0.6, label="one fold"
        )
        axes.vlines(places, means - errors, means + errors, color=BLUE, linewidth=1.7)
        axes.axhspan(means.min(), means.min() + errors[means.argmin()], color=GREEN, alpha=0.16, linewidth=0)
    axes.plot(places, means, "o-" if joined else "o", color=BLUE, markersize=6, linewidth=1.2, label="mean")
    axes.plot(means.argmin(), means.min(), "o", color=GREEN, markersize=8, label="lowest")
    if 0 < 10 * means.min() < means.max() and scores.min() > 0:
        logarithmic(axes.yaxis)


def _size(tried: Tried) -> str:
    return "×".join(map(str, tried.candidate.hidden)) or "none"


def candidate_table(record: FittedTable, metric: str) -> Table:
    folds = shared_folds(record)
    raced = folds.any() and any(tried.folds > folds.sum() for tried in record.tried)
    settings = [_settings(tried) for tried in record.tried]
    always = ("Hidden", "Rate", "Decay", "Steps")
    names = [name for name in settings[0] if name in always or len({each[name] for each in settings}) > 1]
    rows = []
    for place, (tried, each) in enumerate(zip(record.tried, settings, strict=True), 1):
        race = [number(tried.fold_scores[folds].mean())] if raced else []
        share = f"{tried.share:.0%}" if tried.share else "–"
        rows.append(
            [str(place), each["Hidden"], _score(tried, record), *race, share, *(each[n] for n in names[1:])]
        )
    header = [
        "#",
        "Hidden",
        metric[0].upper() + metric[1:],
        *["In the race"] * bool(raced),
        "Share",
        *names[1:],
    ]
    caption = "Scores are means over folds, ± one standard error. Share is its part in the final prediction."
    if raced:
        caption += (
            f" All ran a race on {count(int(folds.sum()), 'fold')}, and only the winners went on. It takes "
            "each at its best step, so in a close race the winner may not have the lowest figure here."
        )
    marked = [place for place, tried in enumerate(record.tried) if tried.share]
    return Table(f"The {count(len(rows), 'candidate')}", header, rows, caption, words=(0, 1), marked=marked)


def _score(tried: Tried, record: FittedTable) -> str:
    if tried.folds < record.best.folds or not tried.folds:
        return "–"
    return number(tried.score) + (f" ± {number(tried.standard_error, 2)}" if tried.folds > 1 else "")


def _settings(tried: Tried) -> dict[str, str]:
    candidate = tried.candidate
    settings = {
        "Rate": number(candidate.learning_rate, 3),
        "Decay": number(candidate.weight_decay, 3),
        "Dropout": number(candidate.dropout),
        "Bins": str(candidate.bins),
        "Screening": candidate.screening,
        "Optimizer": candidate.optimizer,
        "Momentum": number(candidate.momentum),
        "Schedule": candidate.schedule,
        "Batch": str(candidate.batch_size),
        "Steps": f"{candidate.steps:,}",
    }
    return {"Hidden": _size(tried), **settings, "Weights": f"{tried.weights:,}"}
