"""Each loss aims at its own best prediction, and scores, intervals and commands follow it."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn import metrics

import downslope
from downslope import InputError, NetClassifier, NetRegressor
from downslope.ranking import Sweep


def skewed(rows, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.uniform(-1.5, 1.5, (rows, 3)), columns=list("abc"))
    return X, np.exp(3 + 1.5 * X.a + rng.normal(0, 0.6, rows)).rename("y")


def policies(rows, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"a": rng.uniform(-1, 1, rows), "years": rng.uniform(0.1, 4, rows)})
    return X, pd.Series(rng.poisson(X.years * np.exp(X.a)), name="y")


def frauds(rows, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, 3)), columns=list("abc"))
    return X, pd.Series(np.where(rng.logistic(size=rows) + 1.5 * X.a > 4.5, "fraud", "ok"), name="y")


@pytest.mark.parametrize(
    ("loss", "over_median"),
    [("absolute", 1), ("log", 1), ("quantile:0.9", np.exp(0.6 * norm.ppf(0.9))), ("tweedie", np.exp(0.18))],
)
def test_each_loss_finds_its_own_centre(regressor, loss, over_median, tmp_path):
    model, (X, y) = regressor(loss=loss).fit(*skewed(3000, 0)), skewed(2000, 1)
    assert np.sum(model.predict(X)) / np.sum(np.exp(3 + 1.5 * X.a)) == pytest.approx(over_median, rel=0.1)
    assert model.cv_score_ < 0.8 * model.baselines_["constant"]
    bounds = model.predict_interval(X)
    assert 0.86 < np.mean((bounds[:, 0] <= y) & (y <= bounds[:, 1])) < 0.95
    model.save(tmp_path / "m")
    np.testing.assert_array_equal(downslope.load(tmp_path / "m").predict_interval(X), bounds)


def test_exposure_scales_a_count_from_the_command_and_from_python(run, regressor):
    (X, y), (new, fresh) = policies(2000, 0), policies(2000, 1)
    X.join(y).to_csv("t.csv", index=False)
    new.join(fresh).to_csv("new.csv", index=False)
    fitted = run("fit t.csv --target y --loss poisson --exposure years --json")[1]
    assert run("predict t.downslope new.csv --out p.csv")[0] == 0
    predicted = pd.read_csv("p.csv").prediction
    assert np.median(np.abs(predicted / (new.years * np.exp(new.a)) - 1)) < 0.06
    scored = run("evaluate t.downslope new.csv --json")[1]
    assert scored["score"] == pytest.approx(metrics.mean_poisson_deviance(fresh, predicted), rel=1e-4)
    assert scored["scores"]["mae"] == pytest.approx(metrics.mean_absolute_error(fresh, predicted), rel=1e-4)
    assert scored["scores"]["r2"] == pytest.approx(metrics.r2_score(fresh, predicted), rel=1e-4)
    assert fitted["score"] == pytest.approx(scored["score"], rel=0.15)

    beside = regressor(loss="poisson").fit(X[["a"]].to_numpy(), y, exposure=X.years)
    rates = beside.predict(new[["a"]].to_numpy())
    np.testing.assert_allclose(beside.predict(new[["a"]].to_numpy(), exposure=new.years), rates * new.years)
    within = regressor(loss="poisson").fit(X, y, exposure=X.years)
    np.testing.assert_allclose(within.predict(new), rates * new.years, rtol=1e-3)
    with pytest.raises(InputError, match="'years' is blank or negative in 2,000 rows"):
        within.predict(new.assign(years=-1))


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--loss huber", "loss must be"),
        ("--loss quantile", "as in quantile:0.9"),
        ("--loss quantile:90", "between 0 and 1"),
        ("--loss absolute:2", "loss must be"),
        ("--loss poisson", "'y' is negative in 1 row"),
        ("--loss log --task classification", "for a quantity"),
        ("--exposure x", "'x' is blank, zero or negative in 1 rows"),
        ("--threshold 0.2", "needs a classifier"),
    ],
)
def test_a_loss_that_does_not_fit_is_refused(run, flags, cause):
    pd.DataFrame({"x": np.arange(20), "y": np.arange(20) - 1}).to_csv("t.csv", index=False)
    status, _, message = run(f"fit t.csv --target y {flags}")
    assert status == 2
    assert cause in message


def test_intervals_of_a_skewed_target_suit_cheap_and_dear_rows():
    model, (X, y) = NetRegressor(effort="fast").fit(*skewed(2000, 0)), skewed(5000, 1)
    predicted, (lower, upper) = model.predict(X), model.predict_interval(X).T
    assert lower.min() >= 0
    assert np.mean(upper - predicted) > 1.3 * np.mean(predicted - lower)
    covered = y.between(lower, upper).groupby(pd.qcut(X.a, 5))
    assert covered.mean().between(0.83, 0.97).all()


def test_a_mostly_zero_target_gets_nothing_negative(regressor):
    (X, y), (new, fresh) = skewed(2000, 0), skewed(3000, 1)
    model = regressor().fit(X, y * (X.index % 5 == 0))
    lower, upper = model.predict_interval(new).T
    assert model.predict(new).min() >= 0
    assert not lower.any()
    assert 0.87 < np.mean(fresh * (new.index % 5 == 0) <= upper) < 0.94


@pytest.mark.parametrize("seed", range(5))
def test_ranking_measures_agree_with_scikit_learn_through_ties_and_weights(seed):
    rng = np.random.default_rng(seed)
    chances, weights = rng.random(200).round(seed), rng.random(200)
    truth = rng.random(200) < 0.1 + 0.5 * chances
    sweep = Sweep.of(chances, truth, weights)
    assert sweep.auc == pytest.approx(metrics.roc_auc_score(truth, chances, sample_weight=weights))
    expected = metrics.average_precision_score(truth, chances, sample_weight=weights)
    assert sweep.average_precision == pytest.approx(expected)


def test_a_rare_class_is_judged_by_ranking_and_found_at_a_threshold(classifier, tmp_path):
    (X, y), (new, fresh) = frauds(4000, 0), frauds(4000, 1)
    model = classifier().fit(X, y)
    chances, truth = model.out_of_fold_.probability_fraud, y == "fraud"
    assert model.scores_["auc"] == pytest.approx(metrics.roc_auc_score(truth, chances))
    assert model.scores_["average_precision"] == pytest.approx(
        metrics.average_precision_score(truth, chances)
    )
    found = model.record_.summaries[0].detection
    assert model.summary().startswith(f"Only {truth.mean():.1%} of rows have y = fraud.")
    assert f"finds {found.found} of the {truth.sum()}" in model.summary()
    assert {"roc", "precision_recall"} <= model.figures().keys()

    likeliest = metrics.recall_score(fresh, model.predict(new), pos_label="fraud")
    flagged = model.set_params(threshold=found.threshold).predict(new)
    assert metrics.recall_score(fresh, flagged, pos_label="fraud") > likeliest + 0.1
    np.testing.assert_array_equal(flagged == "fraud", model.predict_proba(new)[:, 0] >= found.threshold)
    assert (
        metrics.recall_score(fresh, model.set_params(threshold=None).predict(new), pos_label="fraud")
        == likeliest
    )
    classifier(positive="ok", threshold=0.99).fit(X, y).save(tmp_path / "m")
    loaded = downslope.load(tmp_path / "m")
    np.testing.assert_array_equal(loaded.predict(new) == "ok", loaded.predict_proba(new)[:, 1] >= 0.99)
    with pytest.raises(InputError, match="one of 'fraud', 'ok', not 'yes'"):
        classifier(positive="yes").fit(X, y)


def test_class_weights_leave_idle_columns_screened():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1000, 100))
    model = NetClassifier(screening="strict", class_weight="balanced", effort="fast", cv=2, steps=64)
    (bag,) = model.fit(X, X[:, 0] > 1.3).record_.ensemble.bags
    basis = bag.networks.encoding.basis
    assert len(np.unique(basis.source[basis.limit[..., 0] > 0])) < 5


def test_several_yes_no_targets_get_a_probability_each(run, classifier):
    X, _ = frauds(600, 0)
    noise = np.random.default_rng(0).logistic(size=(2, 600))
    y = pd.DataFrame(
        {"leaks": (3 * X.a > noise[0]) * 1, "stalls": np.where(3 * X.b - 2 > noise[1], "yes", "no")}
    )
    X.join(y).to_csv("t.csv", index=False)
    fitted = run("fit t.csv --target leaks stalls --json")[1]
    assert (fitted["task"], len(fitted["target_scores"])) == ("classification", 2)
    assert run("predict t.downslope t.csv --out p.csv")[0] == run("report t.downslope")[0] == 0
    predicted = pd.read_csv("p.csv")
    assert metrics.log_loss(y.stalls, predicted.probability_stalls) < 0.4
    assert np.mean(predicted.prediction_stalls == y.stalls) > 0.8
    assert run("predict t.downslope t.csv --threshold 0.1 --out p.csv")[0] == 0
    assert pd.read_csv("p.csv").prediction_leaks.tolist() == (predicted.probability_leaks >= 0.1).tolist()
    assert run("evaluate t.downslope t.csv --json")[1]["scores"]["auc"] > 0.88

    model = classifier().fit(X, y)
    assert model.predict_proba(X).shape == model.predict(X).shape == (600, 2)
    assert [list(each) for each in model.classes_] == [[0, 1], ["no", "yes"]]


def test_importance_does_not_depend_on_the_units_of_several_targets(regressor, curved):
    X, y = curved()
    both = pd.DataFrame({"y": y, "z": X.c**3})
    plain, scaled = (regressor().fit(X, both * [1, factor]) for factor in (1, 2**20))
    pd.testing.assert_series_equal(plain.importances_, scaled.importances_, rtol=0.02)
    np.testing.assert_allclose(scaled.target_scores_ / plain.target_scores_, [1, 2**20], rtol=0.02)
