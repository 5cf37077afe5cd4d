"""Intervals, crossings, and the series on which a line would mislead."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from downslope import fit_line

CROSSING = (25.163, 21.42, 31.43, 20.0)
WEEK_MS = 7 * 86_400_000


def kinds(line):
    return [finding.kind for finding in line.findings]


def share_of_seeds(happens, seeds=120):
    return np.mean([bool(happens(np.random.default_rng(seed))) for seed in range(seeds)])


def test_the_tapes_run_out_in_week_25(weeks, tapes):
    assert tuple(vars(fit_line(weeks, tapes).reaches(40)).values()) == pytest.approx(CROSSING, abs=5e-3)


def test_the_interval_is_the_textbook_one(weeks, tapes):
    line = fit_line(weeks, tapes)
    sd = np.sqrt(np.sum((tapes - np.polyval(np.polyfit(weeks, tapes, 1), weeks)) ** 2) / 12)
    margin = stats.t.ppf(0.95, 12) * sd * np.sqrt(1 + 1 / 14 + (20 - 7.5) ** 2 / np.sum((weeks - 7.5) ** 2))
    np.testing.assert_allclose(line.predict_interval(20, 0.9), line.predict(20)[:, None] + [-margin, margin])


def test_epoch_milliseconds_and_dates_give_the_same_forecast_as_weeks(weeks, tapes):
    by_week, zero = fit_line(weeks, tapes), pd.Timestamp("2024-01-01")
    expected = list(vars(by_week.reaches(40)).values())
    by_stamp = fit_line(1.7e12 + weeks * WEEK_MS, tapes)
    assert [(x - 1.7e12) / WEEK_MS for x in vars(by_stamp.reaches(40)).values()] == pytest.approx(expected)
    dates = zero + pd.to_timedelta(weeks * 7, "D")
    for x in (dates, dates.to_numpy(), list(dates.date), list(dates.strftime("%d %b %Y"))):
        by_date = fit_line(x, tapes)
        assert [
            (x - zero) / pd.Timedelta(weeks=1) for x in vars(by_date.reaches(40)).values()
        ] == pytest.approx(expected)
        assert by_date.coefficients * 7 == pytest.approx(by_week.coefficients)
        assert by_date.predict("2024-05-20") == pytest.approx(by_week.predict(20))
    assert "on 2024-06-25" in by_date.explain(40)
    assert by_date.reaches(1e9) is None  # after the year 9999


def test_flat_noise_seldom_has_a_trend():
    def has_trend(rng):
        return "no reliable trend" not in fit_line(range(30), rng.normal(size=30)).explain(5)

    assert share_of_seeds(has_trend) < 0.1


@pytest.mark.parametrize("count", [30, 300])
def test_a_random_walk_seldom_has_a_trend_unless_it_drifts(count):
    def has_trend(rng, drift=0):
        walk = np.cumsum(rng.normal(drift, 1, count))
        return fit_line(range(count), walk).record.forecast(1e4).verdict != "no_trend"

    assert share_of_seeds(has_trend, seeds=60) < 0.25
    assert share_of_seeds(lambda rng: has_trend(rng, drift=1), seeds=20) > 0.9


def test_the_range_holds_the_true_crossing_when_readings_are_autocorrelated():
    def holds(rng):
        noise = [0.0]
        for shock in rng.normal(size=119):
            noise.append(0.7 * noise[-1] + shock)
        crossing = fit_line(range(100), 0.3 * np.arange(100) + noise[20:]).reaches(45)
        return crossing.earliest <= 150 <= crossing.latest

    assert 0.89 < share_of_seeds(holds) < 1


def test_the_order_of_rows_changes_nothing():
    rng = np.random.default_rng(0)
    x = np.repeat(np.arange(40.0), 3)
    y = x + 3 * np.sin(x / 2) + rng.normal(size=120)
    first, second = fit_line(x, y), fit_line(x[np.argsort(-y)], -np.sort(-y))
    assert kinds(first) == kinds(second) == ["autocorrelated"]
    assert first.reaches(60).latest == pytest.approx(second.reaches(60).latest)


@pytest.mark.parametrize(
    ("sign", "limit", "words", "x"),
    [
        (1, 20, "already past 20", 5.38),
        (1, 5, "already past 5", None),
        (-1, 0, "falling", None),
        (-1, -40, "falling", 25.16),
    ],
)
def test_falling_or_already_past_is_said_in_words(weeks, tapes, sign, limit, words, x):
    line = fit_line(weeks, sign * tapes)
    assert words in line.explain(limit)
    assert getattr(line.reaches(limit), "x", None) == pytest.approx(x, abs=0.01)


def test_a_curve_reaches_a_limit_or_turns_back():
    x = np.arange(20.0)
    noise = np.random.default_rng(0).normal(0, 0.1, 20)
    assert fit_line(x, x**2 + noise, degree=2).reaches(900).x == pytest.approx(30, abs=0.05)
    hill = fit_line(x, 900 - (x - 30) ** 2 + noise, degree=2)
    assert hill.reaches(875).x == pytest.approx(25, abs=0.1)
    assert hill.reaches(1000) is None


@pytest.mark.parametrize("count", [40, 5000])
def test_a_level_shift_or_a_bend_is_found(count):
    x = np.linspace(0, 40, count, endpoint=False)
    y = 0.5 * x + np.random.default_rng(1).normal(size=count)
    (shift,) = fit_line(x, y - 12 * (x >= 26)).findings
    assert (shift.kind, "drops by 1" in shift.message, "at x 26" in shift.message) == (
        "level_shift",
        True,
        True,
    )
    assert kinds(fit_line(x, y + 0.03 * x**2)) == ["curvature"]
    assert kinds(fit_line(x, y + 0.03 * x**2, degree=2)) == []


def test_a_bend_or_a_step_is_found_with_no_noise_at_all():
    x = np.arange(30.0)
    assert kinds(fit_line(x, x**2)) == kinds(fit_line(x, np.exp(x / 8))) == ["curvature"]
    assert kinds(fit_line(x, x + 20 * (x > 14))) == ["level_shift"]


def test_a_true_line_is_seldom_doubted():
    def doubted(rng):
        return {"level_shift", "curvature"} & set(kinds(fit_line(range(30), rng.normal(range(30)))))

    assert share_of_seeds(doubted) < 0.02


@pytest.mark.parametrize(
    "curve",
    [lambda x: 2 ** (x / 2), lambda x: 10 + x + 9 * np.maximum(x - 28, 0), lambda x: 9 + x + 90 * (x > 30)],
)
def test_steady_growth_of_another_shape_has_a_finite_range_and_a_warning_first(curve):
    x = np.arange(40.0)
    y = curve(x) * np.random.default_rng(0).normal(1, 0.01, 40)
    line = fit_line(x, y)
    assert line.reaches(2 * y[-1]).latest is not None
    assert line.explain(2 * y[-1]).startswith("A line is the wrong shape")
    assert f"the last reading is {y[-1]:.6g}" in line.explain(y[-1] * 0.99)


def test_a_season_is_named():
    days = np.arange(90)
    y = 100 + days / 9 + 20 * (days % 7 == 3) + np.random.default_rng(0).normal(size=90)
    (finding,) = fit_line(pd.date_range("2024", periods=90), y).findings
    assert (finding.kind, "every week" in finding.message) == ("seasonal", True)
