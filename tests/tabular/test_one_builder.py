"""The command and Python make the same dataset of the same table."""

import warnings

import numpy as np
import pandas as pd
import pytest

import downslope
from downslope import DownslopeWarning

ROWS = np.arange(400)


@pytest.fixture
def frame(curved):
    X, y = curved()
    return X.round(4).assign(
        row_id=ROWS,
        fixed=7,
        shop=np.where(ROWS < 5, [f"once{row}" for row in ROWS], np.array(["P", "p ", "q", "NA"])[ROWS % 4]),
        coded=np.where(ROWS % 37, ROWS % 7, -999),
        who=[f"{'Pat' if row % 2 else 'pat'}{row // 8}" for row in ROWS],
        w=ROWS % 3,
        day=pd.date_range("2024-01-01", periods=400).strftime("%Y-%m-%d"),
        y=y.round(4),
        patchy=y.round(4).mask(ROWS % 10 == 0),
        label=pd.Series(np.where(y > 0.7, "high", "low")).mask(ROWS % 25 == 0),
    )


CASES = {
    "plain": (["y"], "", lambda X: {}),
    "groups by name": (["y"], "--group who", lambda X: {"groups": "who"}),
    "groups as a series": (["y"], "--group who", lambda X: {"groups": X.who}),
    "groups as an array": (["label"], "--group who", lambda X: {"groups": X.who.to_numpy()}),
    "weights": (["patchy"], "--weight w", lambda X: {"sample_weight": X.w}),
    "time": (["y"], "--time day", lambda X: {"time": "day"}),
    "blanks in one of two targets": (["y", "patchy"], "", lambda X: {}),
}


@pytest.mark.parametrize("case", CASES)
def test_both_give_the_same_model_notes_and_findings(run, regressor, classifier, frame, case):
    targets, flags, arguments = CASES[case]
    X = frame.drop(columns=["y", "patchy", "label"])
    X.join(frame[targets]).to_csv("t.csv", index=False)
    assert run(f"fit t.csv --target {' '.join(targets)} --folds 4 {flags}")[0] == 0
    command = downslope.load("t.downslope")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DownslopeWarning)
        python = (classifier if targets == ["label"] else regressor)()
        python.fit(X, frame[targets].squeeze(axis=1), **arguments(X))
        use = "predict_proba" if targets == ["label"] else "predict_interval"
        np.testing.assert_allclose(getattr(python, use)(X), getattr(command, use)(X), atol=1e-6)
    assert python.notes_ == command.notes_[1:]  # the first is on the file's encoding
    assert python.findings_ == command.findings_
    assert "missing_code" in {finding.kind for finding in python.findings_}
    assert ("who" in python.importances_) == ("--group" not in flags)


def test_python_warns_of_the_rows_that_it_drops(regressor, frame):
    with pytest.warns(DownslopeWarning, match="Left out 40 rows with a blank target"):
        regressor().fit(frame[["a", "b"]], frame[["y", "patchy"]])


def test_validation_rows_are_read_with_the_training_types(regressor):
    X = pd.DataFrame({"pack": np.resize(["5 kg", "7 kg", "other", "none yet"], 400), "x": np.sin(ROWS)})
    y, later = X.x + 10 * (X.pack == "7 kg"), (ROWS >= 300) & (ROWS % 4 < 2)
    assert regressor(cv=None).fit(X[:300], y[:300], validation=(X[later], y[later])).cv_score_ < 1


def test_a_nullable_column_that_starts_like_the_weights_stays_an_input(regressor, curved):
    X, y = curved()
    X["n"] = pd.array([1, None, 2, 3] * 100, "Int64")
    assert "n" in regressor().fit(X, y, sample_weight=np.ones(400)).importances_


def test_an_array_keeps_its_width_when_a_column_holds_the_groups(regressor, curved):
    X, y = curved()
    X = np.column_stack([ROWS // 8, X])
    model = regressor().fit(X, y, groups=X[:, 0])
    np.testing.assert_array_equal(model.predict(X), model.predict(X * [-1, 1, 1, 1]))
