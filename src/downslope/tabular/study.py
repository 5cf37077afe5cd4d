"""Everything that a training job needs, in one value that can be sent to another machine."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from downslope.history import History
from downslope.tabular.candidates import CHUNK_STEPS, EFFORTS, Candidate
from downslope.tabular.cores import cores
from downslope.tabular.dataset import Dataset, Rows
from downslope.tabular.encoder import Emphasis, Encoded, Encoder, Scheme, mean_and_scale
from downslope.tabular.ensemble import Network
from downslope.tabular.folds import Fold, Splitting
from downslope.tabular.network import Basis
from downslope.tabular.options import Options

CHECKS = 16  # the most validations in a run, after the one at its start
SMALL_CELLS = 2**18


class Job(NamedTuple):
    """One network to train. Its result depends on nothing but the study and the jobs of its pack."""

    candidate: Candidate
    fold: int
    restart: int


@dataclass(frozen=True)
class Trial:
    network: Network
    predictions: np.ndarray  # (checks made, held-out rows, outputs), in the study's units
    history: History | None  # None for a linear model that was solved exactly
    seconds: float
    cut_short: bool  # or hurried, by the clock or by Ctrl-C


@dataclass(frozen=True)
class Study:
    rows: Rows
    levels: np.ndarray
    units: np.ndarray
    classes: int
    folds: tuple[Fold, ...]  # the last holds nothing out, if the final model is to be refitted
    encodings: dict[Scheme, list[Encoded]]  # by fold
    baseline: Candidate  # the linear one
    seed: int
    early_stopping: bool
    recover: bool
    closest_checks: int  # steps between validations; any closer, and looking costs more than training
    dropout: bool  # whether any candidate has it; they share one program either way

    @property
    def is_small(self) -> bool:
        """So small that Python's time counts, which threads cannot share."""
        return self.rows.raw.size <= SMALL_CELLS

    def check_interval(self, candidate: Candidate) -> int:
        return max(-(-candidate.steps // CHECKS), self.closest_checks)

    def encoder(self, fold: int) -> Encoder:
        return Encoder(self.rows, self.folds[fold].train, self.levels, self.units, self.classes)

    def encoded(self, job: Job) -> Encoded:
        return self.encodings[job.candidate.scheme][job.fold]

    @cached_property
    def units_of_target(self) -> tuple[np.ndarray, np.ndarray]:
        """A centre and scale that make targets comparable, and fit float32. Nothing trains on them."""
        return (
            (np.zeros(1), np.ones(1)) if self.classes else mean_and_scale(self.rows.actual, self.rows.weights)
        )

    def in_study_units(self, values: np.ndarray) -> np.ndarray:
        centre, scale = self.units_of_target
        return values if self.classes else (values - centre) / scale

    def in_target_units(self, values: np.ndarray) -> np.ndarray:
        centre, scale = self.units_of_target
        return values * scale + centre


def prepare(
    dataset: Dataset,
    splitting: Splitting,
    candidates: Iterable[Candidate],
    baseline: Candidate,
    options: Options,
) -> Study:
    candidates, folds = [*candidates, baseline], splitting.folds
    untrained = dataset.rows.positions >= 0
    for fold in folds:
        untrained[fold.train] = False
    if untrained.any():  # such as the newest rows of a time series
        folds += (Fold(np.flatnonzero(dataset.rows.positions >= 0), np.zeros(0, int)),)
    thrifty = options.choices.is_thrifty(EFFORTS[options.effort])
    study = Study(
        rows=dataset.rows,
        levels=dataset.inputs.raw_levels,
        units=splitting.units,
        classes=len(dataset.target.classes),
        folds=folds,
        encodings={},
        baseline=baseline,
        seed=options.seed,
        early_stopping=options.early_stopping,
        recover=options.recover,
        closest_checks=CHUNK_STEPS if thrifty else CHUNK_STEPS // 2,
        dropout=any(candidate.dropout for candidate in candidates),
    )
    schemes = {candidate.scheme for candidate in candidates}
    with ThreadPoolExecutor(1 if study.is_small else cores(options.jobs)) as pool:
        by_fold = list(pool.map(lambda fold: study.encoder(fold).fit(schemes), range(len(folds))))
    return replace(study, encodings={each: _padded(fold[each] for fold in by_fold) for each in schemes})


def bucket(size: int, least: int) -> int:
    """Round up by at most a quarter, so that folds and similar tables share compiled programs."""
    step = max(least, 2 ** (size.bit_length() - 3))
    return max(-(-size // step) * step, least)


def _padded(folds: Iterable[Encoded]) -> list[Encoded]:
    """Give all folds one number of features, by adding ones that are always zero."""
    folds = list(folds)
    width = bucket(max(len(emphasis.gain) for _, emphasis in folds), 16)

    def pad(array: np.ndarray) -> np.ndarray:
        return np.concatenate([array, np.zeros((width - len(array), *array.shape[1:]), array.dtype)])

    return [
        (
            replace(encoding, basis=Basis(*map(pad, encoding.basis))),
            Emphasis(pad(emphasis.mean), pad(emphasis.gain), emphasis.variance),
        )
        for encoding, emphasis in folds
    ]
