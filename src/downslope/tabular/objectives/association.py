"""How closely a column goes with a target."""

import numpy as np

COPY_CORRELATION = 0.9995


def sorts_labels(values: np.ndarray, labels: np.ndarray) -> bool:
    """Whether ordering shuffled rows by the column leaves the labels in unbroken runs, or nearly."""
    by_chance = np.count_nonzero(np.diff(labels))
    needed = len(np.unique(labels)) - 1
    changes = np.count_nonzero(np.diff(labels[np.argsort(values, kind="stable")]))
    return bool(by_chance >= 5 * max(needed, 1) and changes <= needed + 0.01 * by_chance)


def moves_with(values: np.ndarray, targets: np.ndarray) -> bool:
    ranks = (np.searchsorted(np.sort(each), each) for each in (values, targets))
    return max(abs(correlation(values, targets)), abs(correlation(*ranks))) >= COPY_CORRELATION


def correlation(first: np.ndarray, second: np.ndarray) -> float:
    first, second = first - first.mean(), second - second.mean()
    size = np.linalg.norm(first) * np.linalg.norm(second)
    return float(first @ second / size) if size else 0.0


def is_sorted(values: np.ndarray) -> bool:
    changes = np.diff(values)
    return bool((changes >= 0).all() or (changes <= 0).all())
