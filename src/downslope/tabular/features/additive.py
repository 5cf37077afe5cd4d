"""A quick additive model: one curve for each column. What it leaves shows what is worth a closer look."""

from typing import Any

import numpy as np

from downslope.tabular.features.screening import screen

MOST_COLUMNS, SAMPLE_ROWS = 96, 3_000
HINGES, LEVELS, PENALTY = 6, 8, 10.0


def most_telling(
    columns: np.ndarray, levels: np.ndarray, signal: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """As many of (columns, rows) as the model has room for, and their levels."""
    if len(columns) <= MOST_COLUMNS:
        return columns, levels
    telling = np.argsort(-screen(columns, levels == 0, signal).gains, kind="stable")[:MOST_COLUMNS]
    return columns[telling], levels[telling]


def design(columns: np.ndarray, levels: np.ndarray, signal: np.ndarray) -> np.ndarray:
    """(terms, rows) from (columns, rows): a constant, then centred terms."""
    terms: list[Any] = [np.ones((1, len(signal)))]
    for values, count, places in zip(columns, levels, ranks(columns), strict=True):
        if count:
            codes, own, sizes = np.unique(values, return_inverse=True, return_counts=True)
            terms.append(values == codes[np.argsort(-sizes)[:LEVELS], None])
            if len(codes) > LEVELS:  # the mean of a level's other rows
                terms.append(
                    [(np.bincount(own, each)[own] - each) / (sizes[own] + 2) for each in signal.T[:2]]
                )
        else:
            terms += [np.clip(places * HINGES - np.arange(HINGES)[:, None], 0, 1), np.isnan(values)[None]]
    matrix = np.concatenate(terms, dtype=np.float32)
    matrix = matrix[matrix.any(axis=1)]
    matrix[1:] -= matrix[1:].mean(axis=1, keepdims=True)
    return matrix


def ridge_map(terms: np.ndarray, penalty: float = PENALTY) -> np.ndarray:
    """(terms, rows), which takes a signal to the terms' coefficients."""
    return np.linalg.inv((terms @ terms.T).astype(float) + penalty * np.eye(len(terms))).astype("f4") @ terms


def additive_residuals(columns: np.ndarray, levels: np.ndarray, signal: np.ndarray) -> np.ndarray:
    """What the model leaves of each row's standardised signal, when fitted without that row."""
    terms = design(*most_telling(columns, levels, signal), signal)
    solve = ridge_map(terms)
    leverage = np.einsum("ij,ij->j", solve, terms)
    return (signal - terms.T @ (solve @ signal)) / np.maximum(1 - leverage, 0.05)[:, None]


def ranks(columns: np.ndarray) -> np.ndarray:
    """From 0 to 1. Ties share one, and a blank is in the middle."""
    places = np.array([np.sort(each).searchsorted(each) for each in columns]).reshape(columns.shape)
    return np.where(np.isnan(columns), 0.5, places / columns.shape[1])
