"""fit, predict and evaluate on the command line."""

import io
import subprocess
import sys
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import root_mean_squared_error

import downslope


@pytest.fixture
def table(run, curved):
    X, y = curved()
    frame = X.assign(y=y)
    frame.to_csv("t.csv", index=False)
    return frame


def test_fit_predict_and_evaluate_agree(run, table, regressor):
    status, fitted, _ = run("fit t.csv --target Y --folds 4 --json")
    assert (status, fitted["task"], fitted["rows"], fitted["metric"]) == (0, "regression", 400, "rmse")
    assert fitted["score"] == pytest.approx(regressor().fit(table[list("abc")], table.y).cv_score_, rel=1e-3)

    predicted = pd.read_csv(io.StringIO(run("predict t.downslope t.csv --interval 0.9")[1]))
    assert list(predicted) == ["a", "b", "c", "y", "prediction", "lower", "upper"]
    assert predicted.prediction.between(predicted.lower, predicted.upper).all()
    score = run("evaluate t.downslope t.csv --json")[1]["score"]
    assert score == pytest.approx(root_mean_squared_error(table.y, predicted.prediction))


def test_classes_keep_their_labels_and_codes_their_type(run, table):
    code = np.where(table.a > 0, "007", "A1")
    label = np.where(table.a > 0, np.resize(["Yes", "yes ", "YES"], 400), "No")
    table.assign(a=code, y=label).to_csv("t.csv", index=False)
    status, out, _ = run("fit t.csv --target y")
    assert status == 0
    assert "right in 100.0%" in out

    Path("new.csv").write_text("a,b,c,y\n007,0,0,yes\n007,1,1,No\n")
    _, out, err = run("predict t.downslope new.csv")
    predicted = pd.read_csv(io.StringIO(out), dtype={"a": str})
    assert (list(predicted.a), list(predicted.prediction), err) == (["007"] * 2, ["Yes"] * 2, "")
    expected = -np.log([predicted.probability_Yes[0], max(predicted.probability_No[1], 1e-7)]).mean()
    assert run("evaluate t.downslope new.csv --json")[1]["score"] == pytest.approx(expected, rel=1e-4)

    Path("new.csv").write_text("a,b,c,y\n007,0,0,Maybe\n")
    assert "'Maybe'" in run("evaluate t.downslope new.csv")[2]


def test_columns_play_the_parts_that_they_are_given(run, table):
    frame = table.assign(who=np.arange(400) // 8, w=np.arange(400) >= 10, y=table.y.mask(table.index >= 395))
    frame.astype({"w": int}).to_csv("t.csv", index=False)
    _, fitted, _ = run("fit t.csv --target y --group who --weight w --ignore c --json")
    assert fitted["rows"] == 385
    assert set(fitted["importance"]) == {"a", "b"}
    assert "Left out 5 rows with a blank target." in fitted["notes"]

    table.assign(y=table.y + 2).to_csv("v.csv", index=False)
    assert run("fit t.csv --target y --ignore who,w --validation v.csv --json")[1]["score"] > 1
    assert len(run("fit t.csv --target y --time who --folds 3 --json")[1]["fold_scores"]) == 3


def test_several_values_make_a_grid(run, table):
    line = (
        "fit t.csv --target y --hidden 4 16 --learning-rate 0.01,0.03 --bins 3 --folds 2 --no-report --json"
    )
    tried = {(*each["hidden"], each["learning_rate"]) for each in run(line)[1]["candidates"]}
    assert tried == {(4, 0.01), (4, 0.03), (16, 0.01), (16, 0.03)}


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("fit absent.csv --target y", "absent.csv"),
        ("fit t.csv --target price", "price"),
        ("fit one.csv --target y", "only one class"),
        ("fit three.csv --target y", "3 rows"),
        ("fit stray.csv --target y", "<1.0"),
        ("fit t.csv --target y --learning-rate -0.1", "learning_rate"),
        ("fit t.csv --target y --learning-rate fast", "fast"),
        ("fit t.csv --target y --ignore a b c", "No column is left"),
        ("fit t.csv --target y --out t.csv", "also an input"),
        ("fit t.csv --target y --out absent/m.downslope", "Cannot write"),
        ("fit t.csv", "--target"),
        ("fit t.csv --target y --weight-decay 0,01", "one number or two"),
        ("predict t.downslope t.csv --out o.ods", "o.csv"),
        ("predict t.downslope t.csv", "damaged"),
        ("predict t.downslope t.csv --out t.csv", "also an input"),
    ],
)
def test_bad_input_gets_a_message_and_overwrites_nothing(run, table, line, words):
    table.assign(y="same").to_csv("one.csv", index=False)
    table[:3].to_csv("three.csv", index=False)
    table.assign(y=table.y.astype(object).mask(table.index == 9, "<1.0")).to_csv("stray.csv", index=False)
    Path("t.downslope").write_text("an earlier model")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    status, out, err = run(line)
    assert (status, out) == (2, "")
    assert words in err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_help_and_predict_start_without_the_heavy_libraries(run, table):
    run("fit t.csv --target y")
    program = (
        "import sys; from downslope.cli import main; main(['--help']); main(['fit', '--help']);"
        "assert main('predict t.downslope t.csv --interval 0.9 --out p.csv'.split()) == 0;"
        "assert not {'jax', 'sklearn', 'matplotlib'} & set(sys.modules);"
        "import downslope; downslope.load('t.downslope').predict([[0, 0, 0]]);"
        "assert 'jax' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True, capture_output=True)
    assert len(pd.read_csv("p.csv")) == 400


def test_a_validation_table_must_respect_groups_and_time(run, table):
    frame = table.assign(t=range(400), who=[f"{row // 10}{'b' * (row < 3)}" for row in range(400)])
    frame[:295].to_csv("t.csv", index=False)
    frame[295:].to_csv("v.csv", index=False)
    assert run("fit t.csv --target y --group who")[0] == 0
    assert run("fit t.csv --target y --time t --ignore who --validation v.csv")[0] == 0
    assert "must all be later" in run("fit v.csv --target y --time t --validation t.csv")[2]
    frame.assign(who=frame.t // 10)[:295].to_csv("t.csv", index=False)
    assert "in both" in run("fit t.csv --target y --group who --validation v.csv")[2]


def test_rows_that_are_left_out_leave_no_trace(run, table):
    clean = table.assign(w=1, c=np.where(table.c > 0, "p", "q"))
    clean.to_csv("t.csv", index=False)
    expected = run("fit t.csv --target y --weight w --json")[1]["score"]
    junk = pd.DataFrame({"a": [f"junk {row}" for row in range(150)], "b": 1, "c": "p", "y": "junk", "w": 0})
    pd.concat([clean, junk, clean[:2].assign(y=None, w=None, c="new")]).to_csv("t.csv", index=False)
    assert run("fit t.csv --target y --weight w --json")[1]["score"] == pytest.approx(expected)
    clean.assign(c="new").to_csv("new.csv", index=False)
    assert "never saw" in run("predict t.downslope new.csv")[2]


def test_predict_says_which_rows_it_left_out_and_refuses_shifted_columns(run, table):
    table.assign(k=1)[list("yabck")].to_csv("t.csv", index=False, header=False)
    run("fit t.csv --target 1")
    Path("new.csv").write_text("0,1,1,1,1\n,,,,\n0,0,1,0,1\n")
    assert "Left out 1 empty row" in run("predict t.downslope new.csv")[2]
    Path("new.csv").write_text("1,1,1,1\n0,1,0,1\n")
    assert "no header and only 4 columns" in run("predict t.downslope new.csv")[2]


def test_predict_warns_of_a_missing_code_in_any_column_that_it_uses(run, table):
    run("fit t.csv --target y")
    coded = table.c.mask(table.index < 9, -999)
    unused = pd.DataFrame(dict.fromkeys("pqrstu", coded))
    unused.join(table).to_csv("new.csv", index=False)
    assert "-999" not in run("predict t.downslope new.csv")[2]
    unused.join(table.assign(c=coded)).to_csv("new.csv", index=False)
    assert "-999 looks like a code" in run("predict t.downslope new.csv")[2]


def test_models_move_between_python_and_the_command(run, table, regressor):
    table.assign(a=[f"{1000 * (value + 3):,.0f} mi." for value in table.a], y=table.y > 1).to_csv(
        "t.csv", index=False
    )
    run("fit t.csv --target y")
    frame = downslope.read_table("t.csv")
    assert downslope.load("t.downslope").score(frame, table.y > 1) > 0.9
    model = regressor().fit(frame.drop(columns="y"), table.y.to_numpy())
    model.save("m.downslope")
    predicted = pd.read_csv(io.StringIO(run("predict m.downslope t.csv")[1])).prediction
    np.testing.assert_allclose(predicted, model.predict(frame))


def test_predictions_go_to_a_stream_that_takes_only_text(run, curved):
    X, y = curved()
    X.join(y).assign(note="é").to_csv("t.csv", index=False)
    run("fit t.csv --target y")
    with redirect_stdout(io.StringIO()) as text:
        assert run("predict t.downslope t.csv")[0] == 0
    assert text.getvalue() == run("predict t.downslope t.csv")[1]
