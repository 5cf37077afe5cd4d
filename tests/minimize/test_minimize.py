"""`minimize` and `find_rate`, on functions whose minima are known."""

import _thread
import threading

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from downslope import DownslopeWarning, InputError, find_rate, minimize


def rosenbrock(point):
    return 100 * (point[1] - point[0] ** 2) ** 2 + (1 - point[0]) ** 2


def hilly(x):
    return 0.1 * x**2 - jnp.cos(3 * x)


def kinds(result):
    return [finding.kind for finding in result.findings]


@pytest.mark.parametrize(("start", "scale"), [([-1.2, 1], 1), (jnp.array([-1.2, 1]), 1), ([3, -4], 1e-12)])
def test_rosenbrock_needs_no_settings(start, scale):
    result = minimize(lambda point: scale * rosenbrock(point), start)
    np.testing.assert_allclose(result.params, [1, 1], atol=1e-4)
    assert (result.converged, result.findings) == (True, [])


def test_momentum_carries_past_a_shallow_minimum():
    def dented(x):
        return 0.5 * x**2 - 1.5 * jnp.exp(-4 * (x - 2) ** 2)

    plain = minimize(dented, 4.0, optimizer="sgd", learning_rate=0.02)
    heavy = minimize(dented, 4.0, optimizer="momentum", learning_rate=0.02)
    assert plain.params > 1.5
    assert heavy.params == pytest.approx(0, abs=1e-4)
    assert plain.findings == heavy.findings == []


@pytest.mark.parametrize("settings", [{}, {"optimizer": "sgd", "learning_rate": 0.05}])
def test_restarts_find_the_global_minimum(settings):
    result = minimize(hilly, 6.0, restarts=30, steps=1000, **settings)
    assert (result.params, result.cost) == pytest.approx((0, -1), abs=1e-4)
    assert len(result.restarts) == 30
    assert result.restarts[0].history.path[0] == 6
    assert result.restarts[0].cost > 0
    assert result.findings == []


def test_a_minimum_far_beyond_the_range_test_is_reached():
    x = np.arange(1.0, 15.0)

    def misfit(p):
        return jnp.sum((p["size"] * jnp.exp(-p["decay"] * x) - 500 * np.exp(-0.3 * x)) ** 2)

    assert minimize(misfit, {"size": 1, "decay": 1}).params == pytest.approx({"size": 500, "decay": 0.3})


def test_starts_can_be_drawn_and_those_outside_the_domain_are_passed_over():
    def cost(x):
        return x - 2 * jnp.log(x)

    drawn = minimize(cost, lambda key: jax.random.uniform(key, minval=1, maxval=5), restarts=3, steps=500)
    scattered = minimize(cost, 1.0, restarts=8, spread=5, steps=500)
    assert (drawn.params, scattered.params) == pytest.approx((2, 2), abs=1e-3)
    assert {"diverged"} in [set(kinds(each)) for each in scattered.restarts]
    assert scattered.findings == []


def test_a_changed_global_is_seen_by_the_next_call():
    aims = [1.0]

    def cost(x):
        return (x - aims[-1]) ** 2

    minimize(cost, 0.0, optimizer="sgd", learning_rate=0.1)
    aims.append(5.0)
    assert minimize(cost, 0.0, optimizer="sgd", learning_rate=0.1).params == pytest.approx(5)


def test_a_rate_of_1000_is_recovered_from_or_reported():
    settings = {"optimizer": "sgd", "learning_rate": 1000}
    recovered, failed = (minimize(jnp.square, 3.0, recover=each, **settings) for each in (True, False))
    assert (recovered.converged, kinds(recovered)) == (True, ["diverged"])
    assert "recovered at a rate" in recovered.findings[0].message
    assert (failed.converged, kinds(failed)) == (False, ["diverged"])


def test_a_cost_with_no_floor_does_not_converge():
    result = minimize(lambda x: x, 0.0, steps=300)
    assert (result.converged, kinds(result)) == (False, ["stopped_too_soon"])


@pytest.mark.parametrize("curvature", [1e-6, 1, 1e8])
def test_the_rate_found_is_stable_and_not_timid(curvature):
    rate = find_rate(lambda x: curvature * x**2 / 2, 3.0, optimizer="sgd")
    assert 0.05 < rate * curvature < 2


def test_finding_the_rate_first_changes_nothing():
    found = minimize(rosenbrock, [0, 0], learning_rate=find_rate(rosenbrock, [0, 0]))
    np.testing.assert_array_equal(found.history.path, minimize(rosenbrock, [0, 0]).history.path)


def test_ctrl_c_returns_the_lowest_point_with_a_warning():
    timer = threading.Timer(0.2, _thread.interrupt_main)

    def cost(x):
        if not timer.ident:
            jax.debug.callback(lambda x: x < -1 and not timer.ident and timer.start(), x)
        return x

    with pytest.warns(DownslopeWarning, match="Interrupted"):
        result = minimize(cost, 0.0, optimizer="sgd", learning_rate=1, steps=10**8)
    assert result.cost == result.history.train_loss.min() < 0


@pytest.mark.parametrize(
    ("cost", "start", "options", "message"),
    [
        (jnp.square, [1.0, 2.0], {}, r"one number, but returned shape \(2,\)"),
        (lambda x: np.exp(x), 1.0, {}, "jax.numpy"),
        (jnp.log, -1.0, {}, "the cost is nan"),
        (jnp.square, "one", {}, "real numbers"),
        (jnp.square, 1.0, {"restarts": 0}, "restarts"),
        (jnp.square, 1.0, {"optimizer": "lion"}, "optimizer"),
    ],
)
def test_bad_input_is_explained(cost, start, options, message):
    with pytest.raises(InputError, match=message):
        minimize(cost, start, **options)
