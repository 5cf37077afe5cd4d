"""Times and series as people have them, through Python and the command."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

import downslope
from downslope.cli import main

COLUMNS = ("--time", "date", "--y", "used")


@pytest.fixture
def disks(noise):
    days = np.arange(40)
    used = {"birch": 300 - days, "alder": 500 + 5 * days, "cedar": 1200 + days, "=elm<b>": 100 + 10 * days}
    frame = pd.DataFrame(used, pd.date_range("2021", periods=40, name="date")) + noise(size=(40, 4))
    return frame.melt(var_name="host", value_name="used", ignore_index=False).reset_index()


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    def run(frame, *options, status=0):
        monkeypatch.chdir(tmp_path)
        frame.to_csv("use.csv", index=False)
        assert main(["forecast", "use.csv", *options]) == status
        return capsys.readouterr()

    return run


@pytest.mark.parametrize("step", ["YS", "QE", "MS", "ME", "W", "28D", "B", "15min"])
def test_the_future_follows_the_calendar_despite_a_missing_reading(forecast, step):
    times = pd.date_range("2020-01-01", periods=26, freq=step)
    table = forecast(np.delete(np.arange(20.0), 7), times[:20].delete(7), horizon=6).table
    assert table["t"].tolist() == times[20:].tolist()
    np.testing.assert_allclose(table["value"], np.arange(20, 26), atol=0.01)


@pytest.mark.parametrize(
    ("times", "following"),
    [
        ([202309, 202310, 202311, 202312, 202401], pd.Timestamp("2024-02-01")),
        (["2023-Q1", "2023-Q2", "2023Q3", "Q4 2023", "2024 q1"], pd.Timestamp("2024-04-01")),
        ([1990, 1990.083, 1990.167, 1990.25, 1990.333], pytest.approx(1990.4167, abs=1e-3)),
    ],
)
def test_other_ways_to_write_times(forecast, times, following):
    assert forecast(np.arange(5.0), times).table["t"][0] == following


def test_the_order_of_rows_and_the_kind_of_frame_change_nothing(disks):
    options = {"time": "date", "y": "used", "by": "host", "horizon": 3}
    first = downslope.forecast(disks, **options).table
    second = downslope.forecast(pl.from_pandas(disks.sample(frac=1, random_state=0)), **options).table
    assert first.columns.tolist() == ["host", "date", "value", "lower", "upper"]
    both = first.merge(second, on=["host", "date"], validate="1:1")
    assert len(both) == 12
    np.testing.assert_allclose(both["value_x"], both["value_y"], rtol=1e-5)


def test_hosts_are_told_apart_unasked_and_ranked(command, disks):
    result = json.loads(command(disks, *COLUMNS, "--until", "1000", "--json", "--no-report").out)
    assert [*result["verdict"].items()] == [
        ("cedar", "passed"),
        ("=elm<b>", "ahead"),
        ("alder", "ahead"),
        ("birch", "away"),
    ]
    assert abs(pd.Timestamp(result["reaches"]["alder"]["x"]) - pd.Timestamp("2021-04-11")).days < 2
    assert result["reaches"]["birch"] is None
    assert set(result["forecast"][0]) == {"series", "time", "value", "lower", "upper"}
    assert (result["findings"][0]["kind"], result["findings"][0]["columns"]) == ("several_series", ["host"])


def test_hosts_read_moments_apart_are_told_apart_but_weekdays_are_not(disks):
    staggered = disks.assign(date=disks["date"] + pd.to_timedelta(disks.index // 40, "s"))
    assert set(downslope.forecast(staggered, time="date", y="used").table["host"]) == set(disks["host"])
    days = disks["date"][:40]
    weekly = pd.DataFrame({"date": days, "name": days.dt.day_name(), "used": 9.0 * days.dt.day_of_week})
    assert "name" not in downslope.forecast(weekly, time="date", y="used").table


def test_rows_that_are_averaged_or_left_out_are_reported(disks):
    repeated = downslope.forecast(disks.drop(columns="host"), time="date", y="used")
    assert [finding.kind for finding in repeated.findings] == ["repeated_times"]
    short = downslope.forecast(disks[:43], time="date", y="used", by="host")
    assert (set(short.table["host"]), "'alder'" in short.findings[0].message) == ({"birch"}, True)


def test_a_series_that_is_too_long_is_refused(forecast):
    with pytest.raises(downslope.InputError, match="the limit is 2,000,000"):
        forecast(np.zeros(2_000_001), np.arange(2_000_001))


def test_the_report_and_the_file_keep_names_as_text(command, disks, tmp_path):
    printed = command(disks[80:], *COLUMNS, "--by", "host", "--horizon", "2", "--out", "next.csv").out
    assert "2 rising" in printed
    assert pd.read_csv(tmp_path / "next.csv")["host"].tolist() == ["cedar"] * 2 + ["'=elm<b>"] * 2
    page = (tmp_path / "use-forecast.html").read_text(encoding="utf-8")
    assert (page.count("<svg"), "elm<b>" in page, "elm&lt;b&gt;" in page) == (4, False, True)


def test_the_backtest_does_not_see_what_it_forecasts(forecast, noise):
    days = np.arange(80)
    result = forecast(noise(100 + days + 9 * np.maximum(days - 59, 0), 1), horizon=20)
    (rehearsal,) = result.record.rehearsals
    np.testing.assert_allclose(rehearsal.bands[0], 100 + days[60:], atol=3)
    assert [finding.kind for finding in result.findings] == ["poor_backtest"]


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (4, COLUMNS, "at least 5 readings"),
        (40, ("--time", "host", "--y", "used"), "dates or numbers"),
        (40, ("--time", "date", "--y", "host"), "y must hold numbers"),
        (40, (*COLUMNS, "--by", "date"), "named twice"),
        (40, (*COLUMNS, "--horizon", "0"), "horizon must be"),
        (40, (*COLUMNS, "--horizon", "9999999"), "too far"),
        (40, (*COLUMNS, "--interval", "90"), "interval must be"),
        (40, (*COLUMNS, "--until", "nan"), "finite number"),
    ],
)
def test_bad_input_exits_with_its_cause(command, disks, rows, options, message):
    assert message in command(disks[:rows], *options, status=2).err
