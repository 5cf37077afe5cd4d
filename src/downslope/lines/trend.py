"""A fitted polynomial and its uncertainty, in centred and scaled terms that lose no digits."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

BLOCK_ROWS = 4096  # a block of terms stays in the processor's cache


@dataclass(frozen=True)
class Basis:
    """The terms: 1 if there is an intercept, then each input's powers from 1 to `degree`."""

    centres: np.ndarray
    scales: np.ndarray
    degree: int
    intercept: bool

    @classmethod
    def spanning(cls, low: np.ndarray, high: np.ndarray, degree: int, intercept: bool) -> "Basis":
        centres = (low + high) / 2 if intercept else np.zeros_like(low)
        _, exponents = np.frexp(np.maximum(high - centres, centres - low))
        return cls(centres, np.ldexp(1.0, exponents), degree, intercept)  # powers of two divide exactly

    @property
    def size(self) -> int:
        return self.intercept + len(self.centres) * self.degree

    @property
    def inputs(self) -> np.ndarray:
        """The input that each term comes from, or -1 for the intercept."""
        return np.arange(-self.intercept, self.size - self.intercept) // self.degree

    def terms(self, x: np.ndarray) -> np.ndarray:
        """(rows, inputs) -> (rows, terms)"""
        terms = np.ones((len(x), self.size), order="F")
        power = scaled = (x - self.centres) / self.scales
        terms[:, self.intercept :: self.degree] = scaled
        for place in range(1, self.degree):
            terms[:, self.intercept + place :: self.degree] = power = power * scaled
        return terms

    def to_raw(self) -> np.ndarray:
        """The matrix that turns these terms' weights into coefficients of the powers of x itself."""
        matrix = np.eye(self.size)
        for place, (centre, scale) in enumerate(zip(self.centres, self.scales, strict=True)):
            before = self.intercept + place * self.degree - 1
            for power in range(1, self.degree + 1):
                for lower in range(0 if self.intercept else power, power + 1):
                    share = math.comb(power, lower) * (-centre / scale) ** (power - lower) / scale**lower
                    matrix[before + lower if lower else 0, before + power] = share
        return matrix


@dataclass(frozen=True)
class Noise:
    """How readings scatter about the trend, and how much less they tell when they are autocorrelated."""

    sd: float  # NaN when there are no more rows than terms
    freedom: float  # degrees of freedom of the t distribution behind every interval
    autocorrelation: float = 0.0  # between neighbouring residuals; 0 unless significant
    trend_widening: float = 1.0  # multiplies the standard error of the trend
    reading_widening: float = 1.0  # multiplies `sd` for a new reading

    def critical(self, level: float) -> float:
        """How many standard errors either side hold this share of outcomes."""
        return float(stdtrit(self.freedom, (1 + level) / 2))


@dataclass(frozen=True)
class Trend:
    basis: Basis
    weights: np.ndarray  # of the basis's terms
    root: np.ndarray  # the weights' covariance is noise.sd² · root · rootᵀ
    noise: Noise

    def mean(self, x: np.ndarray) -> np.ndarray:
        return np.concatenate([self.basis.terms(x[rows]) @ self.weights for rows in blocks(len(x))])

    def margin(self, x: np.ndarray, level: float, reading: bool) -> np.ndarray:
        """Half the width of the interval for the trend, or for a single new reading."""
        errors = np.concatenate([self.error(self.basis.terms(x[rows])) for rows in blocks(len(x))])
        scatter = self.noise.sd * self.noise.reading_widening if reading else 0.0
        return self.noise.critical(level) * np.hypot(errors, scatter)

    def error(self, terms: np.ndarray) -> np.ndarray:
        """The standard error of each row of terms times the weights."""
        return self.noise.sd * self.noise.trend_widening * np.linalg.norm(terms @ self.root, axis=-1)


def blocks(rows: int) -> Iterator[slice]:
    return (slice(start, start + BLOCK_ROWS) for start in range(0, max(rows, 1), BLOCK_ROWS))
