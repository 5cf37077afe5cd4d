"""What must hold over many random series."""

import numpy as np
import pytest

from downslope.forecasts.blend import _student
from downslope.forecasts.points import MOST_POINTS, Points
from downslope.forecasts.shapes import Belief, Gap, Noises, advance, observe

pytestmark = pytest.mark.filterwarnings("error")

STEPS = np.arange(75)


def bands(result, rows):
    return result.table[["value", "lower", "upper"]].to_numpy().T.reshape(3, rows, -1)


@pytest.fixture
def assorted(noise):
    """Random walks, noisy growth, seasons, fading counts and a constant."""
    shocks = noise(size=(5, 6, 60))
    time = STEPS[:60]
    counts = np.floor(20 * np.exp(shocks[3] / 3 - time / 12))
    kinds = shocks[0].cumsum(axis=1), np.exp(time / 20 + shocks[1] / 9), 9 + time % 7 + shocks[2] / 2, counts
    return np.vstack([*kinds, np.full(60, 4.0)])


@pytest.mark.parametrize("interval", [0.5, 0.9])
@pytest.mark.parametrize(
    "shape", [lambda e: 0.3 * STEPS + e, lambda e: e.cumsum(axis=1), lambda e: STEPS % 7 + e]
)
def test_ranges_hold_about_their_share(forecast, noise, shape, interval):
    values = shape(noise(size=(128, len(STEPS))))
    _, lower, upper = bands(forecast(values[:, :60], horizon=15, interval=interval), 128)
    held = np.mean((lower <= values[:, 60:]) & (values[:, 60:] <= upper))
    assert interval - 0.05 < held < interval + 0.16 * (1.4 - interval)


def test_a_random_walks_range_widens_like_the_root_of_the_horizon(forecast, noise):
    _, lower, upper = bands(forecast(noise(size=(32, 100)).cumsum(axis=1), horizon=16), 32)
    assert 3 < np.median((upper - lower)[:, 15] / (upper - lower)[:, 0]) < 7


def test_noise_seldom_has_a_trend_a_season_or_a_break(forecast, noise):
    result = forecast(noise(50, 1, (128, 60)), until=60)
    assert np.mean([words != "has no reliable trend" for words in result.pattern.values()]) < 0.15
    assert np.mean([verdict != "no_trend" for verdict in result.verdict.values()]) < 0.12


def test_the_range_holds_the_value_and_keeps_the_sign(forecast, assorted):
    value, lower, upper = bands(forecast(assorted, horizon=200), len(assorted))
    assert (lower <= value + 1e-9).all()
    assert (value <= upper + 1e-9).all()
    assert lower[assorted.min(axis=1) >= 0].min() >= 0


def test_units_company_and_horizon_change_nothing(forecast, assorted):
    together = bands(forecast(assorted, horizon=9), len(assorted))
    for row in (0, 7, 14, 21):
        alone = bands(forecast(assorted[row] * 1e6, horizon=4), 1)[:, 0] / 1e6
        np.testing.assert_allclose(alone, together[:, row, :4], rtol=2e-3, atol=2e-3)


def test_with_no_wander_and_no_surprise_the_filter_has_least_squares_errors():
    times, noises = np.array([0, 1, 3, 4, 9.0]), Noises(1.0, 0.0, 0.0)
    belief = Belief(0.0, 0.0, 1e9, 0.0, 1e9)
    for gap in np.diff(times, prepend=0):
        step = Gap.of(np.array(gap), np.array(1.0))
        belief = observe(belief, noises, step, 0.0, 1.0)[0]
    terms, at = np.column_stack([np.ones(5), times]), np.array([1, 12])
    variance = 0.8 * at @ np.linalg.inv(terms.T @ terms) @ at  # a miss of zero counts as 4/5 of the noise
    ahead = advance(belief, noises, Gap.of(np.array(3.0), np.array(1.0)))
    assert ahead.level_variance == pytest.approx(variance, rel=1e-4)


def test_the_quantile_is_students():
    assert [_student(0.9), _student(0.99)] == pytest.approx([2.1318, 4.6041], abs=1e-4)


def test_old_readings_are_averaged_and_none_is_lost(noise):
    values = noise(size=(1, 5000))
    points = Points.of(np.arange(-4999.0, 1)[None], values)
    assert points.values.shape == (1, MOST_POINTS)
    assert np.sum(points.values * points.counts) == pytest.approx(values.sum())
    np.testing.assert_array_equal(points.values[:, -100:], values[:, -100:])
