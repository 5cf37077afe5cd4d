"""One job as a run of the descent loop, and the run's outcome as a trial."""

import math
import time
import zlib

import numpy as np

from downslope.descent.problem import Outcome, Problem, Run
from downslope.descent.settings import Settings
from downslope.tabular import trainable
from downslope.tabular.candidates import CHUNK_STEPS, RATE_SCALE
from downslope.tabular.ensemble import Network, outputs_of
from downslope.tabular.ridge import ridge
from downslope.tabular.study import Job, Study, Trial, bucket
from downslope.tabular.target import class_shares, judged_losses
from downslope.tabular.trainable import Batch, Constants, Loss, Params

SAFE_RATE = 0.03  # for Adam
PATIENCE = 6  # validations
CHUNK_CELLS, CHUNK_WORK = 2**22, 2e9  # the last keeps a chunk under a second, for Ctrl-C
RIDGE_ROWS = 10_000
FEATURE_BLOCK = 1024  # rows


class Learner:
    """One job's rows, as the loop draws and validates them."""

    def __init__(self, study: Study, job: Job) -> None:
        self.study, self.candidate, self.fold = study, job.candidate, study.folds[job.fold]
        settings_code = zlib.crc32(repr(job.candidate).encode())
        self.rng = np.random.default_rng([study.seed, job.fold, job.restart, settings_code])
        self.encoding, self.emphasis = encoding, emphasis = study.encoded(job)
        dropout = np.float32(job.candidate.dropout)
        self.constants = Constants(encoding.basis, emphasis.mean, emphasis.gain, dropout)

        # Padding lets small tables share programs; a large one would pay for it in memory.
        columns = bucket(len(encoding.centre), 16 if len(study.rows.raw) < 100_000 else 4)
        self.table = study.encoder(job.fold).training_table(encoding, columns)
        self.actual, self.weights = self._targets(self.fold.train)
        self.batch_size = min(job.candidate.batch_size, bucket(len(study.rows.raw), 64))
        self.queue = np.zeros(0, int)  # rows waiting to be drawn

        self.held_out_features = self._features(self.fold.held_out)
        self.held_out = self._targets(self.fold.held_out)
        self.outputs_by_loss: dict[float, np.ndarray] = {}
        self.prior = self._prior()
        self.start = trainable.start(self.rng, job.candidate.hidden, emphasis, columns, self.prior)

    def problem(self) -> Problem:
        sizes = [len(self.emphasis.gain), *trainable.padded(self.candidate.hidden)]
        work = self.batch_size * np.dot(sizes, [*sizes[1:], len(self.prior)])
        chunk = min(CHUNK_STEPS, CHUNK_CELLS / (self.batch_size * self.table.shape[1]), CHUNK_WORK / work)
        return Problem(Loss(self.study.dropout and bool(self.candidate.hidden)), chunk=max(int(chunk), 1))

    def run(self) -> Run:
        candidate, validated = self.candidate, len(self.fold.held_out) > 0
        stops_early = validated and self.study.early_stopping
        settings = Settings(
            learning_rate=candidate.learning_rate,
            steps=candidate.steps,
            optimizer=candidate.optimizer,
            momentum=candidate.momentum,
            weight_decay=candidate.weight_decay,
            average=0.98 if stops_early else 0.0,
            schedule=candidate.schedule,
            warmup=0.0 if candidate.schedule == "constant" else 0.05,
            hold=0.3 if candidate.schedule == "linear" else 0.0,
            check_every=self.study.check_interval(candidate),
            patience=PATIENCE + 3 * (candidate.schedule == "plateau") if stops_early else None,
            keep_last=not stops_early,
            recover=self.study.recover,
            safe_rate=SAFE_RATE * RATE_SCALE[candidate.optimizer],
        )
        return Run(
            params=self.start,
            settings=settings,
            data=self.constants,
            draw=self._draw,
            validate=self._validate if validated else None,
            decays=trainable.decays(len(candidate.hidden)),
            start_loss=max(-np.exp(self.prior) @ self.prior, 0.1) if self.study.classes else 1.0,
        )

    def trial(self, outcome: Outcome, seconds: float) -> Trial:
        history = outcome.history
        # Looking outputs up by their loss leaves out the checks that a rollback undid.
        losses = np.zeros(0) if history.validation_loss is None else history.validation_loss
        checks = [*list(self.outputs_by_loss)[:1], *(loss for loss in losses if np.isfinite(loss))]
        outputs = [self.outputs_by_loss[loss] for loss in checks] or [np.zeros((0, len(self.prior)))]
        params = outcome.params
        if history.stop_reason == "diverged" and not (self.study.early_stopping and len(self.fold.held_out)):
            params, outputs = self.start, outputs[:1]  # the last weights are not even finite
        layers = trainable.plain_layers(params, self.constants, self.candidate.hidden)
        cut_short = outcome.hurried or history.stop_reason in ("time_limit", "interrupted")
        return Trial(Network(self.encoding, layers), self._predictions(outputs), history, seconds, cut_short)

    def solve(self) -> Trial:
        began = time.monotonic()
        sample = self.rng.permutation(len(self.table))[:RIDGE_ROWS]
        features = self.encoding.features(np.ascontiguousarray(self.table[sample].T))
        layer = ridge(features, self.emphasis, self.actual[sample], self.weights[sample].astype(float)).layer
        predictions = self._predictions([outputs_of((layer,), self.held_out_features, classes=False)])
        return Trial(Network(self.encoding, (layer,)), predictions, None, time.monotonic() - began, False)

    def _predictions(self, outputs: list[np.ndarray]) -> np.ndarray:
        stacked = np.stack(outputs)
        if not self.study.classes:
            stacked = self.study.in_study_units(self.encoding.in_target_units(stacked))
        return stacked.astype(np.float32, copy=False)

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

    def _draw(self, count: int) -> Batch:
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

    def _validate(self, params: Params) -> float:
        actual, weights = self.held_out
        with np.errstate(all="ignore"):  # weights on their way to diverging
            layers = trainable.plain_layers(params, self.constants, self.candidate.hidden)
            outputs = outputs_of(layers, self.held_out_features, bool(self.study.classes))
            loss = float(np.min(judged_losses(outputs, actual) @ weights)) / len(weights)
        self.outputs_by_loss[loss] = outputs
        return loss
