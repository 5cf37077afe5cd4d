"""Each demo runs from an empty folder, and shows what it sets out to show."""

import re

import numpy as np
import pytest

import downslope
from downslope.cli import main
from downslope.demos import DEMOS, hidden_size, overfitting, run_demo
from downslope.demos.forecast import CAPACITY, usage
from downslope.demos.tapes import USAGE

pytestmark = pytest.mark.filterwarnings("error")


def headlines(name, folder):
    page, path = run_demo(name, folder)
    assert path.read_text(encoding="utf-8").count("<svg") == len(page.charts) > 2
    return {headline.label: headline.value for headline in page.headlines}


def number(text):
    return float(re.search(r"[\d.]+", text.replace(",", ""))[0])


def test_the_default_demo_fits_real_data_and_says_where_it_wrote(tmp_path, monkeypatch, capsys):
    whole = downslope.NetClassifier
    monkeypatch.setattr(downslope, "NetClassifier", lambda: whole(hidden=(16,), bins=0, cv=2, steps=200))
    monkeypatch.chdir(tmp_path)
    assert main(["demo"]) == 0
    monkeypatch.undo()
    printed = capsys.readouterr().out
    assert number(printed.split(" right ")[1]) > 90
    assert "Confusion matrix" in (tmp_path / printed.split("Page: ")[1].strip()).read_text(encoding="utf-8")
    assert list(downslope.load(tmp_path / "downslope-demo" / "table.downslope").classes_) == list(range(10))


def test_the_tapes_run_out_where_least_squares_says(tmp_path):
    slope, intercept = np.polyfit(USAGE["week"], USAGE["tapes"], 1)
    assert headlines("tapes", tmp_path)["Reaches 40"] == f"week {(40 - intercept) / slope:.2f}"


def test_the_forecast_names_the_disk_that_fills_first_and_the_day(tmp_path):
    filled = (usage() >= CAPACITY).idxmax()
    assert headlines("forecast", tmp_path) == {f"{filled.idxmin()} reaches 1,000": f"{filled.min():%Y-%m-%d}"}


def test_each_learning_rate_lives_up_to_its_name(tmp_path):
    shown = headlines("learning-rate", tmp_path)
    assert (shown["Too small"], shown["Too large"]) == ("unfinished", "diverged")
    assert number(shown["Adaptive"]) < number(shown["About right"])


def test_momentum_and_restarts_find_the_deepest_valley(tmp_path):
    shown = headlines("momentum", tmp_path)
    x = np.linspace(-9, 9, 100_000)
    lowest = np.min(1 + 0.08 * x**2 - 0.55 * np.cos(1.9 * (x - 0.4)))
    assert shown["Momentum"] == shown["Restarts"] == f"{lowest:.3f}"
    assert number(shown["Plain descent"]) > lowest + 1
    assert (tmp_path / "momentum.html").read_text(encoding="utf-8").count("<animateMotion") == 14


def test_stopping_in_time_beats_training_too_long(tmp_path, monkeypatch):
    monkeypatch.setattr(overfitting, "LENGTHS", (64, 4096))
    shown = headlines("overfitting", tmp_path)
    assert shown["Where to stop"] == "64 steps"
    assert number(shown["Stopped in time"]) > number(shown["Trained too long"]) + 4


def test_cross_validation_finds_a_size_that_reaches_the_noise(tmp_path, monkeypatch):
    monkeypatch.setattr(hidden_size, "SIZES", (1, 8))
    monkeypatch.setattr(hidden_size, "FOLDS", 3)
    shown = headlines("hidden-size", tmp_path)
    assert shown["Enough"] == "8 neurons"
    assert number(shown["Lowest error"]) == pytest.approx(hidden_size.NOISE, rel=0.25)


def test_the_help_and_the_refusal_list_every_demo(tmp_path, capsys):
    assert main(["demo", "--help"]) == 0
    assert main(["demo", "nonesuch", "--out", str(tmp_path / "new")]) == 2
    printed = capsys.readouterr()
    assert all(name in printed.out and name in printed.err for name in DEMOS)
    assert not (tmp_path / "new").exists()


def test_a_file_is_not_taken_for_the_folder(tmp_path, capsys):
    (taken := tmp_path / "notes.txt").write_text("mine")
    assert main(["demo", "tapes", "--out", str(taken)]) == 2
    assert "it is a file" in capsys.readouterr().err
    assert taken.read_text() == "mine"
