"""What every objective and every family must do, alone and together."""

import ast
from pathlib import Path

import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss, root_mean_squared_error

import downslope
from downslope import storage
from downslope.search.trials import Job, Trial
from downslope.tabular.data.builder import build_dataset
from downslope.tabular.data.dataset import Roles
from downslope.tabular.families import FAMILIES
from downslope.tabular.families.candidate import TableShape
from downslope.tabular.families.linear import BASELINE
from downslope.tabular.families.mlp import BALANCED
from downslope.tabular.fitted.ensemble import Ensemble, Network
from downslope.tabular.objectives import OBJECTIVES
from downslope.tabular.options import Options
from downslope.tabular.splits.folds import split
from downslope.tabular.trainer import TableTrainer

RECIPES = {"linear": BASELINE, "mlp": BALANCED} | {
    name: each.recipes["normal"][0] for name, each in FAMILIES.items() if each.recipes
}
# For each objective, how to make its target from a signal, and an independent score.
TARGETS = {
    "regression": (lambda signal: 1e3 + 50 * signal, root_mean_squared_error),
    "classification": (lambda signal: np.digitize(signal, [-0.7, 0.7]), log_loss),
}
TWO_CLASSES = "classification", lambda signal: signal > 0.5


@pytest.fixture(
    scope="module",
    params=[*((task, TARGETS[task][0]) for task in OBJECTIVES), TWO_CLASSES],
    ids=lambda each: each[0],
)
def dataset(request):
    (task, target_of), rng = request.param, np.random.default_rng(0)
    X = pd.DataFrame(
        {"x": rng.normal(size=600), "idle": rng.normal(size=600), "k": rng.choice(list("pqr"), 600)}
    )
    y = target_of(X.x + (X.k == "p") + rng.normal(0, 0.2, 600))
    return build_dataset(
        X.mask(X.idle.to_numpy()[:, None] * [0, 1, 0] > 1), Roles(pd.DataFrame({"y": y}), task)
    )


def test_an_objective_agrees_with_itself_and_with_scikit_learn(dataset):
    objective, actual, weights = dataset.objective, dataset.actual, dataset.weights
    centre, scale = objective.scaling(actual, weights)
    start = objective.best_outputs(objective.standardised(actual, centre, scale), weights)
    np.testing.assert_allclose(
        objective.link((start * scale + centre)[:, None])[:, 0], objective.constant(actual, weights)
    )

    outputs = start[:, None] + np.random.default_rng(0).normal(size=(len(start), len(actual)))
    predicted = objective.link(outputs * scale[:, None] + centre[:, None]).T
    standard, losses = objective.standardised(actual, centre, scale), objective.losses(predicted, actual)
    for library in (np, jnp):
        np.testing.assert_allclose(
            objective.loss(library.asarray(outputs), standard), losses, rtol=1e-3, atol=1e-5
        )
    assert objective.score(predicted, actual) == pytest.approx(TARGETS[objective.task][1](actual, predicted))
    np.testing.assert_allclose(objective.losses(*objective.narrowed(predicted, actual)), losses)
    np.testing.assert_allclose(objective.stopping_losses(predicted, actual)[0], losses)
    np.testing.assert_allclose(objective.calibrated(predicted, 1.0), predicted)


@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_learns_under_every_objective(dataset, family):
    objective, splits = dataset.objective, split(dataset, 2, Options().budget, seed=0)
    candidate = RECIPES[family].sized(TableShape(len(dataset), 2), {})
    assert candidate.family == family
    trainer = TableTrainer(dataset, splits, [candidate], Options())
    packs = trainer.packs([Job(candidate, 0), Job(candidate, 1)], accelerator=True)
    trials = [trial for pack in packs for trial in trainer.train(pack, None, None)]

    for trial, (train, held_out) in zip(trials, splits.folds, strict=True):
        actual = dataset.actual[held_out]
        constant = np.tile(
            objective.constant(dataset.actual[train], dataset.weights[train]), (len(actual), 1)
        )
        saved = storage.loads(storage.dumps("checkpoint", trial), "checkpoint", Trial[Network]).model
        predicted = saved.predict(dataset.raw[held_out], objective.link)
        assert objective.score(predicted, actual) < 0.6 * objective.score(constant, actual)
        assert np.abs(trial.predictions - predicted).max(axis=(1, 2)).min() < 1e-3  # one of its checks
        for snapshot, at_check in zip(trial.snapshots, trial.predictions, strict=bool(trial.history)):
            np.testing.assert_allclose(
                snapshot.predict(dataset.raw[held_out], objective.link), at_check, atol=1e-3
            )

    (bag,) = Ensemble.of([(1.0, [trial.model for trial in trials])], 1.0).bags
    mean = np.mean([trial.model.predict(dataset.raw, objective.link) for trial in trials], axis=0)
    for rows in (1, 600):
        np.testing.assert_allclose(bag.predict(dataset.raw[:rows], objective.link), mean[:rows], atol=1e-3)


@pytest.mark.parametrize("package", ["search", "descent", "storage"])
def test_the_lower_packages_know_nothing_of_tables(package):
    files = list(Path(downslope.__file__).with_name(package).glob("*.py"))
    nodes = (node for path in files for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
    imported = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    assert "downslope.errors" in imported
    assert not [name for name in imported if name.startswith(("downslope.tabular", "downslope.reading"))]


def test_a_finding_has_one_of_the_known_kinds():
    with pytest.raises(ValueError, match="overfitting"):
        downslope.Finding("overfit", "", "")
