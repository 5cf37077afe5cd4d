"""Raw columns in, and surprises at prediction."""

import numpy as np
import pandas as pd
import pytest

from downslope import DownslopeWarning, InputError


@pytest.fixture(scope="module")
def shop(regressor):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "id": np.arange(400),
            "size": rng.uniform(1, 2, 400),
            "colour": rng.choice(["red", "green", "None"], 400),
            "discount": np.where(rng.random(400) < 0.3, np.nan, rng.random(400)),
            "branch": 7,
            "comment": [f"remark number {i} of many" for i in range(400)],
        }
    )
    y = X["size"] + 2 * (X.colour == "None") + 3 * X.discount.isna()
    return regressor().fit(X, y), X


def test_categories_and_blanks_are_learned_and_names_of_rows_are_left_out(shop):
    model, _ = shop
    assert model.cv_score_ < 0.1
    assert set(model.importances_.index) == {"size", "colour", "discount"}
    assert all(any(name in note for note in model.notes_) for name in ("id", "branch", "comment"))


def test_columns_are_matched_by_name(shop):
    model, X = shop
    changed = X.iloc[:, ::-1].assign(extra=1, branch=np.arange(400)).rename(columns={"size": " SIZE"})
    np.testing.assert_array_equal(model.predict(changed), model.predict(X))
    with pytest.raises(InputError, match="colour"):
        model.predict(X.drop(columns="colour"))


@pytest.mark.parametrize(
    ("column", "value", "words"),
    [
        ("colour", "blue", "never saw"),
        ("colour", None, "blank"),
        ("size", np.nan, "blank"),
        ("size", 1e300, "far"),
    ],
)
def test_a_surprise_gives_a_finite_prediction_and_a_warning(shop, column, value, words):
    model, X = shop
    rows = X[:5].copy()
    rows.loc[:1, column] = value
    with pytest.warns(DownslopeWarning, match=f"'{column}': 2 rows.*{words}"):
        assert np.isfinite(model.predict(rows)).all()


def test_a_category_with_thousands_of_levels_is_used_without_blowing_up(regressor):
    rng = np.random.default_rng(0)
    codes, effects = rng.integers(2000, size=20_000), rng.normal(size=2000)
    X = pd.DataFrame({"shop": [f"s{code}" for code in codes]})
    model = regressor().fit(X, effects[codes] + rng.normal(0, 0.3, 20_000))
    assert model.familiar_score_ < 0.5
    assert model.record_.validation.best.size < 2000


def test_dates_give_the_weekday_and_the_season(regressor):
    days = pd.Series(pd.date_range("2019-01-01", periods=1000))
    y = 2.0 * (days.dt.day_of_week == 5) + np.sin(2 * np.pi * days.dt.day_of_year / 365)
    model = regressor(bins=6).fit(pd.DataFrame({"day": days[:800]}), y[:800])
    assert np.abs(model.predict(pd.DataFrame({"day": days[800:]})) - y[800:]).mean() < 0.2


def test_a_few_telling_columns_are_found_among_hundreds(regressor):
    rng = np.random.default_rng(0)
    X = rng.uniform(-1.5, 1.5, (1000, 300))
    model = regressor(bins=6).fit(X, np.sin(2 * X[:, 7]) + X[:, 200] ** 2 + rng.normal(0, 0.1, 1000))
    assert model.cv_score_ < 0.3 * model.baselines_["linear"]
    assert set(model.importances_.index[:2]) == {"x7", "x200"}


def test_a_frame_that_could_be_fitted_can_be_predicted(regressor, curved):
    X, y = curved()
    X = X.assign(a=X.a.round(2).astype(str).mask(X.index == 5, "<0.1"))
    with pytest.warns(DownslopeWarning, match="<0.1"):
        assert regressor().fit(X, y).score(X, y) > 0.9


@pytest.mark.parametrize(
    ("labels", "classes"),
    [(["a", "b", np.nan] * 40, ["a", "b"]), (pd.array([0, 1, None] * 40, "Int64"), [0, 1])],
)
def test_blank_labels_are_no_class_and_change_no_type(classifier, curved, labels, classes):
    with pytest.warns(DownslopeWarning, match="Left out 40 rows with a blank target"):
        assert repr(classifier().fit(curved(120)[0], labels).classes_.tolist()) == repr(classes)


def test_fine_bins_resolve_the_few_rows_that_are_not_zero(regressor):
    rng = np.random.default_rng(0)
    x = rng.integers(1, 21, 3000) * (rng.random(3000) < 0.08)
    model = regressor(bins=64, steps=600).fit(x[:, None], x % 2)
    assert model.cv_score_ < 0.3 * model.baselines_["constant"]
