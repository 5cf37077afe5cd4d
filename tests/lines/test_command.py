"""`downslope line`, and the saved line."""

import shlex
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from downslope import DownslopeWarning, Line, fit_line, storage
from downslope.cli import main
from downslope.lines.drawing import band, surface
from downslope.lines.record import KIND, FittedLine

COLUMNS = ("--x", "Week", "--y", "tapes")


@pytest.fixture
def text(weeks, tapes):
    return pd.DataFrame({"week": weeks, "tapes": tapes}).to_csv(index=False)


def test_json_holds_the_fit_and_the_answers(line_json, text):
    result = line_json(text, *COLUMNS, "--until", "40", "--at", "20", "-1.5")
    assert (result["intercept"], *result["coefficients"]) == pytest.approx((14.5604, 1.01099), rel=1e-5)
    assert result["reaches"]["latest"] == pytest.approx(31.43, abs=0.005)
    assert [each["prediction"] for each in result["predictions"]] == pytest.approx(
        [34.7802, 13.044], abs=1e-3
    )
    assert (result["converged"], result["findings"]) == (True, [])


def test_at_takes_a_point_where_the_file_has_decimal_commas(line_json):
    result = line_json("x;y\n0,5;1\n1,5;3\n2,5;5\n", "--x", "x", "--y", "y", "--at", "1.250")
    assert result["predictions"][0]["prediction"] == pytest.approx(2.5)


def test_dates_in_give_a_date_out(line_json):
    rows = "".join(f"{day}/03/2024,{2 * day}\n" for day in range(10, 20))
    result = line_json(
        f"day,used\n{rows}", "--x", "day", "--y", "used", "--until", "50", "--at", "01/04/2024"
    )
    assert pd.Timestamp(result["reaches"]["x"]) == pd.Timestamp("2024-03-25")
    assert result["predictions"][0]["prediction"] == pytest.approx(64)


def test_a_diverged_line_is_neither_shown_nor_saved(line_json, text, tmp_path):
    model = tmp_path / "line.downslope"
    model.write_text("an earlier model")
    options = "--learning-rate", "0.03", "--no-recovery", "--until", "40", "--out", str(model)
    result = line_json(text, *COLUMNS, *options)
    assert (result["converged"], result["intercept"], result["reaches"]) == (False, None, None)
    assert [finding["kind"] for finding in result["findings"]] == ["diverged"]
    assert model.read_text() == "an earlier model"


def test_the_default_run_prints_words_and_writes_only_a_report(text, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "use.csv").write_text(text)
    assert main(["line", "use.csv", *COLUMNS, "--until", "40"]) == 0
    assert "reaches 40 at week 25.16 (95% range: 21.42 to 31.43)" in capsys.readouterr().out
    assert sorted(path.name for path in tmp_path.iterdir()) == ["use-line.html", "use.csv"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--x", "weak", "--y", "tapes"), "Did you mean 'week'"),
        (("--x", "week", "--y", "week"), "named twice"),
        ((*COLUMNS, "--at", "soon"), "soon"),
        ((*COLUMNS, "--optimizer", "lion"), "optimizer must be"),
    ],
)
def test_bad_options_exit_with_a_message(text, tmp_path, capsys, options, message):
    (tmp_path / "use.csv").write_text(text)
    assert main(["line", str(tmp_path / "use.csv"), "--no-report", *options]) == 2
    assert message in capsys.readouterr().err


def test_a_saved_line_says_the_same_and_needs_no_jax(weeks, tapes, tmp_path):
    line, path = (
        fit_line(pd.Series(weeks, name="week"), tapes, until=40, at=[20]),
        tmp_path / "line.downslope",
    )
    line.save(path)
    loaded = Line(storage.load(path, KIND, FittedLine))
    assert (str(loaded), loaded.reaches(50)) == (str(line), line.reaches(50))
    with pytest.warns(DownslopeWarning, match="blank in 1"):
        rmse = loaded.record.evaluate(pd.DataFrame({"y": [*tapes, 0], "Week": [*weeks, None]}))
    assert rmse == pytest.approx(np.sqrt(2 * line.cost))
    code = "import sys, downslope.api.line; sys.exit('jax' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_the_pictures_cover_the_forecast_and_the_minimum(weeks, tapes):
    record = fit_line(weeks, tapes, until=40).record
    edge = band(record)
    assert edge.mean[-1] - edge.trend_margin[-1] == pytest.approx(40)
    assert record.cost <= surface(record).cost.min() < 1.02 * record.cost


def test_pooled_hosts_get_a_forecast_command_that_runs(line_json, capsys):
    rows = "".join(f"2024-01-{day:02},a,{9 * day}\n2024-01-{day:02},b,{50 - day}\n" for day in range(1, 21))
    result = line_json(f"the day,host,used\n{rows}", "--x", "the day", "--y", "used", "--until", "270")
    assert result["summary"][0].startswith("A line is the wrong shape")
    assert main([*shlex.split(result["summary"][1])[1:], "--no-report"]) == 0
    assert "reaches 270 on 2024-01-30" in " ".join(capsys.readouterr().out.split())


def test_replicates_are_not_taken_for_several_series(line_json):
    noise = iter(np.random.default_rng(0).normal(size=30))
    rows = "".join(f"{dose},{copy},{dose + next(noise)}\n" for dose in range(10) for copy in "abc")
    assert line_json(f"dose,copy,y\n{rows}", "--x", "dose", "--y", "y")["findings"] == []


def test_the_default_step_is_the_loops_own_without_jax(weeks, tapes):
    alone, looped = (fit_line(weeks, tapes, **given).history for given in ({}, {"optimizer": "sgd"}))
    for curve in ("steps", "train_loss", "rate", "gradient_norm", "path"):
        np.testing.assert_allclose(getattr(alone, curve), getattr(looped, curve), atol=1e-12)
    code = "import sys, downslope; downslope.fit_line([1, 2, 3], [2, 3, 5]); sys.exit('jax' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
