"""The loop's contract, on problems small enough to solve by hand."""

import _thread
import threading
import time
from dataclasses import replace

import jax.numpy as jnp
import numpy as np
import pytest

from downslope import InputError
from downslope.descent.divergence import Watch
from downslope.descent.loop import descend
from downslope.descent.problem import Problem, Run
from downslope.descent.range_test import range_test
from downslope.descent.schedules import Plateau, rate_factors
from downslope.descent.settings import OPTIMIZERS, Settings

X = np.linspace(-1, 1, 21)
Y = 2 + 3 * X
DESIGN = np.column_stack([np.ones_like(X), X])


def line_loss(params, carry, data, batch):
    x, y = data
    return jnp.mean((params["c"] + params["m"] * x - y) ** 2) / 2, carry


LINE = Problem(line_loss, chunk=20, traced=True)


def line_run(validate=None, **settings):
    settings = Settings(**{"learning_rate": 0.5, "steps": 400, "optimizer": "sgd", **settings})
    return Run({"c": np.float64(0), "m": np.float64(0)}, settings, data=(X, Y), validate=validate)


def found(outcome):
    return np.array([outcome.params["c"], outcome.params["m"]])


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_every_optimizer_finds_the_line(optimizer):
    (outcome,) = descend(
        LINE, [line_run(optimizer=optimizer, learning_rate=0.1, steps=800, schedule="cosine")]
    )
    np.testing.assert_allclose(found(outcome), [2, 3], atol=1e-3)
    assert outcome.history.events == ()


@pytest.mark.parametrize("momentum", [0.0, 0.6])
def test_steps_equal_the_textbook_recurrence(momentum):
    weights, velocity, path = np.zeros(2), np.zeros(2), [np.zeros(2)]
    for _ in range(33):
        velocity = momentum * velocity + DESIGN.T @ (DESIGN @ weights - Y) / len(Y)
        weights = weights - 0.1 * velocity
        path.append(weights)
    (outcome,) = descend(LINE, [line_run(learning_rate=0.1, steps=33, momentum=momentum, keep_last=True)])
    np.testing.assert_allclose(outcome.history.path, path, rtol=1e-12, atol=1e-15)
    np.testing.assert_allclose(found(outcome), weights, rtol=1e-12)
    assert list(outcome.history.steps) == list(range(34))
    assert outcome.history.stop_reason == "steps"


def test_a_gradient_tolerance_gives_full_precision():
    (outcome,) = descend(LINE, [line_run(tolerance=1e-13)])
    assert outcome.history.stop_reason == "converged"
    np.testing.assert_allclose(found(outcome), [2, 3], atol=1e-12)


def test_only_the_member_that_diverges_is_rolled_back():
    runs = [line_run(), line_run(learning_rate=1000), line_run(learning_rate=0.05, steps=70)]
    pack = descend(LINE, runs)
    assert [bool(outcome.history.rollbacks) for outcome in pack] == [False, True, False]
    assert pack[1].history.rollbacks[-1].rate_after < 2  # the stability limit
    np.testing.assert_allclose(found(pack[1]), [2, 3], atol=1e-6)
    for run, together in zip(runs, pack, strict=True):
        (alone,) = descend(LINE, [run])
        np.testing.assert_allclose(together.history.path, alone.history.path, atol=1e-12)


def test_a_rollback_restores_the_optimizer_too():
    (recovered,) = descend(LINE, [line_run(optimizer="momentum", learning_rate=1000, safe_rate=0.1)])
    (clean,) = descend(LINE, [line_run(optimizer="momentum", learning_rate=0.1)])
    np.testing.assert_array_equal(recovered.history.path, clean.history.path)


def test_without_recovery_a_divergence_is_reported_as_one():
    (outcome,) = descend(LINE, [line_run(learning_rate=2.5, recover=False)])
    assert outcome.history.stop_reason == "diverged"
    assert outcome.history.train_loss[-1] > outcome.history.train_loss[0] == outcome.loss


def counting_loss(params, carry, data, batch):
    """The target is the number of steps since the carry was reset; a poisoned batch gives NaN."""
    return carry + batch + params[0] ** 2, carry + 1


def test_carry_crosses_chunks_and_is_reset_by_a_rollback():
    stream = iter(np.where(np.arange(100) == 9, np.nan, 0.0))
    run = Run(
        np.zeros(1),
        Settings(0.1, steps=12),
        carry=np.float64(0),
        draw=lambda count: np.array([next(stream) for _ in range(count)]),
        start_loss=100.0,
    )
    (outcome,) = descend(Problem(counting_loss, chunk=4), [run])
    # The third chunk fails, so the run returns to the start of the second, and counts from zero again.
    assert list(outcome.history.steps) == [4, 8, 12]
    assert list(outcome.history.train_loss) == [1.5, 1.5, 5.5]
    assert [event.step for event in outcome.history.rollbacks] == [12]


@pytest.mark.parametrize("reason", ["patience", "steps", "time_limit", "interrupted"])
def test_the_best_weights_come_back_however_the_run_ends(reason):
    seen, stop = [], threading.Event()

    def validate(params, _step):  # best on the way to the training minimum
        seen.append((abs(params["m"] - 1.0), float(params["m"])))
        if len(seen) == 9 and reason == "interrupted":
            _thread.interrupt_main()
        if len(seen) == 9 and reason == "time_limit":
            time.sleep(1.0)
        return seen[-1][0]

    descend(LINE, [line_run(steps=1)])  # compiled before the clock matters
    run = line_run(validate, learning_rate=0.02, patience=3 if reason == "patience" else None)
    (outcome,) = descend(LINE, [run], seconds=1.0 if reason == "time_limit" else None, stop=stop)
    assert outcome.history.stop_reason == reason
    assert (outcome.loss, outcome.params["m"]) == min(seen) != seen[-1]


def test_the_range_test_finds_a_stable_rate_and_leaves_the_run_untouched():
    run = line_run()
    rate = range_test(LINE, run, high=100).suggested
    assert 0.05 < rate < 2
    (after,) = descend(LINE, [replace(run, settings=replace(run.settings, learning_rate=rate))])
    (fresh,) = descend(LINE, [line_run(learning_rate=rate)])
    np.testing.assert_array_equal(after.history.path, fresh.history.path)


@pytest.mark.parametrize(
    ("schedule", "expected"),
    [
        ("constant", [1, 1, 1]),
        ("linear", [1, 0.75, 0]),
        ("cosine", [1, 0.853553, 0]),
        ("inverse_time", [1, 1 / 5.75, 0.05]),
    ],
)
def test_schedules(schedule, expected):
    progress = np.array([0, 0.25, 1])
    factors = rate_factors(Settings(1.0, 10, schedule=schedule), progress, progress)
    np.testing.assert_allclose(factors, expected, atol=1e-6)


def test_one_lucky_loss_is_no_plateau_but_a_flat_curve_is():
    falling = np.linspace(1, 0.5, 40)
    falling[5] = 0.1
    plateau = Plateau()
    assert not any(map(plateau.reached, falling))
    assert any(map(plateau.reached, [0.5] * 8))


def test_the_plateau_schedule_cuts_the_rate_of_a_stuck_run():
    (outcome,) = descend(LINE, [line_run(lambda *_: 1.0, schedule="plateau")])
    assert outcome.history.events[0].kind == "rate_cut"
    assert outcome.history.rate[-2] < outcome.history.rate[0] / 3


@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
def test_a_late_relapse_is_a_divergence_but_a_passing_spike_is_not(scale):
    def verdict(levels):
        watch = Watch(4.2 * scale, noisy=True)
        return any(watch.diverged(level * scale) for level in levels)

    assert verdict([3, 2, 1.6, 3.4, 3.3, 3.3])
    assert not verdict([3, 2, 1.6, 3.4, 1.9, 1.6, 1.5])


@pytest.mark.parametrize(
    "bad",
    [{"learning_rate": -1}, {"learning_rate": np.nan}, {"momentum": 1}, {"optimizer": "x"}, {"steps": 0}],
)
def test_bad_settings_are_named(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        line_run(**bad)
