"""Which candidates a table gets, and how they compete."""

import os

import numpy as np

from downslope.cores import cores
from downslope.errors import InputError
from downslope.search.selection import Plan
from downslope.search.splits import Splits
from downslope.search.trials import CHECKS, grid_points
from downslope.tabular.families import FAMILIES
from downslope.tabular.families.candidate import Candidate
from downslope.tabular.families.linear import BASELINE
from downslope.tabular.families.mlp import BALANCED, THRIFTY
from downslope.tabular.features.placement import MOST_LEVELS
from downslope.tabular.options import EFFORTS, Options

LONE_FOLD_RESTARTS = 4  # so that there is still an average
TRAINING_COPIES = 12  # of the weights, for a network in training: moments, average, best, last healthy...


def plan_search(levels: np.ndarray, outputs: int, splits: Splits, options: Options) -> Plan[Candidate]:
    """A grid varies one recipe and runs on every fold. Single values are imposed on every recipe."""
    effort, grid, rows, folds = EFFORTS[options.effort], options.grid, len(splits.units), len(splits.folds)
    recipes = [each for family in FAMILIES.values() for each in family.recipes.get(options.effort, ())]
    if grid.is_searched:
        recipes = [THRIFTY if options.has_short_runs else BALANCED]
    numbers, points = int(np.sum(levels == 0)), grid_points(grid.values)
    candidates = tuple(
        dict.fromkeys(each.sized(rows, numbers, given) for each in recipes for given in points)
    )
    raced = not grid.is_searched and effort.survivors < len(candidates)
    # Small folds are noisy judges, and cheap ones, so the race runs on more of them.
    held_out = np.cumsum([len(fold.held_out) for fold in splits.folds])
    race_folds = min(int(np.searchsorted(held_out, effort.race_rows)) + 1, -(-folds // 2))
    plan = Plan(
        candidates,
        race_folds=race_folds if raced else folds,
        survivors=effort.survivors if raced else len(candidates),
        restarts=options.restarts or (LONE_FOLD_RESTARTS if folds == 1 else 1),
        early_stopping=options.early_stopping,
        baselines=(BASELINE.sized(rows, 0, {}),),
        by_hand=bool(grid.values),
    )
    if hasattr(os, "sysconf"):
        _check_memory(plan, levels, outputs, rows, folds, int(held_out[-1]), cores(options.jobs))
    return plan


def _check_memory(
    plan: Plan[Candidate],
    levels: np.ndarray,
    outputs: int,
    rows: int,
    folds: int,
    held_out: int,
    threads: int,
) -> None:
    weights, activations = [], []
    for candidate in plan.candidates:
        features = int(np.where(levels > 0, np.minimum(levels, MOST_LEVELS), candidate.bins + 1).sum())
        sizes = np.array([features, *candidate.hidden, outputs], float)
        weights.append(sizes[:-1] @ sizes[1:])
        activations.append(sizes.sum() * (held_out / folds + min(candidate.batch_size, rows)))
    kept = plan.restarts * (
        sum(weights) * folds + (len(weights) + 1) * held_out * (CHECKS + 1) * (outputs + 1)
    )
    working = threads * (TRAINING_COPIES * max(weights) + 3 * max(activations) + rows * len(levels))
    needed, available = 4 * (kept + working), os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    if needed > available:
        raise InputError(
            f"This search would need about {needed / 2**30:,.0f} GB of memory, and the machine has "
            f"{available / 2**30:,.0f} GB. Use smaller networks, or fewer candidates, classes or rows."
        )
