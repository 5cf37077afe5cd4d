"""The default blend of unlike families, and the features that it adds."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss, roc_auc_score

import downslope
from downslope import NetClassifier, NetRegressor
from downslope.search.blending import greedy_shares, joint_checks
from downslope.search.repeats import copies
from downslope.search.trials import Job
from downslope.tabular.data.builder import build_dataset
from downslope.tabular.data.dataset import Roles
from downslope.tabular.data.derived import Cross
from downslope.tabular.families import FAMILIES
from downslope.tabular.families.candidate import TableShape
from downslope.tabular.features.additive import additive_residuals
from downslope.tabular.features.collinear import collinear, faint_directions, whitening
from downslope.tabular.features.encoding import combined
from downslope.tabular.features.pairs import telling_pairs
from downslope.tabular.options import TEAM_EFFORTS, Options
from downslope.tabular.splits.folds import split
from downslope.tabular.trainer import TableTrainer


@pytest.fixture(scope="module")
def blended(curved):
    return NetRegressor().fit(*curved())


def test_the_blend_is_accurate_honest_and_described(blended, curved):
    X, y = curved(3000, seed=1)
    error = np.std(blended.predict(X) - y)
    assert error < 0.14
    assert 0.9 < blended.cv_score_ / error < 1.4
    candidates = blended.record_.validation.candidates
    assert {each.candidate.family for each in candidates} == {
        "detailed",
        "rectified",
        "crosses",
        "neighbours",
    }
    assert sum(each.share for each in candidates) == pytest.approx(1)
    assert all(FAMILIES[each.candidate.family].noun in blended.summary() for each in candidates)
    assert blended.findings_ == []
    assert "candidates" in blended.figures()


def test_it_is_saved_whole_and_a_row_does_not_depend_on_its_neighbours(blended, curved, tmp_path):
    X, _ = curved(5000, seed=1)
    blended.save(tmp_path / "m")
    together = downslope.load(tmp_path / "m").predict(X)
    np.testing.assert_array_equal(together, blended.predict(X))
    for rows in (1, 100):
        np.testing.assert_allclose(blended.predict(X[-rows:]), together[-rows:], atol=1e-4)


@pytest.mark.filterwarnings("ignore::downslope.DownslopeWarning", "error::RuntimeWarning")
def test_absurd_and_blank_rows_get_finite_predictions(blended):
    rows = pd.DataFrame({"a": [1e300, np.nan, -1e300], "b": [1e300, np.nan, 0], "c": [0, np.nan, 1e-300]})
    assert np.isfinite(blended.predict_interval(rows)).all()


def test_its_best_parameters_describe_a_plain_network(blended, curved):
    plain = NetRegressor(**blended.best_params_, cv=3).fit(*curved())
    assert [each.candidate.family for each in plain.record_.validation.candidates] == ["mlp"]
    assert plain.cv_score_ < 2 * blended.cv_score_
    assert blended.cv_results_["params"][blended.best_index_] == blended.best_params_


def test_threads_and_checkpoints_change_nothing(blended, curved, tmp_path):
    X, y = curved()
    first = NetRegressor(n_jobs=1, checkpoint=tmp_path).fit(X, y)
    resumed = NetRegressor(checkpoint=tmp_path).fit(X, y)
    assert f"Took {len(list(tmp_path.iterdir()))} finished fits" in resumed.notes_[-1]
    for model in first, resumed:
        np.testing.assert_array_equal(model.predict(X), blended.predict(X))


def test_a_time_limit_and_a_time_column_each_leave_a_good_blend(curved):
    X, y = curved()
    hurried = NetRegressor(time_limit=1).fit(X, y)
    in_order = NetRegressor(cv=2).fit(X, y, time=np.arange(400))
    assert "trained again on all the rows" in in_order.notes_[-1]
    assert min(model.score(*curved(seed=1)) for model in (hurried, in_order)) > 0.8


def test_spare_time_adds_networks(curved, monkeypatch):
    monkeypatch.setitem(TEAM_EFFORTS, "fast", TEAM_EFFORTS["fast"]._replace(spare_restarts=2))
    for limit, networks in (None, 2), (1e4, 6):
        model = NetRegressor(effort="fast", cv=2, time_limit=limit).fit(*curved())
        assert {len(bag) for bag in model.record_.ensemble.bags} == {networks}
        assert model.findings_ == []


def test_pure_noise_scores_no_better_than_a_constant():
    ratios, found = [], 0
    for seed in range(5):
        rng = np.random.default_rng(seed)
        X, y = rng.normal(size=(150, 3)), rng.normal(size=150)
        model = NetRegressor(random_state=seed).fit(X, y)
        ratios.append(model.cv_score_ / y.std())
        found += "nothing_learned" in {finding.kind for finding in model.findings_}
    assert np.mean(ratios) >= 0.995
    assert found >= 4


def test_a_folds_own_targets_never_shape_its_predictions(curved):
    X, y = curved(600)
    model = NetRegressor(
        cv=[(np.arange(200), np.arange(start, start + 100)) for start in range(200, 600, 100)]
    )
    before = model.fit(X, y).out_of_fold_.prediction
    after = model.fit(X, y.where(y.index < 500, y / 4)).out_of_fold_.prediction
    np.testing.assert_allclose(before.loc[500:], after.loc[500:], atol=1e-5)


def test_a_pair_of_large_categories_that_matters_only_together_is_found():
    rng = np.random.default_rng(0)
    first, second = rng.integers(60, size=(2, 300))[:, rng.integers(300, size=3000)]
    y = rng.random((60, 60))[first, second] > 0.5
    X = pd.DataFrame({"first": first, "second": second}).astype("category").assign(idle=rng.normal(size=3000))
    model = NetClassifier(effort="fast").fit(X[:2400], y[:2400])
    assert len(model.record_.inputs.crosses) == 1
    assert roc_auc_score(y[2400:], model.predict_proba(X[2400:])[:, 1]) > 0.95


@pytest.mark.parametrize("classes", [3, 10])
def test_the_lookup_table_does_not_grow_with_the_classes(classes):
    X, labels = pd.DataFrame({"x": np.arange(20_000.0)}), pd.DataFrame({"y": np.arange(20_000) % classes})
    dataset = build_dataset(X, Roles(labels, "classification"))
    candidate = FAMILIES["crosses"].recipes["normal"][0].sized(TableShape(20_000, 1), {})
    trainer = TableTrainer(dataset, split(dataset, 2, Options().budget, 0), [candidate], Options())
    (learner,) = trainer._learners([Job(candidate, 0)])
    assert learner.start.weights["table"].size < 2**18


def test_the_pair_behind_the_target_comes_first_and_noise_has_few():
    rng = np.random.default_rng(0)
    columns, levels = rng.lognormal(size=(6, 2000)), np.zeros(6, int)
    columns[4] = columns[1] + rng.normal(0, 0.01, 2000)
    signal = np.sign(columns[1] - columns[4])[:, None]
    (best, *_) = telling_pairs(columns, levels, signal, np.arange(6))
    assert sorted(best[:2]) == [1, 4]
    assert abs(np.corrcoef(np.sign(combined(columns, best[None])[0]), signal[:, 0])[0, 1]) == pytest.approx(1)
    assert len(telling_pairs(columns, levels, rng.normal(size=(2000, 1)), np.arange(6))) <= 1


def test_additive_residuals_leave_the_interaction_and_the_noise():
    rng = np.random.default_rng(0)
    columns = np.vstack([rng.uniform(-1, 1, (2, 3000)), rng.integers(3, size=3000)])
    rest = columns[0] * columns[1] + rng.normal(0, 0.1, 3000)
    signal = (columns[0] ** 2 + (columns[2] == 1) + rest)[:, None]
    assert np.std(additive_residuals(columns, np.array([0, 0, 3]), signal)[:, 0] - rest) < 0.06


def test_whitening_magnifies_what_collinear_columns_hide_and_not_their_noise():
    rng = np.random.default_rng(0)
    level, tilt, apart = rng.normal(size=(3, 2000))
    channels = level + np.linspace(-0.02, 0.02, 30)[:, None] * tilt + rng.normal(0, 0.001, (30, 2000))
    standard = np.vstack([channels, apart])
    chosen = collinear(standard, np.ones(31, bool))
    assert chosen.tolist() == [True] * 30 + [False]
    components = whitening(standard, chosen) @ standard
    np.testing.assert_allclose(np.cov(components), np.eye(2), atol=0.01)
    assert abs(np.corrcoef(components[1], tilt)[0, 1]) > 0.99


def test_faint_directions_are_only_what_correlated_columns_hide():
    first, hidden, apart = np.random.default_rng(0).normal(size=(3, 5000))
    standard = np.array([first, first + hidden / 5, apart])
    (component,) = faint_directions(standard, np.ones(3, bool)) @ standard
    assert component.std() == pytest.approx(1, abs=0.05)
    assert abs(np.corrcoef(component, hidden)[0, 1]) > 0.98


def test_level_means_stand_for_the_same_class_in_every_fold():
    rng = np.random.default_rng(0)
    codes = rng.permutation(np.arange(600) % 120)
    X = pd.DataFrame({"code": codes.astype(str)}).astype("category")
    model = NetClassifier(effort="fast").fit(X, codes % 5)
    assert log_loss(codes % 5, model.predict_proba(X)) < model.cv_score_


def test_rows_of_almost_no_weight_do_not_start_a_centre(curved):
    (X, y), slight = curved(), np.arange(400) % 2 == 0
    y = y.mask(slight, np.random.default_rng(0).normal(0, 100, 400))
    model = NetRegressor().fit(X, y, sample_weight=np.where(slight, 1e-6, 1))
    assert max(each.score for each in model.record_.validation.candidates) < model.baselines_["constant"]


def test_the_lookup_table_has_nothing_for_a_row_that_stands_alone():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(6, size=(3000, 6))).astype("category")
    dataset = build_dataset(X[:200], Roles(pd.DataFrame({"y": rng.normal(size=200)}), "regression"))
    candidate = FAMILIES["crosses"].recipes["normal"][0].sized(TableShape(200, 0), {})
    splits = split(dataset, 8, Options().budget, 0)
    (trial,) = TableTrainer(dataset, splits, [candidate], Options()).train([Job(candidate, 0)], None, None)
    network, seen = trial.snapshots[-1], splits.folds[0].train
    marks = network.weights | {"table": 1.0 * (network.weights["table"] != 0), "bias": 0}
    visited = FAMILIES["crosses"].forward(marks, network.encoding.encode(dataset.inputs.read(X)))[0]
    assert np.mean(visited[200:] >= np.median(visited[seen])) > 0.02


def test_no_pair_of_levels_leaves_one_row_of_a_level_exposed():
    matrix = np.random.default_rng(0).integers(40, size=(900, 2)).astype(float) // [0.2, 8]
    matrix[:, 0] += np.arange(900) % 4
    paired = Cross.of(matrix, 0, 1).codes(matrix) >= 0
    assert paired.sum() > 200
    for codes in matrix.T.astype(int):
        assert 1 not in np.bincount(codes, ~paired)[np.unique(codes[paired])]


def squared(predicted):
    return np.mean(predicted**2, axis=(-2, -1))


def test_shares_go_by_inverse_variance_and_are_pulled_level():
    errors = np.random.default_rng(0).normal(size=(2, 20_000, 1)) * np.sqrt([1, 3])[:, None, None]
    np.testing.assert_allclose(greedy_shares(errors, squared, picks=16), [0.75, 0.25], atol=0.03)
    assert 0.5 < greedy_shares(errors, squared, picks=16, pull=10)[0] < 0.7


def test_a_blend_stops_later_than_its_members_would():
    """A bias of 1 falls to 0 as independent noise grows. Alone, each is best at the first check."""
    noise = np.random.default_rng(0).normal(size=(4, 1, 5000, 1))
    members = np.array([1, 0])[:, None, None] + np.array([0, 1.2])[:, None, None] * noise
    assert list(squared(members[0]).argsort()) == [0, 1]
    assert sum(joint_checks(members, [0.25] * 4, squared)) == 3  # the least of (1 - k/4)^2 + 1.44 k/16


def test_twins_that_sometimes_disagree_are_natural_until_the_table_is_copied():
    rng = np.random.default_rng(0)
    kinds = rng.integers(400, size=600)
    X, y = rng.normal(size=(400, 2))[kinds], (kinds % 2) ^ (rng.random(600) < 0.06)
    assert copies(X, y) is None
    assert copies(np.tile(X, (2, 1)), np.tile(y, 2)) is not None
