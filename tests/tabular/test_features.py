"""The features of a fold, against their definitions."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from downslope.api.arguments import dataset_from
from downslope.tabular.encoder import Encoder
from downslope.tabular.screening import screen


def encoded(X, bins):
    rows = np.arange(len(X))
    data = dataset_from(X, np.sin(rows), False, None, None, None, None)
    encoding, emphasis = Encoder(data.rows, rows, data.inputs.raw_levels, rows, classes=0).fit([bins])[bins]
    return encoding.features(encoding.standardise(data.rows.raw)), emphasis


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
    features, emphasis = encoded(X, bins)
    assert (np.ptp(features, axis=1) > 0).all()
    is_flag = np.isin(features, [0, 1]).all(axis=1)
    centred = (features - emphasis.mean) * emphasis.gain
    assert is_flag.sum() == 1
    np.testing.assert_allclose(centred.mean(axis=1), 0, atol=1e-4)


def test_bins_rise_between_quartiles():
    features, _ = encoded(pd.DataFrame({"x": np.arange(101.0) / 7}), bins=4)
    for ramp, start in zip(features[1:], [0, 25, 50, 75], strict=True):
        expected = np.interp(np.arange(101), [start, start + 25], [-1, 1])
        np.testing.assert_allclose(ramp, expected, atol=0.03)  # the soft clip bends a ramp a little


@pytest.mark.parametrize(
    ("effect", "idle_gain"),
    [
        (lambda x: x[0] + x[1] ** 2, (0, 0.01)),
        (lambda x: x[0] * x[1], (0.1, 0.2)),
        (lambda x: x.sum(axis=0), (0.5, 1)),
    ],
    ids=["a few columns", "only jointly", "every column"],
)
def test_idle_columns_of_a_wide_table_keep_more_say_the_likelier_they_are_to_matter(effect, idle_gain):
    numbers = np.random.default_rng(0).normal(size=(100, 3000))
    signal = effect(numbers)[:, None]
    gains, _ = screen(numbers, (signal - signal.mean()) / signal.std())
    assert idle_gain[0] < np.median(gains) < idle_gain[1]
