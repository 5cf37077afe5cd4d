"""How closely a column goes with a target."""

import numpy as np

COPY_CORRELATION = 0.9995
FEW_VALUES = 12
STRAYS = 0.02  # of rows may disagree with the target in a column that still gives it away


def sorts_labels(values: np.ndarray, labels: np.ndarray) -> bool:
    """Whether ordering shuffled rows by the column, blanks last, leaves the labels in almost whole runs."""
    by_chance = np.count_nonzero(np.diff(labels))
    needed = len(np.unique(labels)) - 1
    changes = np.count_nonzero(np.diff(labels[np.argsort(values, kind="stable")]))
    slack = min(2 * STRAYS * len(labels), by_chance / 4)  # a stray breaks a run twice
    if (
        distinct := len(np.unique(values))
    ) > FEW_VALUES:  # or each of many subjects' runs would pass for a stray
        slack = min(slack, distinct / 4)
    return bool(by_chance >= 5 * max(needed, 1) and changes <= needed + slack)


def moves_with(values: np.ndarray, targets: np.ndarray) -> bool:
    """In rank, but for a few strays; or by being blank just where the target is at its least."""
    present = ~np.isnan(values)
    if not present.all() and sorts_labels(present, targets > targets.min()):
        return True
    if present.sum() < max(len(values) / 2, 20):
        return False
    values, targets = values[present], targets[present]
    first, second = (_mid_ranks(each) for each in (values, targets))
    gaps = np.abs(first * np.sign(correlation(first, second)) - second)
    kept = np.argsort(gaps)[: len(gaps) - int(STRAYS * len(gaps))]
    ranks = (_mid_ranks(each[kept]) for each in (values, targets))
    return max(abs(correlation(values, targets)), abs(correlation(*ranks))) >= COPY_CORRELATION


def _mid_ranks(values: np.ndarray) -> np.ndarray:
    ordered = np.sort(values)
    return ordered.searchsorted(values) + ordered.searchsorted(values, "right") - len(values)


def correlation(first: np.ndarray, second: np.ndarray) -> float:
    first, second = first - first.mean(), second - second.mean()
    size = np.linalg.norm(first) * np.linalg.norm(second)
    return float(first @ second / size) if size else 0.0


def is_sorted(values: np.ndarray) -> bool:
    changes = np.diff(values)
    return bool((changes >= 0).all() or (changes <= 0).all())
