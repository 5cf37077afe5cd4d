"""Differences, ratios, sums and products of two columns, which a network is slow to find in their bins."""

from typing import Any

import numpy as np

from downslope.tabular.features.encoding import OPERATIONS, combined

MOST_PAIRS = 16
MOST_TRIED = 400  # pairs of columns, the most correlated first
MOST_COLUMNS = 96
SAMPLE_ROWS = 3_000
SLICES = 12
CHANCE = 32.0  # a chi-square over that many slices passes this about once in a thousand
HINGES, LEVELS, PENALTY = 6, 8, 10.0  # of the additive model


def additive_residuals(columns: np.ndarray, levels: np.ndarray, signal: np.ndarray) -> np.ndarray:
    """What a sum of one curve for each of (columns, rows) leaves of the signal, leaving one out."""
    features: list[Any] = [np.ones((1, len(signal)))]
    for values, count, ranks in zip(columns, levels, _ranks(columns), strict=True):
        if count:
            codes, own, sizes = np.unique(values, return_inverse=True, return_counts=True)
            features.append(values == codes[np.argsort(-sizes)[:LEVELS], None])
            if len(codes) > LEVELS:  # the mean of a level's other rows
                features.append(
                    [(np.bincount(own, each)[own] - each) / (sizes[own] + 2) for each in signal.T[:2]]
                )
        else:
            features += [np.clip(ranks * HINGES - np.arange(HINGES)[:, None], 0, 1), np.isnan(values)[None]]
    design = np.concatenate(features, dtype=np.float32)
    design = design[design.any(axis=1)]
    design[1:] -= design[1:].mean(axis=1, keepdims=True)
    hat = (
        np.linalg.inv((design @ design.T).astype(float) + PENALTY * np.eye(len(design))).astype("f4") @ design
    )
    leverage = np.einsum("ij,ij->j", hat, design)
    return (signal - design.T @ (hat @ signal)) / np.maximum(1 - leverage, 0.05)[:, None]


def telling_pairs(
    columns: np.ndarray, levels: np.ndarray, signal: np.ndarray, ranked: np.ndarray
) -> np.ndarray:
    """(pairs, 3): two columns and an operation, for those that explain what no single column does."""
    kept = ranked[:MOST_COLUMNS]
    columns, levels, signal = columns[kept, :SAMPLE_ROWS], levels[kept], signal[:SAMPLE_ROWS]
    numbers = np.flatnonzero(
        [not count and len(np.unique(each[:200])) > 4 for each, count in zip(columns, levels, strict=True)]
    )
    if len(numbers) < 2:
        return np.zeros((0, 3), int)
    first, second = np.triu_indices(len(numbers), 1)
    closest = np.argsort(-np.abs(np.corrcoef(_ranks(columns[numbers]))[first, second]), kind="stable")[
        :MOST_TRIED
    ]
    tried = np.array(
        [(numbers[first[at]], numbers[second[at]], how) for how in range(len(OPERATIONS)) for at in closest]
    )
    slices = _slices(combined(columns, tried))
    residuals = additive_residuals(columns, levels, signal).T
    residuals /= residuals.std(axis=1, keepdims=True) + 1e-12
    sizes = np.array([np.bincount(each, minlength=SLICES + 1) for each in slices]) + 5.0

    def means(pair: int) -> np.ndarray:
        return np.array([np.bincount(slices[pair], each, SLICES + 1) for each in residuals]) / sizes[pair]

    def evidence(pair: int) -> float:
        return float(np.mean(means(pair) ** 2 @ sizes[pair]))

    scores = np.array([evidence(pair) for pair in range(len(tried))])
    shortlist = [int(pair) for pair in np.argsort(-scores)[: 3 * MOST_PAIRS] if scores[pair] > CHANCE]
    chosen: list[int] = []
    while shortlist and len(chosen) < MOST_PAIRS and evidence(best := max(shortlist, key=evidence)) > CHANCE:
        residuals -= means(best)[:, slices[best]] / 2  # so that the next adds something new
        shortlist.remove(best)
        chosen.append(best)
    return np.column_stack([kept[tried[chosen, :2]], tried[chosen, 2]])


def _ranks(columns: np.ndarray) -> np.ndarray:
    """From 0 to 1. Ties share one, and a blank is in the middle."""
    ranks = np.array([np.sort(each).searchsorted(each) for each in columns]) / columns.shape[1]
    return np.where(np.isnan(columns), 0.5, ranks)


def _slices(values: np.ndarray) -> np.ndarray:
    """By rough quantiles. Zero has a slice of its own, since it says that two columns are equal."""
    some = np.sort(values[:, :240], axis=1)
    slices = np.zeros(values.shape, np.int8)
    for edge in some[:, np.arange(1, SLICES) * some.shape[1] // SLICES].T:
        slices += values > edge[:, None]
    slices[values == 0] = SLICES
    return slices
