"""The features of a fold, against their definitions."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from downslope import NetRegressor
from downslope.tabular.data.builder import build_dataset
from downslope.tabular.data.dataset import Roles
from downslope.tabular.features.encoder import Encoder, FeatureSpec, TrainingColumns


def encoded(X, bins):
    rows, spec = np.arange(len(X)), FeatureSpec(bins or 0, linear=bins is None)
    data = build_dataset(X, Roles(pd.DataFrame({"y": np.sin(rows)}), "regression"))
    given = TrainingColumns(data.raw, data.inputs.raw_levels, 0, rows, data.actual, data.weights, rows)
    encoding, scaling, _ = Encoder(given).fit(spec)
    return encoding.encode(data.raw), scaling


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.integers(30, 300), st.sampled_from([None, 0, 1, 3, 32, 64]), st.integers(0, 99))
def test_every_feature_varies_and_has_the_mean_that_training_subtracts(rows, bins, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "skewed": rng.lognormal(size=rows),
            "tied": rng.integers(4, size=rows).astype(float),
            "mostly_zero": rng.normal(size=rows) * (np.arange(rows) % 4 == 0),
            "patchy": np.where(np.arange(rows) % 3, rng.normal(size=rows), np.nan),
            "level": rng.choice(["a", "b", "c"], rows),
        }
    )
    features, scaling = encoded(X, bins)
    assert (np.ptp(features, axis=1) > 0).all()
    is_flag = np.isin(features, [0, 1]).all(axis=1)
    centred = (features - scaling.mean) * scaling.gain
    assert is_flag.sum() == 1
    np.testing.assert_allclose(centred.mean(axis=1), 0, atol=1e-4)


def test_bins_rise_between_quartiles():
    features, _ = encoded(pd.DataFrame({"x": np.arange(101.0) / 7}), bins=4)
    for ramp, start in zip(features[1:], [0, 25, 50, 75], strict=True):
        expected = np.interp(np.arange(101), [start, start + 25], [-1, 1])
        np.testing.assert_allclose(ramp, expected, atol=0.03)  # the soft clip bends a ramp a little


@pytest.mark.parametrize(
    ("effect", "screening", "most_error"),
    [(lambda x: x[0] + x[1] * x[2], "mild", 0.5), (lambda x: np.sin(2 * x[0]) + x[1], "strict", 0.27)],
    ids=["two columns matter only jointly", "two columns matter alone"],
)
def test_on_a_wide_table_the_race_finds_how_hard_to_screen(effect, screening, most_error):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1600, 70))
    y = effect(X.T) + rng.normal(0, 0.2, 1600)
    model = NetRegressor(cv=3, optimizer="adam").fit(X[:600], y[:600])
    assert model.best_params_["screening"] == screening
    assert np.std(model.predict(X[600:]) - y[600:]) < most_error


@pytest.mark.filterwarnings("ignore:.*far outside")
def test_the_linear_baseline_takes_the_place_of_networks_that_it_beats():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(120, 70))
    model = NetRegressor(cv=10, effort="fast").fit(X, X.sum(axis=1))
    assert "The final model is linear" in model.summary()
    np.testing.assert_allclose(model.predict(X[:5] * 2), X[:5].sum(axis=1) * 2, atol=0.01)


def test_strict_screening_of_pure_noise_leaves_a_constant(regressor):
    rng = np.random.default_rng(0)
    model = regressor(screening="strict").fit(rng.normal(size=(200, 70)), rng.normal(size=200))
    assert np.ptp(model.predict(rng.normal(size=(100, 70)))) < 1e-6
