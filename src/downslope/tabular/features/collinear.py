"""Numbers that nearly repeat each other, as a spectrum's channels do. Their differences are what tells."""

import numpy as np

from downslope.tabular.features.encoding import LARGEST

CORRELATION, PARTNERS = 0.95, 3
MOST_COMPONENTS, MOST_WHITENED = 16, 128
MOST_COMPARED, COMPARED_ROWS = 512, 500
NOISE_MARGIN = 5.0  # over the median component's variance


def collinear(standard: np.ndarray, is_number: np.ndarray) -> np.ndarray:
    """Which of (columns, rows) move closely with several others; none, unless many do."""
    unit = _centred(standard[is_number, :COMPARED_ROWS])
    unit /= np.linalg.norm(unit, axis=1, keepdims=True) + 1e-30
    close = np.abs(unit @ unit[:: len(unit) // MOST_COMPARED + 1].T) > CORRELATION
    found = np.zeros_like(is_number)
    found[is_number] = close.sum(axis=1) > PARTNERS
    return found & (found.sum() > MOST_COMPONENTS)


def whitening(standard: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """(components, columns): the chosen columns' principal components, each with a variance of one."""
    axes, sizes, _ = np.linalg.svd(_centred(standard[chosen]), full_matrices=False)
    variances = sizes**2 / standard.shape[1]
    noise = NOISE_MARGIN * np.median(variances)
    kept = np.flatnonzero(variances > max(noise, 1e-10 * variances[0]))[:MOST_COMPONENTS]
    matrix = np.zeros((len(kept), len(standard)), "f4")
    matrix[:, chosen] = (axes[:, kept] / np.sqrt(variances[kept])).T
    return matrix


def faint_directions(standard: np.ndarray, usable: np.ndarray) -> np.ndarray:
    """(components, columns): where ordinary numbers hardly vary, whitened. Descent is slow to look there."""
    centred = _centred(standard)
    spreads = centred.std(axis=1)
    kept = np.flatnonzero(usable & (spreads > 1e-6))[:MOST_WHITENED]
    if len(kept) < 2:
        return np.zeros((0, len(standard)), "f4")
    variances, axes = np.linalg.eigh(np.corrcoef(centred[kept]))
    faint = (variances > 1e-6) & (variances < 0.5)
    matrix = np.zeros((faint.sum(), len(standard)), "f4")
    matrix[:, kept] = (axes / np.sqrt(variances + 1e-3)).T[faint] / spreads[kept]
    return matrix


def _centred(standard: np.ndarray) -> np.ndarray:
    filled = np.where(standard <= LARGEST, standard, 0)
    return filled - filled.mean(axis=1, keepdims=True)
