"""Who is held out from whom."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.model_selection import GroupKFold, KFold, ShuffleSplit, StratifiedKFold, TimeSeriesSplit

from downslope import InputError
from downslope.search.splits import Fold, Splits
from downslope.tabular.data.builder import build_dataset
from downslope.tabular.data.dataset import Roles
from downslope.tabular.families.candidate import TableShape
from downslope.tabular.families.mlp import COARSE
from downslope.tabular.fitted.ensemble import map_arrays
from downslope.tabular.options import PLAIN_EFFORTS, Options
from downslope.tabular.splits.folds import split
from downslope.tabular.trainer import TableTrainer

USUAL = PLAIN_EFFORTS["normal"]


def dataset(X, y, classify=False, groups=None, time=None):
    group, time = (None if each is None else pd.Series(each) for each in (groups, time))
    task = "classification" if classify else "regression"
    return build_dataset(pd.DataFrame(X), Roles(pd.DataFrame({"y": y}), task, group=group, time=time))


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(20, 300), st.integers(3, 20), st.integers(0, 99))
def test_folds_cover_every_row_once_and_never_split_a_group(rows, subjects, seed):
    rng = np.random.default_rng(seed)
    groups = rng.permutation(rows) % subjects
    folds = split(
        dataset(rng.normal(size=(rows, 2)), rng.normal(size=rows), groups=groups), None, USUAL, seed
    ).folds
    assert sorted(np.concatenate([fold.held_out for fold in folds])) == list(range(rows))
    assert all(not set(groups[fold.train]) & set(groups[fold.held_out]) for fold in folds)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(20, 300), st.integers(2, 100), st.integers(0, 99))
def test_training_precedes_validation_and_ties_stay_together(rows, moments, seed):
    rng = np.random.default_rng(seed)
    times = rng.permutation(rows) % moments
    folds = split(
        dataset(rng.normal(size=(rows, 2)), rng.normal(size=rows), time=times), None, USUAL, seed
    ).folds
    assert all(times[fold.train].max() < times[fold.held_out].min() for fold in folds)
    assert times[folds[0].held_out].max() == times.max()


def test_classes_are_spread_evenly():
    labels = np.repeat([0, 1, 2], [150, 40, 10])
    folds = split(dataset(np.arange(200.0)[:, None], labels, classify=True), None, USUAL, 0).folds
    assert [list(np.bincount(labels[fold.held_out])) for fold in folds] == [[15, 4, 1]] * 10


def test_repeated_rows_stay_together_unless_repeats_are_natural():
    rng = np.random.default_rng(0)
    X, y = np.tile(rng.normal(size=(100, 2)), (3, 1)), np.tile(rng.normal(size=100), 3)
    assert all(
        not set(y[fold.train]) & set(y[fold.held_out]) for fold in split(dataset(X, y), 5, USUAL, 0).folds
    )
    bits = rng.integers(2, size=(300, 2))
    folds = split(dataset(bits, bits[:, 0] ^ bits[:, 1], classify=True), 10, USUAL, 0).folds
    assert [len(fold.held_out) for fold in folds] == [30] * 10


def test_held_out_rows_do_not_touch_a_folds_encoding():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {"x": rng.normal(size=400), "z": rng.normal(size=400), "few": rng.choice(list("abc"), 400)}
    )
    echoes = {f"echo{i}": X.x + rng.normal(0, 0.1, 400) for i in range(4)}
    data = dataset(X.assign(many=[f"k{i % 80}" for i in range(400)], **echoes), X.x * X.z)
    raw, actual = data.raw.copy(), data.actual.copy()
    raw[300:], actual[300:] = [1e6, 0, np.nan, 3, 1, 2, 3, 4], 99
    splits = Splits((Fold(np.arange(300), np.arange(300, 400)),), np.arange(400), "one fold")
    encodings = [
        fold.encoding
        for each in (data, replace(data, matrix=raw, actual=actual))
        for (fold,) in TableTrainer(
            each, splits, [COARSE.sized(TableShape(400, 2), {})], Options()
        ).encodings.values()
    ]
    assert encodings[0].level_means
    assert encodings[0].pairs.size
    assert encodings[0].whitening.size
    map_arrays(np.testing.assert_array_equal, *encodings)


@pytest.mark.parametrize("cv", [4, GroupKFold(4)])
def test_labels_that_belong_to_subjects_score_at_chance(classifier, cv):
    rng = np.random.default_rng(0)
    subjects = np.repeat(np.arange(40), 10)
    X, labels = rng.normal(size=(40, 3))[subjects] + rng.normal(0, 0.01, (400, 3)), (subjects % 2 == 0)
    assert classifier(cv=cv).fit(X, labels, groups=subjects).cv_score_ > 0.95 * np.log(2)
    shuffled = classifier(cv=KFold(4, shuffle=True, random_state=0))
    assert shuffled.fit(X, labels).cv_score_ < 0.8 * np.log(2)  # what the groups guard against


@pytest.mark.parametrize("how", ["time", "splitter"])
def test_a_time_series_is_refitted_to_include_its_newest_rows(regressor, curved, how):
    X, y = curved()
    X["c"] = np.arange(400.0)
    y = y + 3 * (X.c >= 340)
    model = (
        regressor(bins=8).fit(X, y, time="c")
        if how == "time"
        else regressor(bins=8, cv=TimeSeriesSplit(4)).fit(X, y)
    )
    assert np.mean((model.predict(X) - y)[360:]) > -1
    assert model.cv_score_ > 0.6  # no fold could know of the jump before it came


def test_rows_in_time_order_are_pointed_out_if_the_target_drifts(regressor, curved):
    X, y = curved()
    dated, swings = X.assign(c=pd.date_range("2020-01-01", periods=400)), 4 * np.sin(np.arange(400) / 25)
    assert regressor().fit(dated, y).findings_ == []
    for table in dated, X:
        assert "time_ordered" in [
            finding.kind for finding in regressor(bins=12).fit(table, y + swings).findings_
        ]


def test_overlapping_splits_and_a_validation_table_both_score(regressor, curved):
    (X, y), held_out = curved(), curved(200, seed=1)
    assert regressor(cv=ShuffleSplit(3, test_size=0.4, random_state=0)).fit(X, y).cv_score_ < 0.3
    model = regressor(cv=None).fit(X, y, validation=(held_out[0], held_out[1] + 1))
    assert model.cv_score_ > 0.8
    assert len(model.out_of_fold_) == 200


@pytest.mark.parametrize("classes", [("low", "high"), (0, 1)])
@pytest.mark.filterwarnings("ignore:Left out 40 rows")
def test_a_stratified_splitter_passes_over_blank_labels(classifier, curved, classes):
    X, y = curved()
    labels = pd.Series(np.array(classes)[(y > 0.7).astype(int)]).mask(X.index % 10 == 0)
    model = classifier(cv=StratifiedKFold(4)).fit(X, labels)
    assert sorted(model.out_of_fold_.index) == list(labels.dropna().index)


def test_splits_that_leak_are_refused(regressor, curved):
    X, y = curved()
    with pytest.raises(InputError, match="same rows"):
        regressor(cv=[(np.arange(300), np.arange(200, 400))]).fit(X, y)
    with pytest.raises(InputError, match="no earlier"):
        regressor(cv=KFold(3)).fit(X, y, time=np.arange(400))


def test_copies_are_found_among_columns_with_few_values():
    rng = np.random.default_rng(0)
    X, labels = rng.integers(1, 6, (200, 4)), rng.integers(2, size=200)
    folds = split(dataset(np.tile(X, (4, 1)), np.tile(labels, 4), classify=True), 5, USUAL, 0).folds
    assert all(not set(fold.train % 200) & set(fold.held_out % 200) for fold in folds)


def test_a_lone_held_out_moment_is_still_scored(regressor, curved):
    X, y = curved()
    assert regressor(cv=None).fit(X, y, time=np.arange(400) // 200).cv_score_ < 0.3


def test_validation_targets_are_matched_by_name_and_training_rows_are_no_validation(regressor, curved):
    (X, y), (fresh_X, fresh_y) = curved(), curved(seed=1)
    model, both = regressor(cv=None), pd.DataFrame({"u": y, "v": -y})
    assert (
        model.fit(X, both, validation=(fresh_X, pd.DataFrame({"v": -fresh_y, "u": fresh_y}))).cv_score_ < 0.3
    )
    with pytest.raises(InputError, match="also training rows"):
        model.fit(X, y, validation=(X, y))
