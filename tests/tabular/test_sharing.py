"""A model and its report can be handed to someone who may not see the table."""

import copy
import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy

import downslope
from downslope.tabular.features.levels import level_means

QUICK = "--hidden 16 --bins 3 --steps 200 --effort fast"
SECRETS = "Prepared for Q. Example", "ask stray@example.org", "Source: ledger 77"


@pytest.fixture
def payroll(run):
    rng = np.random.default_rng(0)
    team, years = rng.integers(4, size=300), rng.uniform(0, 30, 300).round(1)
    frame = pd.DataFrame(
        {"manager": [f"boss{number}@example.org" for number in team], "years": years.astype(str)}
    )
    frame["salary"] = (4e4 + 9e3 * team + 700 * years + rng.normal(0, 900, 300)).round(2)
    frame.loc[:19, "manager"] = [f"once{number}@example.org" for number in range(20)]
    frame.loc[30, "years"] = SECRETS[1]
    Path("t.csv").write_text(f"{SECRETS[0]}\n{frame.to_csv(index=False)}{SECRETS[2]}\n")
    return frame


def share_held(values, path):
    """Of the values, in any tensor of the file."""
    numbers = np.concatenate(
        [each.ravel().astype(float) for each in safetensors.numpy.load_file(path).values()]
    )
    return np.mean([np.abs(numbers - value).min() < 0.006 for value in values])


def test_neither_file_holds_a_target_a_one_off_label_or_a_quoted_cell(run, payroll):
    status, fitted, _ = run(f"fit t.csv --target salary {QUICK} --json")
    assert status == 0
    assert all(secret in str(fitted) for secret in SECRETS)
    assert fitted["importance"]["manager"] > 1000
    first = Path("t.html").read_bytes()
    assert run("report t.downslope")[0] == 0
    assert Path("t.html").read_bytes() == first
    for data in (first, Path("t.downslope").read_bytes()):
        assert not [secret for secret in (*SECRETS, "once1") if secret.encode() in data]
        assert b"boss1@" in data
    assert share_held(payroll.salary, "t.downslope") == 0

    chart = re.search(r'id="predictions".*?</svg>', first.decode(), re.DOTALL)[0]
    assert 10 < len(set(re.findall(r'<use [^>]*? y="([\d.]+)"', chart))) < 60


def test_two_inputs_are_not_kept_as_rows(run, payroll):
    payroll.assign(years=np.arange(300) % 31, high=payroll.salary > 6e4).to_csv("t.csv", index=False)
    assert run(f"fit t.csv --target high --ignore manager {QUICK}")[0] == 0
    assert "Decision boundary" in Path("t.html").read_text(encoding="utf-8")
    assert (
        share_held(payroll.salary, "t.downslope") <= (2 + 5 + 16) / 300
    )  # the range, medians, an effect's steps


def test_a_level_mean_is_never_one_rows_target():
    means = level_means(np.array([0, 1, 1.0]), np.array([[5.0], [1.0], [4.0]]), np.ones(3), levels=2, prior=3)
    np.testing.assert_allclose(means, [[0, 1, 0], [0, np.log(3), 0]], rtol=1e-6)


def test_folds_share_their_level_means_since_differences_would_be_targets(regressor):
    rng = np.random.default_rng(0)
    teams, effects = np.arange(300) % 60, rng.normal(size=60)
    X = pd.DataFrame({"team": [f"t{team}" for team in teams], "x": rng.normal(size=300)})
    model = regressor().fit(X, effects[teams] + rng.normal(0, 0.1, 300))
    (bag,) = model.record_.ensemble.bags
    assert [len(means) for means in bag.networks.encoding.level_means] == [1]
    for rows in (5, 300):
        assert np.std(model.predict(X[:rows]) - effects[teams[:rows]]) < 0.3


def test_out_of_fold_predictions_are_saved_only_on_request(run, regressor, curved):
    X, y = curved()
    model = regressor().fit(X, y)
    model.save("default")
    model.save("asked", out_of_fold=True)
    X.assign(y=y).to_csv("t.csv", index=False)
    run("fit t.csv --target y --save-out-of-fold")
    pd.testing.assert_frame_equal(downslope.load("asked").out_of_fold_, model.out_of_fold_)
    pd.testing.assert_frame_equal(copy.deepcopy(model).out_of_fold_, model.out_of_fold_)
    assert len(downslope.load("t.downslope").out_of_fold_) == 400
    for stripped in downslope.load("default"), pickle.loads(pickle.dumps(model)):
        with pytest.raises(AttributeError, match="out_of_fold=True"):
            _ = stripped.out_of_fold_


def test_the_file_does_not_grow_with_rows_times_classes(classifier, tmp_path):
    sizes = []
    for rows in (500, 5000):
        labels = np.arange(rows) % 100
        X = labels[:, None] + np.random.default_rng(0).normal(size=(rows, 3))
        classifier().fit(X, labels).save(tmp_path / "m")
        sizes.append((tmp_path / "m").stat().st_size)
    assert sizes[1] < 1.1 * sizes[0]
