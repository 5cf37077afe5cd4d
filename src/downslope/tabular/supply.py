"""One fold's rows, as networks draw batches from them and are validated on them."""

import math
from typing import NamedTuple

import numpy as np

from downslope.tabular.encoder import Scheme
from downslope.tabular.study import Job, Study, bucket
from downslope.tabular.target import class_shares
from downslope.tabular.trainable import Batch, Constants

FEATURE_BLOCK = 1024  # rows


class Needs(NamedTuple):
    """All that decides a job's batches. Jobs with equal needs can share a supply."""

    fold: int
    restart: int
    scheme: Scheme
    batch_size: int
    dropout: float

    @classmethod
    def of(cls, job: Job) -> "Needs":
        each = job.candidate
        return cls(job.fold, job.restart, each.scheme, each.batch_size, each.dropout)


class Supply:
    def __init__(self, study: Study, needs: Needs) -> None:
        self.study, fold = study, study.folds[needs.fold]
        self.rng = np.random.default_rng([study.seed, needs.fold, needs.restart])
        self.encoding, self.emphasis = encoding, emphasis = study.encodings[needs.scheme][needs.fold]
        self.constants = Constants(encoding.basis, emphasis.mean, emphasis.gain, np.float32(needs.dropout))

        # Padding lets small tables share programs; a large one would pay for it in memory.
        columns = bucket(len(encoding.centre), 16 if len(study.rows.raw) < 100_000 else 4)
        self.table = study.encoder(needs.fold).training_table(encoding, columns)
        self.actual, self.weights = self._targets(fold.train)
        self.prior = self._prior()
        self.batch_size = min(needs.batch_size, bucket(len(study.rows.raw), 64))
        self.queue = np.zeros(0, int)  # rows waiting to be drawn

        self.held_out_features = self._features(fold.held_out)
        self.held_out = self._targets(fold.held_out)

    def draw(self, count: int) -> Batch:
        """Shuffled passes through the rows, or all of them every time if a batch holds that many."""
        size, rows = self.batch_size, len(self.table)
        if size >= rows:
            picks = np.tile(np.arange(size) % rows, (count, 1))
            weights = self.weights[picks] * np.float32(size / rows) * (np.arange(size) < rows)
        else:
            passes = math.ceil((count * size - len(self.queue)) / rows)
            if shuffles := [self.rng.permutation(rows) for _ in range(passes)]:
                self.queue = np.concatenate([self.queue, *shuffles])
            picks, self.queue = self.queue[: count * size].reshape(count, size), self.queue[count * size :]
            weights = self.weights[picks]
        seeds = self.rng.integers(2**32, size=count, dtype=np.uint32)
        return Batch(self.table.take(picks, axis=0), self.actual.take(picks, axis=0), weights, seeds)

    def _features(self, rows: np.ndarray) -> np.ndarray:
        """In blocks, since the intermediate arrays of a large fold would take several times the result."""
        features = np.empty((len(self.emphasis.gain), len(rows)), np.float32)
        for start in range(0, len(rows), FEATURE_BLOCK):
            raw = self.study.rows.raw[rows[start : start + FEATURE_BLOCK]]
            features[:, start : start + len(raw)] = self.encoding.features(self.encoding.standardise(raw))
        return features

    def _targets(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        actual, weights = self.study.rows.actual[rows], self.study.rows.weights[rows]
        weights = (weights * (len(rows) / max(weights.sum(), 1e-300))).astype(np.float32)
        if self.study.classes:
            return actual.astype(np.int32), weights
        standard = (actual - self.encoding.target_centre) / self.encoding.target_scale
        return standard.astype(np.float32), weights

    def _prior(self) -> np.ndarray:
        if not self.study.classes:
            return np.zeros(self.actual.shape[1])
        return np.log(class_shares(self.actual, self.weights, self.study.classes))
