"""The search, on models that know nothing of downslope."""

import _thread
import threading
from collections import namedtuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, cross_val_score

from downslope import DownslopeWarning, InputError, tune
from downslope.custom.trainer import ModelTrainer

NOISE = 0.1
QUICK = {"cv": 3, "steps": 640, "learning_rate": 0.03}


def wave(rows=600, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-2, 2, (rows, 2))
    return X, np.sin(2 * X[:, 0]) + X[:, 1] ** 2 / 2 + rng.normal(0, NOISE, rows)


def init(key, width=16, inputs=2):
    first, second = jax.random.split(key)
    hidden = {"w": jax.random.normal(first, (inputs, width)), "b": jax.random.normal(second, (width,))}
    return {"hidden": hidden, "out": np.zeros(width), "level": 0.0}


def loss(params, X, y):
    hidden = jnp.tanh(X @ params["hidden"]["w"] + params["hidden"]["b"])
    return jnp.mean((hidden @ params["out"] + params["level"] - y) ** 2)


def kinds(result):
    return [finding.kind for finding in result.findings]


def test_the_size_and_rate_are_chosen_and_the_score_holds_on_fresh_rows(tmp_path):
    result = tune(init, loss, *wave(), grid={"width": [1, 16]}, cv=3, learning_rate=[1e-5, 0.03])
    assert result.settings == {"width": 16, "learning_rate": 0.03}
    assert result.score < 2 * NOISE**2
    assert 0.7 < result.score / loss(result.params, *wave(5000, seed=1)) < 1.5
    assert kinds(result) == []
    assert len(result.cv_results["params"]) == 4
    result.report(tmp_path / "run.html")
    assert "width 16, learning rate 0.03" in (tmp_path / "run.html").read_text(encoding="utf-8")
    assert {"loss", "candidates", "folds"} <= result.figures().keys()


def test_a_linear_model_scores_as_in_scikit_learn():
    (X, y), folds = wave(), KFold(3)
    result = tune(
        lambda key: (jnp.zeros(2), 0.0), lambda p, X, y: jnp.mean((X @ p[0] + p[1] - y) ** 2), X, y, cv=folds
    )
    expected = -cross_val_score(LinearRegression(), X, y, cv=folds, scoring="neg_mean_squared_error").mean()
    assert result.score == pytest.approx(expected, rel=0.02)


def test_pure_noise_scores_no_better_than_a_constant():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(150, 10)), rng.normal(size=150)
    result = tune(init, loss, X, y, grid={"width": [32], "inputs": [10]}, steps=320)
    assert result.score > 0.97 * y.var()
    assert "nothing_learned" in kinds(result)
    assert loss(result.params, rng.normal(size=(3000, 10)), rng.normal(size=3000)) < 1.2  # it stopped early


def test_groups_are_never_split():
    rng = np.random.default_rng(0)
    subjects = np.repeat(np.arange(30), 10)
    X, y = rng.normal(size=(30, 10))[subjects] + rng.normal(0, 0.01, (300, 10)), rng.normal(size=30)[subjects]
    settings = QUICK | {"grid": {"inputs": [10]}}
    assert tune(init, loss, X, y, groups=subjects, **settings).score > 0.7 * y.var()
    assert tune(init, loss, X, y, **settings).score < 0.1 * y.var()  # what the groups guard against


def test_copies_of_a_row_are_never_split():
    rng = np.random.default_rng(0)
    X, y = np.tile(rng.normal(size=(40, 10)), (5, 1)), np.tile(rng.normal(size=40), 5)
    assert tune(init, loss, X, y, grid={"inputs": [10]}, **QUICK).score > 0.7 * y.var()


@pytest.mark.parametrize("floor", [-1.99, 5])
def test_a_candidate_whose_loss_is_nan_on_some_rows_or_all_loses(floor):
    X, y = wave()
    result = tune(
        lambda key, floor: init(key) | {"floor": np.array(floor * 100, int)},
        lambda params, X, y: loss(params, X, y) + 0 * jnp.log(X.min() - params["floor"] / 100),
        X,
        y,
        grid={"floor": [-3, floor]},
        **QUICK,
    )
    assert result.settings["floor"] == -3
    assert loss(result.params, X, y) < 4 * NOISE**2


def test_a_refit_that_the_clock_cuts_off_does_not_replace_the_folds_model(monkeypatch):
    train = ModelTrainer.train
    monkeypatch.setattr(
        ModelTrainer,
        "train",
        lambda self, pack, _, stop: train(self, pack, 0 if pack[0].fold == 3 else None, stop),
    )
    result = tune(init, loss, *wave(), **QUICK)
    assert loss(result.params, *wave()) < 2 * result.score


def test_a_frame_of_mixed_types_and_a_named_tuple_with_a_bare_float():
    Line = namedtuple("Line", "slopes level")
    X = pd.DataFrame({"x": wave()[0][:, 0], "flag": np.arange(600) % 2 == 0})
    result = tune(
        lambda key: Line(jnp.zeros(2), 0.0),
        lambda line, X, y: jnp.mean((X @ line.slopes + line.level - y) ** 2),
        X,
        1 + X.x - 2 * X.flag,
        **QUICK,
    )
    np.testing.assert_allclose([*result.params.slopes, result.params.level], [1, -2, 1], atol=0.01)


def test_a_far_too_high_rate_is_recovered_from():
    X, y = wave()
    result = tune(init, loss, X, y, cv=3, optimizer="sgd", learning_rate=1000)
    assert kinds(result)[0] == "diverged"
    assert loss(result.params, X, y) < 0.5 * y.var()


def test_threads_and_a_cluster_give_the_same_weights():
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=1, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None
    ) as cluster:
        places = {"n_jobs": 1}, {"n_jobs": 2}, {"scheduler": cluster.scheduler_address}
        first, *others = (tune(init, loss, *wave(), **QUICK, **place).params for place in places)
    for other in others:
        jax.tree.map(np.testing.assert_array_equal, first, other)


def test_a_time_limit_and_ctrl_c_leave_usable_weights():
    (X, y), endless = wave(), QUICK | {"steps": 10**8}
    limited = tune(init, loss, X, y, **endless, time_limit=4)
    started = threading.Event()

    def interrupting(params, X, y):
        if len(X) == 128 and not started.is_set():  # as the training step is traced
            started.set()
            threading.Timer(3, _thread.interrupt_main).start()
        return loss(params, X, y)

    with pytest.warns(DownslopeWarning, match="Ctrl-C"):
        interrupted = tune(init, interrupting, X, y, **endless | {"steps": 10**6, "learning_rate": 0.3})
    assert (kinds(limited)[0], kinds(interrupted)[0]) == ("time_limit", "interrupted")
    assert max(loss(each.params, X, y) for each in (limited, interrupted)) < 0.5 * y.var()


def test_an_equinox_module_comes_back_as_one():
    X, y = wave()
    result = tune(
        lambda key, width: eqx.nn.MLP(2, "scalar", width, depth=2, activation=jax.nn.gelu, key=key),
        lambda model, X, y: jnp.mean((jax.vmap(model)(X) - y) ** 2),
        X,
        y,
        grid={"width": [16]},
        **QUICK,
    )
    assert np.std(jax.vmap(result.params)(X) - y) < 2 * NOISE


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"y": np.zeros(5)}, "same number of rows"),
        ({"y": ["a"] * 600}, "array of numbers"),
        ({"y": np.full(600, np.nan)}, "NaN"),
        ({"grid": {"width": 4}}, "width must be a list"),
        ({"y": np.full(600, 2**40)}, "too large for int32"),
        ({"cv": 1}, "cv must"),
        ({"cv": 3, "groups": np.arange(600) % 2}, "3 folds need"),
        ({"learning_rate": []}, "learning_rate"),
        ({"init": lambda key: {"n": 3}}, "floating-point"),
        ({"loss": lambda params, X, y: y * params["level"]}, "one number"),
        ({"loss": lambda params, X, y: jnp.log(params["level"])}, "not finite"),
    ],
)
def test_bad_arguments_are_named(changes, words):
    X, y = wave()
    with pytest.raises(InputError, match=words):
        tune(**{"init": init, "loss": loss, "X": X, "y": y} | changes)
