"""Made-up series whose future is known."""

import numpy as np
import pandas as pd
import pytest

pytestmark = pytest.mark.filterwarnings("error")

DAY = np.arange(600.0)
START = pd.Timestamp("2021")
MONTHLY = pd.date_range(START, periods=len(DAY)).day.to_numpy()

# The truth, the days that are seen, a limit, and words that the pattern must hold.
KINDS = {
    "straight": (100 + 2 * DAY, 60, 321, "rises by"),
    "falling": (500 - 4 * DAY, 60, 99, "falls by"),
    "exponential": (100 * 1.03**DAY, 60, 2000, "grows 3% a day"),
    "turn": (200 + 0.2 * DAY + 6 * np.maximum(DAY - 80, 0), 120, 600, "since 2021-03-2"),
    "clean-up": (500 + 3 * DAY - 300 * (DAY >= 70), 120, 701, "dropped by"),
    "sawtooth": (300 + DAY + 9 * (DAY % 17), 120, 604, "clean-up every 17 days"),
    "monthly clean-up": (300 + DAY + 8 * MONTHLY, 200, 770, "clean-up every 30 days or so"),
    "weekly, with a drop": (
        500 + 2 * DAY + 30 * (DAY % 7 == 1) - 200 * (DAY > 90),
        140,
        675,
        "each Saturday",
    ),
}


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_is_named_and_reaches_its_limit_on_time(forecast, noise, kind):
    truth, seen, limit, words = KINDS[kind]
    result = forecast(noise(truth[:seen], 1), until=limit)
    beyond = (truth[seen:] - limit) * (truth[seen - 1] - limit) <= 0
    due, day = START + pd.Timedelta(days=int(seen + beyond.argmax())), pd.Timedelta(days=1)
    assert words in result.pattern
    assert abs(result.reaches.x - due) <= 3 * day
    assert result.reaches.earliest - day <= due <= result.reaches.latest + day


def test_a_season_that_grows_with_the_trend(forecast, noise):
    months = np.arange(108)
    truth = 400 * 1.12 ** (months / 12) * (1 + 0.3 * np.cos((months - 6) * np.pi / 6))
    result = forecast(
        truth[:96] * noise(1, 0.005, 96), pd.date_range("2010", periods=96, freq="MS"), horizon=12
    )
    assert result.pattern.startswith("grows 12% a year, and peaks each July")
    np.testing.assert_allclose(result.table["value"], truth[96:], rtol=0.025)


def test_a_long_series_keeps_its_daily_and_weekly_seasons(forecast, noise):
    hours = pd.date_range("2021", periods=24 * 147, freq="h")
    truth = 50 + np.arange(len(hours)) / 100 + 30 * ((hours.hour // 8 == 1) & (hours.day_of_week < 5))
    result = forecast(noise(truth[:-168], 1), hours[:-168], horizon=168)
    assert np.abs(result.table["value"] - truth[-168:]).mean() < 0.7


def test_a_season_that_doubles_with_a_jump_keeps_its_size(forecast, noise):
    truth = (100 + 150 * (DAY[:147] > 100)) * (1 + 0.4 * np.sin(DAY[:147] * 2 * np.pi / 7))
    result = forecast(truth[:140] * noise(1, 0.01, 140), horizon=7)
    np.testing.assert_allclose(result.table["value"], truth[140:], rtol=0.05)


def test_uneven_times_give_the_least_squares_line(forecast, noise):
    times = np.sort(np.random.default_rng(1).uniform(0, 100, 40))
    values = noise(5 + 2 * times, 1)
    slope, intercept = np.polyfit(times, values, 1)
    assert forecast(values, times, until=300).reaches.x == pytest.approx((300 - intercept) / slope, abs=2)


def test_five_readings_are_enough(forecast):
    crossing = forecast([10, 12.1, 13.9, 16.1, 18], range(5), until=30).reaches
    assert crossing.earliest < crossing.x == pytest.approx(10, abs=0.5)


def test_growth_with_no_noise_is_not_taken_for_jumps(forecast):
    result = forecast(3.0 ** np.arange(20), range(20), horizon=2)
    np.testing.assert_allclose(result.table["value"], [3**20, 3**21], rtol=1e-3)


def test_a_freak_reading_is_neither_a_season_nor_a_new_level(forecast, noise):
    values = noise(100 + DAY[:100], 1) + 80 * np.isin(DAY[:100], [20, 50, 99])
    np.testing.assert_allclose(forecast(values, horizon=30).table["value"], 200 + DAY[:30], atol=6)


def test_a_jump_at_the_last_reading_leaves_both_levels_in_the_range(forecast, noise):
    result = forecast(noise(400 + 4 * DAY[:60], 1) - 200 * (DAY[:60] == 59), horizon=1)
    assert result.table["lower"][0] < 440 < 640 < result.table["upper"][0] + 2
    assert [finding.kind for finding in result.findings] == ["level_shift"]


def test_clean_ups_that_keep_a_disk_level_never_fill_it(forecast, noise):
    gaps = [31, 36, 29, 38, 33, 27, 35, 20]
    result = forecast(noise(np.concatenate([300 + 6 * DAY[:gap] for gap in gaps]), 1), until=700, horizon=90)
    assert result.reaches is None
    assert 280 < result.table["value"].min() < result.table["value"].max() < 540


@pytest.mark.parametrize(
    ("slope", "limit", "verdict", "words"),
    [(1, 120, "passed", "since 2021-01-2"), (1, 50, "away", "already above"), (-1, 500, "away", "not reach")],
)
def test_a_limit_that_is_not_ahead_is_said_in_words(forecast, noise, slope, limit, verdict, words):
    result = forecast(noise(100 + slope * DAY[:40], 0.2) - 1, until=limit)
    assert (result.verdict, words in str(result)) == (verdict, True)
