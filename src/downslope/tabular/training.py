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
from downslope.tabular.study import Job, Study, Trial
from downslope.tabular.supply import Needs, Supply
from downslope.tabular.trainable import padded

RIDGE_FEATURES = 512  # past this, descent is quicker than the closed form
PACK_CELLS = 2**28  # of training tables in one pack
TINY_UNITS = 16
MOST_ON_CPU = 10  # networks in one pack


def train(
    study: Study, jobs: Sequence[Job], seconds: float | None = None, stop: threading.Event | None = None
) -> list[Trial]:
    """`jobs` are one of the packs that `packs` makes."""
    began = time.monotonic()
    supplies = {needs: Supply(study, needs) for needs in set(map(Needs.of, jobs))}
    learners = [Learner(study, job, supplies[Needs.of(job)]) for job in jobs]
    if _has_closed_form(study, jobs[0]):
        return [learner.solve() for learner in learners]
    runs = [learner.run() for learner in learners]
    left = None if seconds is None else seconds - (time.monotonic() - began)
    outcomes = descend(learners[0].problem(), runs, left, stop)
    each = (time.monotonic() - began) / len(jobs)
    return [learner.trial(outcome, each) for learner, outcome in zip(learners, outcomes, strict=True)]


def packs(study: Study, jobs: Sequence[Job], together: bool) -> list[list[Job]]:
    """An accelerator is quickest with all networks of one shape `together`; a CPU mostly with each alone."""
    groups: dict[Hashable, list[Job]] = {}
    for job in jobs:
        each, features = job.candidate, len(study.encoded(job)[1].gain)
        shape = padded(each.hidden), features, each.batch_size, each.optimizer, each.is_linear
        groups.setdefault((shape, None if together else _company_on_cpu(study, job)), []).append(job)
    most = max(PACK_CELLS // study.rows.raw.size, 1) if together else MOST_ON_CPU
    return [alike[start : start + most] for alike in groups.values() for start in range(0, len(alike), most)]


def _company_on_cpu(study: Study, job: Job) -> Hashable:
    """For a tiny network a call costs as much as its arithmetic, so several share one.

    Jobs with equal answers may be packed: a fold's tiny candidates, or the baselines of all the folds.
    """
    if not study.is_small or sum(padded(job.candidate.hidden)) > TINY_UNITS or _has_closed_form(study, job):
        return job  # alone
    if job.candidate == study.baseline:
        return study.baseline
    return Needs.of(job), job.candidate.steps


def has_accelerator() -> bool:
    return jax.default_backend() != "cpu"


def try_rates(study: Study, job: Job, members: int) -> RangeTest:
    learner = Learner(study, job, Supply(study, Needs.of(job)))
    scale = RATE_SCALE[job.candidate.optimizer]
    return range_test(learner.problem(), learner.run(), 1e-4 * scale, 3 * scale, steps=96, members=members)


def _has_closed_form(study: Study, job: Job) -> bool:
    return (
        job.candidate == study.baseline
        and not study.classes
        and len(study.encoded(job)[1].gain) <= RIDGE_FEATURES
    )
