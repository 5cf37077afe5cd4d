"""The fitted networks, and prediction with them on NumPy alone."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from downslope.tabular.cores import cores, single_threaded_blas
from downslope.tabular.encoding import Encoding
from downslope.tabular.network import Layer, forward, log_probabilities
from downslope.tabular.target import sharpened

BLOCK_CELLS = 2**19  # features x rows at once: few enough for the cache, enough for threads not to queue
ROWS_FOR_THREADS = 4096

Arrays = TypeVar("Arrays")


@dataclass(frozen=True)
class Network:
    """One network, or a committee of same-shaped ones when every array has a leading member axis."""

    encoding: Encoding
    layers: tuple[Layer, ...]

    def predict(self, raw: np.ndarray, classes: bool) -> np.ndarray:
        """(..., rows, outputs): probabilities, or values in the target's units."""
        features = self.encoding.features(self.encoding.standardise(raw))
        return self.encoding.in_target_units(outputs_of(self.layers, features, classes))

    def predict_in_blocks(self, raw: np.ndarray, classes: bool) -> np.ndarray:
        rows = max(BLOCK_CELLS // self.layers[0].weights.shape[-1], 64)
        starts = range(0, max(len(raw), 1), rows)
        return np.concatenate([self.predict(raw[start : start + rows], classes) for start in starts], axis=-2)


@dataclass(frozen=True)
class Committee:
    """One candidate's networks, from all folds and restarts, and their share of the prediction."""

    share: float
    networks: Network

    @classmethod
    def of(cls, share: float, members: Sequence[Network]) -> "Committee":
        return cls(share, map_arrays(lambda *arrays: np.stack(arrays), *members))

    def __len__(self) -> int:
        return len(self.networks.layers[0].weights)

    def member(self, index: int) -> Network:
        return map_arrays(lambda array: array[index], self.networks)

    def predict(self, raw: np.ndarray, classes: bool) -> np.ndarray:
        if len(raw) <= 64:  # one pass over all members saves calls; one member at a time saves cache
            return self._in_float64.predict(raw, classes).mean(axis=0)
        each = (self.member(index).predict_in_blocks(raw, classes) for index in range(len(self)))
        return sum(each, np.zeros(())) / len(self)

    @cached_property
    def _in_float64(self) -> Network:
        """In float32 a row's last digit depends on its place in the batch. For a few rows, better is free."""
        return replace(
            self.networks, layers=map_arrays(lambda array: array.astype(float), self.networks.layers)
        )


@dataclass(frozen=True)
class Ensemble:
    committees: tuple[Committee, ...]
    classes: bool
    sharpness: float = 1.0  # the inverse temperature that calibrates probabilities

    def predict(self, raw: np.ndarray, jobs: int | None = None) -> np.ndarray:
        """(rows, outputs)."""
        if len(raw) < ROWS_FOR_THREADS:
            return self._blend(raw)
        parts = [
            raw[start : start + 2 * ROWS_FOR_THREADS] for start in range(0, len(raw), 2 * ROWS_FOR_THREADS)
        ]
        with single_threaded_blas(), ThreadPoolExecutor(cores(jobs)) as pool:
            return np.concatenate(list(pool.map(self._blend, parts)))

    def _blend(self, raw: np.ndarray) -> np.ndarray:
        parts = (committee.share * committee.predict(raw, self.classes) for committee in self.committees)
        blend = sum(parts, np.zeros(()))
        return sharpened(blend, self.sharpness) if self.classes else blend


def outputs_of(layers: Sequence[Layer], features: np.ndarray, classes: bool) -> np.ndarray:
    """(..., rows, outputs): probabilities, or standardised values."""
    outputs = forward(layers, features, _silu)
    return (np.exp(log_probabilities(outputs)) if classes else outputs).swapaxes(-1, -2)


def _silu(values: np.ndarray, _depth: int) -> np.ndarray:
    """In place, and by `exp`, which in NumPy takes half the time of `tanh`."""
    with np.errstate(over="ignore"):  # an infinite divisor gives the right answer
        values /= 1 + np.exp(-values)
    return values


def map_arrays(function: Callable[..., np.ndarray], first: Arrays, *others: Arrays) -> Arrays:
    """Apply a function to the matching arrays of equally built records."""
    records: tuple[Any, ...] = (first, *others)
    if isinstance(first, np.ndarray):
        return function(*records)  # type: ignore[return-value]
    if is_dataclass(first):
        parts = {
            f.name: map_arrays(function, *(getattr(each, f.name) for each in records)) for f in fields(first)
        }
        return replace(records[0], **parts)
    if isinstance(first, tuple):
        items = [map_arrays(function, *matching) for matching in zip(*records, strict=True)]
        return getattr(first, "_make", tuple)(items)  # type: ignore[return-value]
    return first
