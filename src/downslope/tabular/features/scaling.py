"""Putting targets and columns on a common scale."""

import numpy as np

MOST_SIGNALS = 8  # of the targets or classes, this many guide the features


def mean_and_scale(values: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    mean = np.average(values, axis=0, weights=weights)
    scale = np.sqrt(np.average((values - mean) ** 2, axis=0, weights=weights))
    return mean, np.where(scale > 1e-14 * np.abs(mean), scale, 1)


def standard_signal(signal: np.ndarray, weights: np.ndarray) -> np.ndarray:
    centre, scale = mean_and_scale(signal[:, :MOST_SIGNALS], weights)
    return (signal[:, :MOST_SIGNALS] - centre) / scale


def evidence(signal: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each row's pull on a weighted fit, standardised. With it, tests that count rows alike heed weights."""
    pulls = standard_signal(signal, weights) * weights[:, None]
    return standard_signal(pulls, np.ones(len(pulls)))


def robust_scaling(ordered: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Median and inverse interquartile range; a column that is mostly one value uses its spread instead."""
    present = np.maximum((~np.isnan(ordered)).sum(axis=1, keepdims=True), 1)
    places = np.rint((present - 1) * np.array([0.25, 0.5, 0.75])).astype(int)
    lower, median, upper = np.nan_to_num(np.take_along_axis(ordered, places, axis=1)).T[..., None]
    spread = np.sqrt(np.nansum((ordered - median).clip(-1e150, 1e150) ** 2, axis=1, keepdims=True) / present)
    scale = np.where(upper > lower, np.maximum(upper - lower, spread / 1e3), spread)
    return median, np.divide(1, scale, out=np.zeros_like(scale), where=scale > 0)
