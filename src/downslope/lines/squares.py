"""The cost, compressed. A QR factorisation turns any number of rows into one row for each term.

With terms Z = QR, the sum of squares ‖Zw - y‖² equals ‖Rw - Qᵀy‖² plus a constant. So descent on those few
rows takes exactly the steps that it would take on all of them, and R is also the ideal preconditioner.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack, solve_triangular

from downslope.lines.trend import Basis, blocks

REDUNDANT = 1e-10  # a term is left out if the terms before it explain all but this share of its length


@dataclass(frozen=True)
class Squares:
    """J(w) = floor + ½‖factor · (w - level) - aim‖², over the weights w of the terms that are kept."""

    factor: np.ndarray  # (kept, terms); upper triangular in the kept columns
    aim: np.ndarray
    floor: float
    level: np.ndarray  # the weights of a flat line through the middle of y
    kept: np.ndarray  # which terms are not redundant
    rows: int

    def cost(self, weights: np.ndarray) -> float:
        return self.floor + self.excess(weights)

    def excess(self, weights: np.ndarray) -> float:
        """How far the cost is above its floor."""
        return float(np.sum((self.factor @ (weights - self.level) - self.aim) ** 2) / 2)

    def unwhiten(self, whitened: np.ndarray) -> np.ndarray:
        """Solve factor · w = whitened, with zero for the terms left out."""
        weights = np.zeros((len(self.kept), *whitened.shape[1:]))
        weights[self.kept] = solve_triangular(self.factor[:, self.kept], whitened, check_finite=False)
        return weights

    @property
    def best(self) -> np.ndarray:
        return self.level + self.unwhiten(self.aim)

    @property
    def flat_cost(self) -> float:
        """The cost of the flat line, against which R² is measured."""
        return self.floor + float(self.aim @ self.aim / 2)


def compress(basis: Basis, x: np.ndarray, y: np.ndarray) -> Squares:
    level = np.zeros(basis.size)
    if basis.intercept:
        level[0] = y[0] + np.mean(y - y[0])  # exact for a constant y
    triangle = np.zeros((basis.size + 1,) * 2, order="F")
    for rows in blocks(len(y)):
        block = np.empty((len(y[rows]), basis.size + 1), order="F")
        block[:, :-1], block[:, -1] = basis.terms(x[rows]), y[rows] - level[0]
        triangle = lapack.dtpqrt(0, min(4, basis.size), triangle, block, overwrite_a=1, overwrite_b=1)[0]
    triangle /= math.sqrt(len(y))

    kept = _independent(triangle[:, :-1])
    if not kept.all():
        triangle = np.linalg.qr(triangle[:, np.append(kept, True)])[0].T @ triangle
    return Squares(triangle[:-1, :-1], triangle[:-1, -1], triangle[-1, -1] ** 2 / 2, level, kept, len(y))


def _independent(triangle: np.ndarray) -> np.ndarray:
    """Which columns add a direction to those before them."""
    kept, directions = np.zeros(triangle.shape[1], bool), np.zeros_like(triangle)
    for place, column in enumerate(triangle.T):
        rest = column
        for _ in range(2):  # Gram-Schmidt needs a second pass to stay orthogonal
            rest = rest - directions @ (rest @ directions)
        if np.linalg.norm(rest) > REDUNDANT * np.linalg.norm(column):
            kept[place], directions[:, place] = True, rest / np.linalg.norm(rest)
    return kept
