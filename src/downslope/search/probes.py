"""Scoring a finished choice again, on harder folds than those that chose it."""

import numpy as np

from downslope.search.runner import Runner
from downslope.search.selection import HeldOut, Plan, Selection
from downslope.search.splits import Splits
from downslope.search.trials import Candidate, Job, Metric


def probe(
    plan: Plan, splits: Splits, selection: Selection, metric: Metric, runner: Runner, deadline: float
) -> HeldOut | None:
    """Nothing is chosen here, so no row has a say in its own prediction. None if time ran out."""
    if splits.probes is None:
        return None
    folds, members = splits.probes.folds, list(dict.fromkeys([*selection.shares, *plan.baselines]))
    first = len(splits.trained) - len(folds)
    jobs = {
        (each, at): Job(each, first + at, impatient=False) for at in range(len(folds)) for each in members
    }
    runner.planned += len(jobs)
    runner.run("scoring on unfamiliar rows", list(jobs.values()), lambda _: deadline, essential=())

    trials = {
        key: trial
        for key, job in jobs.items()
        if (trial := runner.trials.get(job)) and not trial.stopped_short
    }
    done = [at for at in range(len(folds)) if all((each, at) in trials for each in members)]
    if not done:
        return None

    def predicted(each: Candidate) -> np.ndarray:
        by_fold = (trials[each, at].predictions for at in done)
        return np.concatenate(
            [checks.take(selection.checks[each], axis=0, mode="clip") for checks in by_fold]
        )

    blend = np.sum([share * predicted(each) for each, share in selection.shares.items()], axis=0)
    blend = metric.calibrated(blend, selection.sharpness)
    return HeldOut(
        rows=np.concatenate([folds[at].held_out for at in done]),
        folds=np.repeat(done, [len(folds[at].held_out) for at in done]),
        predicted=blend,
        baselines=[blend if each in selection.shares else predicted(each) for each in plan.baselines],
    )
