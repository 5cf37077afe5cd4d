"""Rows that are nearly the same, as when one specimen is measured several times."""

import numpy as np

from downslope.tabular.data.dataset import Dataset
from downslope.tabular.features.additive import SAMPLE_ROWS
from downslope.tabular.objectives.association import correlation

FEWEST_ROWS, FEWEST_COLUMNS, MOST_COLUMNS = 40, 3, 32
FEWEST_VALUES = 11  # in a column of measurements
TRIED_ROWS, TRIED_CELLS = 200, 2e7
NEIGHBOURS, LINKS = 64, 16
GAP = 2.0  # a row's copies are this many times nearer than the next row
LEAST_SHARE = 0.5  # of rows have near copies, beyond chance
ALIKE = 0.3  # the correlation of copies' residuals
LARGEST_SHARE = 0.1  # of the rows in one cluster


def near_copies(dataset: Dataset) -> np.ndarray | None:
    """A number for each row, shared by near copies; None if they are few, or as unlike as any rows."""
    rng, sample = np.random.default_rng(0), dataset.matrix[:: len(dataset) // SAMPLE_ROWS + 1]
    numbers = np.flatnonzero(~dataset.inputs.is_category)[: 4 * MOST_COLUMNS]
    measured = [at for at in numbers if len(np.unique(sample[:, at])) >= FEWEST_VALUES][:MOST_COLUMNS]
    if len(dataset) < FEWEST_ROWS or len(measured) < FEWEST_COLUMNS:
        return None
    points = np.column_stack([_spread_evenly(dataset.matrix[:, at], sample[:, at]) for at in measured])
    tried = rng.permutation(len(points))[: int(np.clip(TRIED_CELLS / len(points), 20, TRIED_ROWS))]
    nearest, inside, outside = _gaps(points, tried)
    copied = outside > GAP * inside
    if dataset.objective.task != "regression":  # among few classes, exact twins are for `copies` to judge
        copied &= inside > 0
    if copied.mean() < LEAST_SHARE:
        return None
    _, by_chance, beyond = _gaps(rng.permuted(points, axis=0), tried)
    if copied.mean() - np.mean(beyond > GAP * by_chance) < LEAST_SHARE:
        return None
    rows = np.r_[tried[copied], nearest[copied], rng.permutation(len(points))[:SAMPLE_ROWS]]
    rows, places = np.unique(rows, return_inverse=True)
    pairs = dataset.residuals(rows)[places[: 2 * copied.sum()], 0].reshape(2, -1)
    if correlation(*pairs) < ALIKE:
        return None
    clusters = _clusters(points, radius=np.median(inside[copied] + outside[copied]) / 2)
    return clusters if np.bincount(clusters).max() < LARGEST_SHARE * len(points) else None


def _spread_evenly(values: np.ndarray, sample: np.ndarray) -> np.ndarray:
    """From 0 to 1, and straight between a few quantiles."""
    knots = np.unique(np.nanquantile(sample, np.linspace(0, 1, 9)))
    return np.nan_to_num(np.interp(values, knots, np.linspace(0, 1, len(knots))), nan=0.5)


def _gaps(points: np.ndarray, tried: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each tried row: its nearest, and the distances on both sides of its neighbours' widest gap."""
    squares = (points**2).sum(axis=1) - 2 * points[tried] @ points.T
    squares[np.arange(len(tried)), tried] = np.inf
    count = min(NEIGHBOURS, len(points) // 4)
    near = np.argpartition(squares, count, axis=1)[:, :count]
    distances = np.sort(np.linalg.norm(points[near] - points[tried, None], axis=2))
    widest = np.argmax(distances[:, 1:] / (distances[:, :-1] + 1e-9), axis=1)
    each = np.arange(len(tried))
    return squares.argmin(axis=1), distances[each, widest], distances[each, widest + 1]


def _clusters(points: np.ndarray, radius: float) -> np.ndarray:
    from scipy.sparse import coo_array, csgraph  # slow to import, and seldom needed
    from scipy.spatial import KDTree

    neighbours = KDTree(points).query(points, LINKS, distance_upper_bound=radius)[1]
    rows, ranks = np.nonzero(neighbours < len(points))
    links = coo_array((np.ones(len(rows)), (rows, neighbours[rows, ranks])), shape=(len(points),) * 2)
    return csgraph.connected_components(links, directed=False)[1]
