"""How a search trained its candidates, and how each fared."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from downslope.history import RangeTest
from downslope.report.folds import fold_chart
from downslope.report.page import Chart, Headline, Section, Table
from downslope.report.predictions import some
from downslope.report.style import BLUE, GREEN, GREY, logarithmic
from downslope.report.text import count, label, number, width
from downslope.report.training import history_chart, run_charts
from downslope.search.record import CandidateScore, CrossValidation, standard_error

MOST_SHOWN = 30
MOST_CURVES = 10
ROOM_FOR_LABELS = 26  # ems
ALWAYS = {
    "hidden": "Hidden",
    "learning_rate": "Rate",
    "weight_decay": "Decay",
    "steps": "Steps",
}  # even if alike


def score_headline(validation: CrossValidation, metric: str) -> Headline:
    error = validation.standard_error
    spread = f"± {number(error, 2)} over folds" if np.isfinite(error) else "lower is better"
    return Headline(f"Held-out {metric}", number(validation.score), spread)


def search_sections(
    validation: CrossValidation, metric: str, curve: str, range_test: RangeTest | None = None
) -> list[Section]:
    training = []
    if validation.histories:  # recoveries are what a reader most needs to see
        shown, *others = sorted(validation.histories, key=lambda history: not history.rollbacks)
        about = (
            "Bold lines are one network's; faint ones are the others' validation losses." if others else ""
        )
        training = [
            history_chart(shown, curve, about, others[: MOST_CURVES - 1]),
            *run_charts(shown, range_test),
        ]
    choice = [
        _comparison_chart(validation, metric),
        fold_chart(validation),
        _candidate_table(validation, metric),
    ]
    return [Section("How it trained", training), Section("How it was chosen", choice)]


def _shared_folds(validation: CrossValidation) -> np.ndarray:
    """Folds differ in difficulty, so candidates are compared only on those that all of them ran."""
    return np.all([np.isfinite(each.fold_scores) for each in validation.candidates], axis=0)


def _comparison_chart(validation: CrossValidation, metric: str) -> Chart | None:
    """The best candidate of each hidden size or, if there is only one size, every candidate."""
    folds, entrants = _shared_folds(validation), validation.candidates
    if len(entrants) < 2 or not folds.any():
        return None
    worst_first = sorted(entrants, key=lambda each: each.fold_scores[folds].mean())[::-1]
    by_size = {getattr(each.candidate, "hidden", ()): each for each in worst_first}
    by_family = {each.candidate.params().get("family", ""): each for each in worst_first}
    if len(by_family) > 1:
        name, title, across = "candidates", "Error of each kind of network, alone", "family"
        shown = dict(sorted(by_family.items(), key=lambda pair: pair[1].position))
    elif sum(map(bool, by_size)) > 1:
        name, title, across = "hidden_size", "Error against hidden size", "hidden units"
        shown = {_shown(size): by_size[size] for size in sorted(by_size, key=lambda size: (sum(size), size))}
    else:
        name, title, across = "candidates", "Error of each candidate", "candidate"
        shown = {str(place): each for place, each in enumerate(entrants[:MOST_SHOWN], 1)}
    scores = np.array([each.fold_scores[folds] for each in shown.values()])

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
    if name == "hidden_size" and (validation.raced or len(by_size) < len(entrants)):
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


def _candidate_table(validation: CrossValidation, metric: str) -> Table:
    folds, entrants = _shared_folds(validation), validation.candidates
    raced = folds.any() and validation.best.folds > folds.sum()
    settings = [each.candidate.params() | {"weights": each.size} for each in entrants]
    varied = {name: [_shown(each[name]) for each in settings] for name in settings[0]}
    columns = [
        ("#", [str(place + 1) for place in range(len(entrants))]),
        (metric[0].upper() + metric[1:], [_score(each, validation.best.folds) for each in entrants]),
        *[("In the race", [number(each.fold_scores[folds].mean()) for each in entrants])] * bool(raced),
        ("Share", [f"{each.share:.0%}" if each.share else "–" for each in entrants]),
    ]
    leading = "family" if len(set(varied.get("family", ()))) > 1 else "hidden"
    for name, cells in varied.items():
        if name in ALWAYS or len(set(cells)) > 1:
            title = ALWAYS.get(name, name.replace("_", " ").capitalize())
            columns.insert(1 if name == leading else len(columns), (title, cells))
    header, rows = [title for title, _ in columns], list(zip(*(cells for _, cells in columns), strict=True))
    caption = "Scores are means over folds, ± one standard error. Share is its part in the final prediction."
    if raced and leading == "family":
        caption += f" All ran on {count(int(folds.sum()), 'fold')}, and those that helped the blend went on."
    elif raced:
        caption += (
            f" All ran a race on {count(int(folds.sum()), 'fold')}, and only the winners went on. It takes "
            "each at its best step, so in a close race the winner may not have the lowest figure here."
        )
    marked = [place for place, each in enumerate(entrants) if each.share]
    return Table(f"The {count(len(rows), 'candidate')}", header, rows, caption, words=(0, 1), marked=marked)


def _score(candidate: CandidateScore, all_folds: int) -> str:
    if candidate.folds < all_folds:
        return "–"
    return number(candidate.score) + (
        f" ± {number(candidate.standard_error, 2)}" if candidate.folds > 1 else ""
    )


def _shown(setting: Any) -> str:
    if isinstance(setting, tuple):
        return "×".join(map(str, setting)) or "none"
    return number(setting, 3) if isinstance(setting, int | float) else label(setting)
