"""The fitted networks, and prediction with them."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from downslope.cores import cores, single_threaded_blas
from downslope.tabular.families import FAMILIES
from downslope.tabular.features.encoding import Encoding
from downslope.tabular.objectives import Objective

BLOCK_CELLS = 2**19  # features x rows at once: few enough for the cache, enough for threads not to queue
ROWS_FOR_THREADS = 4096
LARGEST_LOG = 700

Arrays = TypeVar("Arrays")
Link = Callable[[np.ndarray], np.ndarray]


class Trend(NamedTuple):
    """A straight line in time, added to a network's outputs. Unlike a network, it goes on rising."""

    column: int
    origin: np.ndarray  # (..., 1, 1)
    slopes: np.ndarray  # (..., 1, outputs)

    def shift(self, raw: np.ndarray) -> np.ndarray:
        """(..., rows, outputs)."""
        return np.nan_to_num(raw[:, self.column, None] - self.origin) * self.slopes


@dataclass(frozen=True)
class Network:
    """One network, or a bag of same-shaped ones when every array has a leading member axis."""

    family: str
    encoding: Encoding
    weights: dict[str, np.ndarray]
    centre: np.ndarray  # (..., 1, outputs), like the next
    scale: np.ndarray
    trend: Trend | None = None
    in_logs: bool = False  # its outputs are the logarithms of the objective's

    @property
    def size(self) -> int:
        """The weights of one network, without those of features that are only padding."""
        padding = np.count_nonzero(self.encoding.basis.limit == 0) * len(self.weights.get("weights_0", ()))
        return int(sum(array.size for array in self.weights.values()) - padding)

    def predict(self, raw: np.ndarray, link: Link) -> np.ndarray:
        """(..., rows, outputs)."""
        rows = max(BLOCK_CELLS // self.encoding.basis.source.shape[-1], 64)
        parts = [
            self.predict_features(
                self.encoding.encode(block), link, self.trend.shift(block) if self.trend else None
            )
            for block in (raw[at : at + rows] for at in range(0, max(len(raw), 1), rows))
        ]
        return np.concatenate(parts, axis=-2)

    def predict_features(self, features: np.ndarray, link: Link, shift: np.ndarray | None) -> np.ndarray:
        outputs = FAMILIES[self.family].forward(self.weights, features)
        if self.centre.any() or (self.scale != 1).any():  # which takes float64
            outputs = outputs * self.scale.mT + self.centre.mT
        outputs = np.exp(np.minimum(outputs, LARGEST_LOG, dtype=float)) if self.in_logs else outputs
        return link(outputs if shift is None else outputs + shift.mT).mT


@dataclass(frozen=True)
class Bag:
    """One candidate's networks, from all folds and restarts, and their share of the prediction."""

    share: float
    networks: Network

    def __len__(self) -> int:
        return len(self.networks.centre)

    def member(self, index: int) -> Network:
        return map_arrays(lambda array: array[index % len(array)], self.networks)

    def predict(self, raw: np.ndarray, link: Link) -> np.ndarray:
        if len(raw) <= 64:  # one pass over all members saves calls; one member at a time saves cache
            return self._in_float64.predict(raw, link).mean(axis=0)
        return sum((self.member(at).predict(raw, link) for at in range(len(self))), np.zeros(())) / len(self)

    @cached_property
    def _in_float64(self) -> Network:
        """In float32 a row's last digit depends on its place in the batch. For a few rows, better is free."""
        return replace(
            self.networks,
            weights=map_arrays(
                lambda array: array.astype(float) if array.dtype == "f4" else array, self.networks.weights
            ),
        )


@dataclass(frozen=True)
class Ensemble:
    bags: tuple[Bag, ...]
    sharpness: float  # see Objective.calibrated

    @classmethod
    def of(cls, groups: Sequence[tuple[float, Sequence[Network]]], sharpness: float) -> "Ensemble":
        """All share one table of level means. The difference of two folds' would give single targets away."""
        tables = zip(*(each.encoding.level_means for _, members in groups for each in members), strict=True)
        means, bags = tuple(np.mean(each, axis=0)[None] for each in tables), []
        for share, members in groups:
            stacked = map_arrays(lambda *arrays: np.stack(arrays), *members)
            bags.append(Bag(share, replace(stacked, encoding=replace(stacked.encoding, level_means=means))))
        return cls(tuple(bags), sharpness)

    def predict(self, raw: np.ndarray, objective: Objective, jobs: int | None = None) -> np.ndarray:
        """(rows, outputs)."""

        def blend(rows: np.ndarray) -> np.ndarray:
            total = sum(bag.share * bag.predict(rows, objective.link) for bag in self.bags)
            return objective.calibrated(np.asarray(total, float), self.sharpness)

        if len(raw) < ROWS_FOR_THREADS:
            return blend(raw)
        parts = [raw[at : at + 2 * ROWS_FOR_THREADS] for at in range(0, len(raw), 2 * ROWS_FOR_THREADS)]
        with single_threaded_blas(), ThreadPoolExecutor(cores(jobs)) as pool:
            return np.concatenate(list(pool.map(blend, parts)))


def map_arrays(function: Callable[..., np.ndarray], first: Arrays, *others: Arrays) -> Arrays:
    """Apply a function to the matching arrays of equally built records."""
    records: tuple[Any, ...] = (first, *others)
    mapped: Any = first
    if isinstance(first, np.ndarray):
        mapped = function(*records)
    elif isinstance(first, dict):
        mapped = {name: map_arrays(function, *(each[name] for each in records)) for name in first}
    elif isinstance(first, tuple):
        items = [map_arrays(function, *matching) for matching in zip(*records, strict=True)]
        mapped = getattr(first, "_make", tuple)(items)
    elif is_dataclass(first):
        parts = ({field.name: getattr(each, field.name) for field in fields(first)} for each in records)
        mapped = replace(records[0], **map_arrays(function, *parts))
    return mapped
