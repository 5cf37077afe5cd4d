"""Numbers that nearly repeat each other, as a spectrum's channels do. Their differences are what tells."""

import numpy as np

from downslope.tabular.features.encoding import LARGEST

CORRELATION, PARTNERS = 0.95, 3
MOST_COMPONENTS = 16
MOST_COMPARED, COMPARED_ROWS = 512, 500
NOISE_MARGIN = 5.0  # over the median component's variance


def collinear(standard: np.ndarray, is_number: np.ndarray) -> np.ndarray:
    """Which of (columns, rows) move closely with several others."""
    unit = _centred(standard[is_number, :COMPARED_ROWS])
    unit /= np.linalg.norm(unit, axis=1, keepdims=True) + 1e-30
    close = np.abs(unit @ unit[:: len(unit) // MOST_COMPARED + 1].T) > CORRELATION
    found = np.zeros_like(is_number)
    found[is_number] = close.sum(axis=1) > PARTNERS
    return found


def whitening(standard: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """(components, columns): the chosen columns' principal components, each with a variance of one."""
    if chosen.sum() < 2:
        return np.zeros((0, len(standard)), "f4")
    axes, sizes, _ = np.linalg.svd(_centred(standard[chosen]), full_matrices=False)
    variances = sizes**2 / standard.shape[1]
    noise = NOISE_MARGIN * np.median(variances) if len(variances) > MOST_COMPONENTS else 0
    kept = np.flatnonzero(variances > max(noise, 1e-10 * variances[0]))[:MOST_COMPONENTS]
    matrix = np.zeros((len(kept), len(standard)), "f4")
    matrix[:, chosen] = (axes[:, kept] / np.sqrt(variances[kept])).T
    return matrix


def _centred(standard: np.ndarray) -> np.ndarray:
    filled = np.where(standard <= LARGEST, standard, 0)
    return filled - filled.mean(axis=1, keepdims=True)
