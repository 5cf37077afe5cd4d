"""Statistics of many series at once. Each is a row, newest on the right, with NaN where it has no value."""

import numpy as np


def ratio(above: np.ndarray | float, below: np.ndarray, otherwise: float = 0.0) -> np.ndarray:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(below > 0, above / below, otherwise)


def zeroed(values: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(values), 0, values)


def count(values: np.ndarray) -> np.ndarray:
    return np.count_nonzero(~np.isnan(values), axis=-1)


def mean(values: np.ndarray, weights: np.ndarray | float = 1.0) -> np.ndarray:
    """Of an empty row, 0."""
    weights = np.where(np.isnan(values), 0, weights)
    return ratio((zeroed(values) * weights).sum(axis=-1), weights.sum(axis=-1))


def median(values: np.ndarray) -> np.ndarray:
    """Many times quicker than `np.nanmedian` on short rows."""
    ordered, size = np.sort(values), count(values)[..., None]
    return (pick(ordered, (size - 1) // 2) + pick(ordered, size // 2))[..., 0] / 2


def pick(values: np.ndarray, places: np.ndarray) -> np.ndarray:
    return np.take_along_axis(values, places, axis=-1)


def changes(values: np.ndarray) -> np.ndarray:
    """From the cell before, in the same shape."""
    return np.diff(values, prepend=np.nan)


def roughness(values: np.ndarray) -> np.ndarray:
    """The mean size of a move, apart from the trend."""
    moves = changes(values)
    return mean(np.abs(moves - median(moves)[:, None]))


def from_each_cell(values: np.ndarray) -> np.ndarray:
    """The sum from each cell to the end of its row."""
    return np.cumsum(zeroed(values)[..., ::-1], axis=-1)[..., ::-1]


def around(values: np.ndarray, rows: np.ndarray, cells: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """(places, offsets): the values near each of some places, with NaN past the ends."""
    near = cells[:, None] + offsets
    inside = (near >= 0) & (near < values.shape[1])
    return np.where(inside, values[rows[:, None], np.where(inside, near, 0)], np.nan)


def outside(vectors: np.ndarray, directions: list[np.ndarray]) -> np.ndarray:
    """What least squares on some orthonormal directions leaves. Here a missing value is 0, not NaN."""
    for direction in directions:
        vectors = vectors - direction * (vectors * direction).sum(axis=-1, keepdims=True)
    return vectors


def normalised(vectors: np.ndarray) -> np.ndarray:
    return ratio(vectors, np.linalg.norm(vectors, axis=-1, keepdims=True))


def polynomials(x: np.ndarray, roots: np.ndarray, degree: int) -> list[np.ndarray]:
    """Orthonormal directions for the powers of x. `roots` are those of the readings' weights."""
    directions: list[np.ndarray] = []
    for power in range(degree + 1):
        directions.append(normalised(outside(roots * x**power, directions)))
    return directions
