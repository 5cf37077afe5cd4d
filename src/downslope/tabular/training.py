"""Training a pack of jobs on the descent loop."""

import threading
import time
from collections.abc import Hashable, Sequence

import jax

from downslope.descent.loop import descend
from downslope.descent.range_test import range_test
from downslope.history import RangeTest
from downslope.tabular.candidates import RATE_SCALE
from downslope.tabular.learner import Learner
from downslope.tabular.study import Job, Study, Trial, bucket

RIDGE_FEATURES = 512  # past this, descent is quicker than the closed form
PACK_CELLS = 2**28  # of training tables in one pack


def train(
    study: Study, jobs: Sequence[Job], seconds: float | None = None, stop: threading.Event | None = None
) -> list[Trial]:
    """`jobs` are one of the packs that `packs` makes."""
    began = time.monotonic()
    if _has_closed_form(study, jobs[0]):
        return [Learner(study, job).solve() for job in jobs]
    learners = [Learner(study, job) for job in jobs]
    runs = [learner.run() for learner in learners]
    left = None if seconds is None else seconds - (time.monotonic() - began)
    outcomes = descend(learners[0].problem(), runs, left, stop)
    each = (time.monotonic() - began) / len(jobs)
    return [learner.trial(outcome, each) for learner, outcome in zip(learners, outcomes, strict=True)]


def packs(study: Study, jobs: Sequence[Job], together: bool) -> list[list[Job]]:
    """A CPU is quickest with a thread for each network, and an accelerator with all of one shape together."""
    if not together:
        return [[job] for job in jobs]
    by_shape: dict[Hashable, list[Job]] = {}
    for job in jobs:
        each = job.candidate
        hidden = tuple(bucket(size, 16) for size in each.hidden)
        shape = hidden, len(study.encoded(job)[1].gain), each.batch_size, each.optimizer, each.is_linear
        by_shape.setdefault(shape, []).append(job)
    most = max(PACK_CELLS // study.rows.raw.size, 1)
    return [
        alike[start : start + most] for alike in by_shape.values() for start in range(0, len(alike), most)
    ]


def has_accelerator() -> bool:
    return jax.default_backend() != "cpu"


def try_rates(study: Study, job: Job) -> RangeTest:
    learner = Learner(study, job)
    scale = RATE_SCALE[job.candidate.optimizer]
    return range_test(learner.problem(), learner.run(), low=1e-4 * scale, high=3 * scale, steps=96)


def _has_closed_form(study: Study, job: Job) -> bool:
    return (
        job.candidate == study.baseline
        and not study.classes
        and len(study.encoded(job)[1].gain) <= RIDGE_FEATURES
    )
