"""Refusing, before it starts, a search that could not fit in memory."""

import os

import numpy as np

from downslope.errors import InputError
from downslope.tabular.dataset import Dataset
from downslope.tabular.folds import Splitting
from downslope.tabular.placement import MOST_LEVELS
from downslope.tabular.search import Plan
from downslope.tabular.study import CHECKS

TRAINING_COPIES = 12  # of the weights, for a network in training: moments, average, best, last healthy...


def check_memory(dataset: Dataset, splitting: Splitting, plan: Plan, threads: int) -> None:
    if not hasattr(os, "sysconf"):
        return
    levels, outputs = dataset.inputs.raw_levels, dataset.target.outputs
    held_out = sum(len(fold.held_out) for fold in splitting.folds)
    weights, activations = [], []
    for candidate in plan.candidates:
        features = int(np.where(levels > 0, np.minimum(levels, MOST_LEVELS), candidate.bins + 1).sum())
        sizes = np.array([features, *candidate.hidden, outputs], float)
        weights.append(sizes[:-1] @ sizes[1:])
        activations.append(sizes.sum() * (held_out / plan.folds + min(candidate.batch_size, len(dataset))))
    kept = plan.restarts * (
        sum(weights) * plan.folds + (len(weights) + 1) * held_out * (CHECKS + 1) * (outputs + 1)
    )
    working = threads * (TRAINING_COPIES * max(weights) + 3 * max(activations) + dataset.rows.raw.size)
    needed, available = 4 * (kept + working), os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    if needed > available:
        raise InputError(
            f"This search would need about {needed / 2**30:,.0f} GB of memory, and the machine has "
            f"{available / 2**30:,.0f} GB. Use smaller networks, or fewer candidates, classes or rows."
        )
