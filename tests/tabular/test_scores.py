"""The reported score can be trusted."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import log_loss, r2_score, recall_score, root_mean_squared_error
from sklearn.model_selection import KFold, cross_val_predict

from downslope import NetRegressor


def kinds(model):
    return {finding.kind for finding in model.findings_}


def test_pure_noise_is_not_learned_however_many_candidates_race():
    ratios, found = [], 0
    for seed in range(6):
        rng = np.random.default_rng(seed)
        X, y = rng.normal(size=(120, 20)), rng.normal(size=120)
        model = NetRegressor(hidden=(16,), bins=3, random_state=seed).fit(X, y)
        assert model.record_.validation.raced
        ratios.append(model.cv_score_ / y.std())
        found += "nothing_learned" in kinds(model)
    assert np.mean(ratios) >= 0.995
    assert found >= 5


def test_the_score_is_that_of_the_out_of_fold_predictions_and_holds_on_fresh_rows(regressor, curved):
    (X, y), (fresh_X, fresh_y) = curved(), curved(2000, seed=1)
    model = regressor().fit(X, y)
    assert list(model.out_of_fold_.index) == list(range(len(y)))
    assert model.cv_score_ == pytest.approx(root_mean_squared_error(y, model.out_of_fold_.prediction))
    assert 0.9 < model.cv_score_ / root_mean_squared_error(fresh_y, model.predict(fresh_X)) < 1.3
    assert model.cv_score_ < 0.25
    assert model.findings_ == []
    assert list(model.importances_.index[-1:]) == ["c"]


def test_baselines_agree_with_scikit_learn(regressor, classifier, curved):
    X, y = curved()
    folds = KFold(4, shuffle=True, random_state=0)
    baselines = regressor(cv=folds).fit(X, y).baselines_
    linear = root_mean_squared_error(y, cross_val_predict(LinearRegression(), X, y, cv=folds))
    assert baselines["linear"] == pytest.approx(linear, rel=0.01)
    assert baselines["constant"] == pytest.approx(y.std(), rel=0.01)

    labels = y > y.median()
    baselines = classifier(cv=folds).fit(X, labels).baselines_
    chances = cross_val_predict(LogisticRegression(), X, labels, cv=folds, method="predict_proba")
    assert baselines["linear"] == pytest.approx(log_loss(labels, chances), rel=0.02)
    assert baselines["constant"] == pytest.approx(np.log(2), rel=0.01)


@pytest.mark.parametrize(
    "settings", [{"early_stopping": False}, {"steps": 640}, {"steps": 640, "restarts": 2}], ids=str
)
def test_a_folds_own_targets_never_shape_its_predictions(regressor, curved, settings):
    """Other folds train on these rows, so the design is one fixed training set and four held-out parts."""
    X, y = curved(600)
    splits = [(np.arange(200), np.arange(start, start + 100)) for start in range(200, 600, 100)]
    model = regressor(
        cv=splits, hidden=(32,), learning_rate=[0.003, 0.03], **settings
    )  # too large to be packed
    before = model.fit(X, y).out_of_fold_.prediction
    after = model.fit(X, y.where(y.index < 500, -y)).out_of_fold_.prediction
    np.testing.assert_allclose(before.loc[500:], after.loc[500:], atol=1e-5)


@pytest.mark.parametrize(("scale", "shift"), [(1e6, 0), (1e-6, 0), (1, 1e9)])
def test_the_targets_units_do_not_matter(regressor, curved, scale, shift):
    X, y = curved()
    plain = r2_score(y, regressor().fit(X, y).predict(X))
    moved = y * scale + shift
    assert r2_score(moved, regressor().fit(X, moved).predict(X)) == pytest.approx(plain, abs=0.01)


def test_two_targets_far_apart_in_scale_are_both_fitted(regressor, curved):
    X, y = curved()
    both = pd.DataFrame({"large": y * 1e6, "small": X.c**2})
    model = regressor().fit(X, both)
    assert min(r2_score(both, model.predict(X), multioutput="raw_values")) > 0.9
    assert model.predict_interval(X[:5]).shape == (5, 2, 2)
    assert "for small" in model.summary()


def test_zero_weight_rows_change_nothing(regressor, curved):
    X, y = curved()
    junk = pd.DataFrame({"a": ["junk"] * 50, "b": 1e30, "c": np.nan})
    padded = regressor().fit(
        pd.concat([junk, X]), np.r_[np.full(50, np.inf), y], np.r_[np.zeros(50), np.ones(400)]
    )
    clean = regressor().fit(X, y)
    assert padded.cv_score_ == clean.cv_score_
    np.testing.assert_array_equal(padded.predict(X), clean.predict(X))


def test_weights_decide_the_fit_and_the_score(regressor, curved):
    X, y = curved()
    trusted = np.arange(len(y)) % 2 == 0
    y, weights = y + 10 * ~trusted, np.where(trusted, 1, 1e-4)
    model = regressor().fit(X, y, sample_weight=weights)
    assert root_mean_squared_error(y[trusted], model.predict(X[trusted])) < 0.3
    expected = root_mean_squared_error(y, model.out_of_fold_.prediction, sample_weight=weights)
    assert model.cv_score_ == pytest.approx(expected)


def test_a_linear_relation_is_called_one():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(80, 3))
    model = NetRegressor(effort="fast").fit(X, X @ [1, 2, -1] + rng.normal(0, 0.3, 80))
    assert model.cv_score_ < 1.05 * model.baselines_["linear"]
    assert kinds(model) == {"line_is_enough"}


def test_rare_classes_are_learned_and_balancing_raises_their_recall(classifier):
    rng = np.random.default_rng(0)
    labels = np.arange(3000) < 30
    X = rng.normal(size=(3000, 3)) + 1.2 * labels[:, None]
    plain, balanced = classifier().fit(X, labels), classifier(class_weight="balanced").fit(X, labels)
    assert plain.cv_score_ < 0.85 * plain.baselines_["constant"]
    assert recall_score(labels, balanced.predict(X)) > recall_score(labels, plain.predict(X)) + 0.3


def test_a_class_with_one_row_is_kept(classifier, curved):
    X, y = curved()
    labels = np.where(y > 1, "high", "low").astype(object)
    labels[7] = "odd"
    model = classifier().fit(X, labels)
    assert list(model.classes_) == ["high", "low", "odd"]
    assert model.predict_proba(X).shape == (400, 3)
    np.testing.assert_allclose(model.predict_proba(X).sum(axis=1), 1)
    assert np.isfinite(model.cv_score_)


def test_a_table_sorted_by_class_scores_like_a_shuffled_one(classifier, curved):
    X, y = curved(800)
    labels, order = (y > 1).to_numpy(), np.argsort(y > 1, kind="stable")
    ordered = classifier().fit(X.iloc[order], labels[order])
    assert ordered.cv_score_ == pytest.approx(classifier().fit(X, labels).cv_score_, abs=0.03)
    assert "time_ordered" not in kinds(ordered)


def test_probabilities_are_calibrated(classifier):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(6000, 3))
    truth = 1 / (1 + np.exp(-2 * np.sin(X[:, 0]) - X[:, 1]))
    model = classifier().fit(X[:3000], rng.random(3000) < truth[:3000])
    assert np.abs(model.predict_proba(X[3000:])[:, 1] - truth[3000:]).mean() < 0.04


def test_intervals_cover_and_follow_the_noise(regressor):
    rng = np.random.default_rng(0)
    X = rng.uniform(0, 1, (6000, 3))
    y = np.sin(5 * X[:, 0]) + rng.normal(size=6000) * (0.1 + X[:, 1])
    lower, upper = regressor().fit(X[:1000], y[:1000]).predict_interval(X[1000:], 0.9).T
    assert 0.87 <= np.mean((lower <= y[1000:]) & (y[1000:] <= upper)) <= 0.93
    widths, noise = upper - lower, X[1000:, 1]
    assert widths[noise > 0.8].mean() > 2 * widths[noise < 0.2].mean()


@pytest.mark.parametrize("leak", [lambda y: 3 - 2 * y, np.exp])
def test_a_column_that_leaks_the_target_is_named(regressor, classifier, curved, leak):
    X, y = curved()
    for model in regressor().fit(X.assign(c=leak(y)), y), classifier().fit(X.assign(c=leak(y > 1)), y > 1):
        (finding,) = (finding for finding in model.findings_ if finding.kind == "leak")
        assert "'c'" in finding.message


def test_many_rare_classes_of_noise_are_not_learned(classifier):
    rng = np.random.default_rng(1)
    assert "nothing_learned" in kinds(
        classifier().fit(rng.normal(size=(300, 3)), rng.integers(100, size=300))
    )


def test_a_category_that_names_a_numeric_target_is_a_leak(regressor, curved):
    X, y = curved()
    assert "leak" in kinds(regressor().fit(X.assign(c=[f"L{value}" for value in y.round()]), y.round()))
