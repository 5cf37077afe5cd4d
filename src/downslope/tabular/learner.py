"""One job as a run of the descent loop, and the run's outcome as a trial."""

import time
import zlib

import numpy as np

from downslope.descent.problem import Outcome, Problem, Run
from downslope.descent.settings import Settings
from downslope.tabular import trainable
from downslope.tabular.candidates import CHUNK_STEPS, RATE_SCALE
from downslope.tabular.ensemble import Network, outputs_of
from downslope.tabular.ridge import ridge
from downslope.tabular.study import Job, Study, Trial
from downslope.tabular.supply import Supply
from downslope.tabular.target import judged_losses
from downslope.tabular.trainable import Loss, Params

SAFE_RATE = 0.03  # for Adam
PATIENCE = 6  # validations
CHUNK_CELLS, CHUNK_WORK = 2**22, 2e9  # the last keeps a chunk under a second, for Ctrl-C
RIDGE_ROWS = 10_000


class Learner:
    def __init__(self, study: Study, job: Job, supply: Supply) -> None:
        self.study, self.candidate, self.supply = study, job.candidate, supply
        self.validated = len(study.folds[job.fold].held_out) > 0
        self.stops_early = self.validated and study.early_stopping
        self.outputs_by_loss: dict[float, np.ndarray] = {}
        settings_code = zlib.crc32(repr(job.candidate).encode())
        self.rng = np.random.default_rng([study.seed, job.fold, job.restart, settings_code])
        columns = supply.table.shape[1]
        self.start = trainable.start(self.rng, job.candidate.hidden, supply.emphasis, columns, supply.prior)

    def problem(self) -> Problem:
        supply = self.supply
        sizes = [len(supply.emphasis.gain), *trainable.padded(self.candidate.hidden)]
        work = supply.batch_size * np.dot(sizes, [*sizes[1:], len(supply.prior)])
        chunk = min(CHUNK_STEPS, CHUNK_CELLS / (supply.batch_size * supply.table.shape[1]), CHUNK_WORK / work)
        return Problem(Loss(self.study.dropout and bool(self.candidate.hidden)), chunk=max(int(chunk), 1))

    def run(self) -> Run:
        candidate, supply, stops_early = self.candidate, self.supply, self.stops_early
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
            data=supply.constants,
            draw=supply.draw,
            validate=self._validate if self.validated else None,
            decays=trainable.decays(len(candidate.hidden)),
            start_loss=max(-np.exp(supply.prior) @ supply.prior, 0.1) if self.study.classes else 1.0,
        )

    def trial(self, outcome: Outcome, seconds: float) -> Trial:
        history = outcome.history
        # Looking outputs up by their loss leaves out the checks that a rollback undid.
        losses = np.zeros(0) if history.validation_loss is None else history.validation_loss
        checks = [*list(self.outputs_by_loss)[:1], *(loss for loss in losses if np.isfinite(loss))]
        outputs = [self.outputs_by_loss[loss] for loss in checks] or [np.zeros((0, len(self.supply.prior)))]
        params = outcome.params
        if history.stop_reason == "diverged" and not self.stops_early:
            params, outputs = self.start, outputs[:1]  # the last weights are not even finite
        layers = trainable.plain_layers(params, self.supply.constants, self.candidate.hidden)
        cut_short = outcome.hurried or history.stop_reason in ("time_limit", "interrupted")
        return Trial(
            Network(self.supply.encoding, layers), self._predictions(outputs), history, seconds, cut_short
        )

    def solve(self) -> Trial:
        began, supply = time.monotonic(), self.supply
        sample = self.rng.permutation(len(supply.table))[:RIDGE_ROWS]
        features = supply.encoding.features(np.ascontiguousarray(supply.table[sample].T))
        weights = supply.weights[sample].astype(float)
        layer = ridge(features, supply.emphasis, supply.actual[sample], weights).layer
        predictions = self._predictions([outputs_of((layer,), supply.held_out_features, classes=False)])
        return Trial(Network(supply.encoding, (layer,)), predictions, None, time.monotonic() - began, False)

    def _predictions(self, outputs: list[np.ndarray]) -> np.ndarray:
        stacked = np.stack(outputs)
        if not self.study.classes:
            stacked = self.study.in_study_units(self.supply.encoding.in_target_units(stacked))
        return stacked.astype(np.float32, copy=False)

    def _validate(self, params: Params) -> float:
        actual, weights = self.supply.held_out
        with np.errstate(all="ignore"):  # weights on their way to diverging
            layers = trainable.plain_layers(params, self.supply.constants, self.candidate.hidden)
            outputs = outputs_of(layers, self.supply.held_out_features, bool(self.study.classes))
            loss = float(np.min(judged_losses(outputs, actual) @ weights)) / len(weights)
        self.outputs_by_loss[loss] = outputs
        return loss
