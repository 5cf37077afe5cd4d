"""The score and the intervals hold on new rows, also where rows depend on each other."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import downslope
from downslope import NetClassifier, NetRegressor
from downslope.tabular.data.builder import build_dataset
from downslope.tabular.data.dataset import Roles
from downslope.tabular.splits.near_copies import near_copies
from downslope.tabular.splits.probes import find_dependence

pytestmark = pytest.mark.filterwarnings("ignore::downslope.DownslopeWarning")


def tried(model, X, y):
    """The error on new rows, and the share of them inside their 90% intervals."""
    lower, upper = model.predict_interval(X).T
    return np.sqrt(np.mean((model.predict(X) - y) ** 2)), np.mean((lower <= y) & (y <= upper))


def assert_honest(model, X, y):
    error, covered = tried(model, X, y)
    assert 0.75 < model.cv_score_ / error < 1.6
    assert covered > 0.78


def patients(seed, count=100, visits=8):
    rng, who = np.random.default_rng(seed), np.repeat(np.arange(count), visits)
    X = pd.DataFrame(
        {
            "patient": [f"P{seed}-{each}" for each in who],
            "age": rng.uniform(20, 80, count)[who],
            "dose": rng.uniform(0, 10, len(who)),
        }
    )
    return X, X.age / 10 + X.dose + rng.normal(0, 3, count)[who] + rng.normal(0, 0.5, len(who))


def specimens(seed, count=150):
    rng = np.random.default_rng(seed)
    X = np.repeat(rng.normal(size=(count, 5)), 4, axis=0)
    y = 2 * X[:, 0] + np.repeat(rng.normal(0, 3, count), 4) + rng.normal(0, 0.3, len(X))
    return pd.DataFrame(X + rng.normal(0, 0.02, X.shape)), y


def days(seed, drift=0.0, trend=0.0):
    """600 days, of which the first 400 are for training."""
    rng = np.random.default_rng(seed)
    day = np.repeat(np.arange(600), 2)
    X = pd.DataFrame({"day": day, "heat": rng.uniform(-2, 2, 1200)})
    swings = drift * lfilter([np.sqrt(1 - 0.8**2)], [1, -0.8], rng.normal(size=600))[day]
    y = 100 + 5 * X.heat**2 + swings + trend * day + rng.normal(size=1200)
    return X[:800], y[:800], X[800:], y[800:]


def built(X, y):
    return build_dataset(pd.DataFrame(X), Roles(pd.DataFrame({"y": y}), "regression"))


def test_undeclared_subjects_get_both_scores_and_intervals_that_follow_the_row(tmp_path):
    X, y = patients(0, visits=10)
    later = X.index % 10 >= 8
    model = NetRegressor(effort="fast").fit(X[~later], y[~later])
    model.save(tmp_path / "m")
    assert_honest(downslope.load(tmp_path / "m"), *patients(1))
    error, covered = tried(model, X[later], y[later])
    assert model.familiar_score_ == pytest.approx(error, rel=0.3)
    assert model.familiar_score_ < model.cv_score_ / 2
    assert 0.8 < covered < 0.99
    assert [each.columns for each in model.findings_ if each.kind == "dependent_rows"] == [("patient",)]
    assert "each 'patient' is new" in model.summary()
    held_out = model.out_of_fold_.prediction
    assert np.sqrt(np.mean((held_out - y[~later].to_numpy()[held_out.index]) ** 2)) == pytest.approx(
        model.cv_score_
    )


def test_a_classifier_of_subjects_with_random_labels_scores_at_chance():
    X, _ = patients(0)
    model = NetClassifier(effort="fast").fit(X, np.repeat(np.random.default_rng(1).random(100) < 0.5, 8))
    assert model.scores_["auc"] < 0.7
    assert model.familiar_score_ < 0.3


def test_an_ignored_subject_column_still_keeps_its_rows_together(run):
    X, y = patients(0)
    X.assign(y=y).to_csv("t.csv", index=False)
    ignored, grouped = (
        run(f"fit t.csv --target y --{flag} patient --json")[1] for flag in ("ignore", "group")
    )
    assert ignored["score"] == pytest.approx(grouped["score"], rel=0.1)
    assert "Rows that share 'patient' are alike, so they were kept in one fold." in ignored["notes"]


def test_near_copies_stay_in_one_fold():
    clusters = near_copies(built(*specimens(0)))
    assert (np.ptp(clusters.reshape(-1, 4), axis=1) == 0).all()
    assert clusters.max() > 130
    assert_honest(NetRegressor(effort="fast").fit(*specimens(0)), *specimens(1, 500))


@pytest.mark.parametrize("time", [None, "day"])
def test_drift_is_scored_on_later_rows(time):
    X, y, later, truth = days(0, drift=6)
    model = NetRegressor(effort="fast").fit(X, y, time=time)
    assert_honest(model, later, truth)
    assert tried(model, later, truth)[0] < 1.3 * np.std(truth - 5 * later.heat**2)
    assert "timeline" in model.figures()


@pytest.mark.parametrize("time", [None, "day"])
def test_a_trend_is_carried_forward(time, tmp_path):
    X, y, later, truth = days(0, trend=0.2)
    NetRegressor(effort="fast").fit(X, y, time=time).save(tmp_path / "m")
    model = downslope.load(tmp_path / "m")
    assert tried(model, later, truth)[0] < 1.4
    assert_honest(model, later, truth)
    assert any("trend in 'day'" in note for note in model.notes_)


def test_the_latest_level_holds_after_a_step():
    X, y, later, truth = days(0)
    model = NetRegressor(effort="fast").fit(X, y + 20 * (X.day > 150), time="day")
    assert tried(model, later, truth + 20)[0] < 2.5


@pytest.mark.parametrize("seed", range(6))
def test_independent_rows_raise_no_alarm(seed):
    (X, y, *_), rng = days(seed), np.random.default_rng(seed)
    X = X.assign(
        shop=rng.integers(60, size=800).astype(str), size=rng.integers(40, size=800), z=rng.normal(size=800)
    )
    dataset = built(X.astype({"shop": "category"}), y + X.z * rng.standard_t(3, 800))
    assert (dataset.clock, dataset.inputs.codes) == (None, ())
    assert near_copies(dataset) is None
    assert find_dependence(dataset, 0) is None


@pytest.mark.parametrize("leak", ["blanks", "nearly", "nearly, of a quantity"])
def test_leaks_through_blanks_and_near_agreement_are_named(classifier, regressor, curved, leak):
    (X, y), rng = curved(), np.random.default_rng(0)
    left, stray = y > 1.3, np.arange(400) % 100 == 0
    X["c"] = {"blanks": X.c.where(left), "nearly": left ^ stray}.get(
        leak, y.mask(stray, rng.normal(size=400))
    )
    model = regressor().fit(X, y) if "quantity" in leak else classifier().fit(X, left)
    assert [each.columns for each in model.findings_ if each.kind == "leak"] == [("c",)]


@pytest.mark.parametrize("seed", range(3))
def test_a_table_sorted_by_a_quantity_or_a_subject_is_no_time_series(seed):
    rng = np.random.default_rng(seed)
    area = np.sort(rng.integers(20, 200, 800))
    assert built({"area": area}, 30 * np.log(area) + rng.normal(size=800)).clock is None
    X, y = patients(seed)
    numbered = built(X.assign(patient=1000 + X.index // 8), y)
    assert numbered.clock is None
    assert find_dependence(numbered, 0).column == 0


@pytest.mark.parametrize("seed", range(3))
def test_day_numbers_are_found_in_any_order_and_under_any_name(seed):
    X, y, *_ = days(seed, drift=6)
    X = X.rename(columns={"day": "n"})
    for rows in (
        X.sample(frac=1, random_state=0).index,
        X.sample(frac=0.8, random_state=0).index.sort_values(),
    ):
        assert built(X.loc[rows].reset_index(drop=True), y[rows].to_numpy()).clock.drifts


def test_a_random_walk_seldom_gets_a_trend_and_mostly_keeps_its_level():
    walks = np.random.default_rng(0).normal(size=(40, 400)).cumsum(axis=1)
    clocks = [built({"day": np.arange(400)}, walk).clock for walk in walks]
    assert sum(clock.has_trend for clock in clocks) <= 2
    assert np.median([clock.lasting for clock in clocks]) >= 0.5


def test_a_few_subjects_are_told_by_their_traits():
    X, y = patients(0, count=12, visits=40)
    assert find_dependence(built(X, y), 0).column == 0
    assert find_dependence(built(X.drop(columns="age"), y), 0) is None
