"""`tune`: the search, for a JAX model of your own."""

import math
import time
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from downslope.api.reportable import Reportable
from downslope.api.results import cv_results
from downslope.custom.arguments import as_arrays, splits_of
from downslope.custom.model import Model
from downslope.custom.record import TunedModel
from downslope.custom.trainer import Candidate, ModelTrainer
from downslope.descent.problem import Tree
from downslope.descent.programs import refuse_forked_child
from downslope.descent.settings import Settings, check_count, check_positive
from downslope.errors import DownslopeWarning, InputError
from downslope.findings import Finding
from downslope.history import History
from downslope.provenance import versions
from downslope.search.race import SearchResult, search
from downslope.search.record import standard_error
from downslope.search.runner import running
from downslope.search.selection import Plan, Targets
from downslope.search.trials import Metric, grid_points

RATES = (0.01, 0.002, 0.05)  # the likeliest first, for a search that is cut short
SHUFFLES = 4
SEARCH_SHARE = 0.95  # of a time limit


@dataclass(frozen=True, eq=False)
class Tuned(Reportable):
    params: Tree = field(repr=False)  # as `init` gives them, trained on all the rows
    settings: dict[str, Any]  # the chosen value of each key of the grid, and `learning_rate`
    score: float  # the loss on rows that had no say in the training or the choices behind it
    findings: list[Finding]
    cv_results: dict[str, Any] = field(repr=False)  # as in GridSearchCV
    history: History = field(repr=False)  # of the chosen candidate's first fold
    record: TunedModel = field(repr=False)

    def summary(self) -> str:
        return "\n".join([*self.record.verdict(), *map(str, self.findings)])


def tune(
    init: Callable[..., Tree],
    loss: Callable[[Tree, Any, Any], Any],
    X: Any,
    y: Any = None,
    *,
    grid: Mapping[str, Any] | None = None,
    cv: Any = 5,
    groups: Any = None,
    learning_rate: Any = RATES,
    steps: int | None = None,
    batch_size: int = 128,
    optimizer: str = "adam",
    weight_decay: float = 0.0,
    time_limit: float | None = None,
    n_jobs: int | None = None,
    scheduler: str | None = None,
    seed: int = 0,
) -> Tuned:
    """Choose among `grid` and the learning rates by cross-validation, then train the winner on all the rows.

    `init(key, **settings)` returns any pytree of weights, and gets one keyword for each key of `grid`.
    `loss(params, X, y)` returns the mean loss of a batch. `cv` is a number of folds, a scikit-learn splitter
    or (train, test) index pairs, and the rows of one of `groups` are never split. Each run stops early and
    recovers from divergence. After Ctrl-C, the result so far is returned with a warning.
    """
    refuse_forked_child()
    began, grid = time.monotonic(), dict(grid or {})
    check_count("batch_size", batch_size)
    check_count("seed", seed, least=0)
    if time_limit is not None:
        check_positive("time_limit", time_limit)
    rates = np.ravel(grid.pop("learning_rate", learning_rate)).tolist()
    for rate in rates or [rates]:
        check_positive("learning_rate", rate)
    data = as_arrays(X, "X"), as_arrays(y, "y")
    splits = splits_of(*data, 5 if cv is None else cv, groups, seed)
    rows, points = len(splits.units), grid_points(grid)
    steps = 64 * max(round(math.sqrt(rows) / 2), 16) if steps is None else steps
    settings = Settings(rates[0], steps, optimizer, weight_decay=weight_decay, schedule="linear")

    models = [Model(init(jax.random.key(seed), **point), loss) for point in points]
    trainer = ModelTrainer(models, data, splits, settings, min(batch_size, rows), seed)
    first = splits.folds[0].held_out
    if not np.isfinite(trainer.losses(models[0], models[0].start, first, first)).all():
        raise InputError("The loss is not finite at the weights that init gives. Start where it is.")
    candidates = [
        Candidate(at, rate, steps, each) for rate in dict.fromkeys(rates) for at, each in enumerate(points)
    ]
    plan = Plan(tuple(candidates), blend=False, refits=1)
    with running(trainer, n_jobs, scheduler) as runner:
        targets = Targets(Metric(), np.zeros(rows), np.ones(rows))
        result = search(plan, splits, targets, runner, began + SEARCH_SHARE * (time_limit or math.inf))

    ((chosen, (weights, *_)),) = result.models.items()
    assert isinstance(chosen, Candidate)
    model, validation = models[chosen.point], result.validation
    shuffled = None if y is None or result.cut_short else _shuffled_losses(trainer, model, result)
    findings = _findings(result, shuffled)
    if runner.stop.is_set() or validation.failed:
        warnings.warn(findings[0].message, DownslopeWarning, stacklevel=2)
    record = TunedModel(
        rows=rows,
        validation=validation,
        shuffled_score=None if shuffled is None else float(shuffled.mean()),
        findings=tuple(findings),
        notes=result.notes,
        settings={"steps": steps, "batch_size": batch_size, "optimizer": optimizer, "seed": seed},
        versions=versions(),
        seconds=time.monotonic() - began,
    )
    params, history = model.params(list(map(jnp.asarray, weights))), validation.histories[0]
    return Tuned(params, chosen.params(), validation.score, findings, cv_results(validation), history, record)


def _shuffled_losses(trainer: ModelTrainer, model: Model, result: SearchResult) -> np.ndarray:
    """For each row. No constant baseline can be had from a loss alone, and this serves in its place."""
    rng, losses = np.random.default_rng(0), []
    for fold, weights in result.fold_models.items():
        rows = trainer.splits.folds[fold].held_out
        losses.append(
            np.mean(
                [trainer.losses(model, weights, rows, rng.permutation(rows)) for _ in range(SHUFFLES)], axis=0
            )
        )
    return np.concatenate(losses)


def _findings(result: SearchResult, shuffled: np.ndarray | None) -> list[Finding]:
    if shuffled is None:
        return list(result.findings)
    gains = np.unique(shuffled - result.held_out.predicted[:, 0])  # one for each block of rows
    if gains.mean() > 2 * np.nan_to_num(standard_error(gains)):
        # On noisy data the loss cannot fall far, which looks like stalling.
        return [finding for finding in result.findings if finding.kind != "stalled"]
    message = "Nothing was learned: on held-out rows the loss is no lower than with the targets shuffled."
    return [
        *result.findings,
        Finding("nothing_learned", message, "Check that the loss compares each row with its own target."),
    ]
