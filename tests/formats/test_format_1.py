"""Files of format 1 open whole in every release. Never regenerate the ones in this folder."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import downslope

FOLDER = Path(__file__).parent / "1"
EXPECTED = json.loads((FOLDER / "expected.json").read_text(encoding="utf-8"))
ROWS = pd.DataFrame(EXPECTED["rows"])

USES = {
    "regressor": lambda model: np.column_stack([model.predict(ROWS), model.predict_interval(ROWS, 0.8)]),
    "classifier": lambda model: model.predict_proba(ROWS),
    "line": lambda model: [*model.predict(ROWS[["size"]]), *model.standard_errors, model.reaches(40).x],
    "text": lambda model: model.evaluate(FOLDER / "words.txt"),
    "audio": lambda model: model.evaluate(FOLDER / "tone.wav"),
}


@pytest.mark.parametrize("name", USES)
def test_it_predicts_as_it_did_and_draws_its_report(name, tmp_path):
    model = downslope.load(FOLDER / f"{name}.downslope")
    np.testing.assert_allclose(USES[name](model), EXPECTED[name], rtol=1e-4, atol=1e-6)
    model.report(tmp_path / "page.html")
    assert "<svg" in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_a_table_keeps_its_results_and_its_held_out_predictions():
    """The figures are those that the files themselves hold."""
    regressor, classifier = (
        downslope.load(FOLDER / f"{name}.downslope") for name in ("regressor", "classifier")
    )
    assert (regressor.cv_score_, regressor.baselines_["linear"]) == pytest.approx((1.479802, 1.780807))
    assert (regressor.best_params_["steps"], regressor.history_.best_step) == (253, 96)
    assert [finding.kind for finding in classifier.findings_] == ["line_is_enough", "time_ordered"]
    assert list(classifier.out_of_fold_.index) == list(regressor.out_of_fold_.index) == list(range(160))
