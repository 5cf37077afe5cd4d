"""Coefficients and their errors, against exact arithmetic, SciPy and the textbook recurrence."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from downslope import InputError, fit_line


def kinds(line):
    return [finding.kind for finding in line.findings]


def exact_least_squares(rows, y):
    """The normal equations, solved in rational numbers."""
    design = np.array([[*row, Fraction(value)] for row, value in zip(rows, y, strict=True)])
    system = design[:, :-1].T @ design
    for pivot in range(len(system)):
        system[pivot] /= system[pivot, pivot]
        for other in set(range(len(system))) - {pivot}:
            system[other] -= system[other, pivot] * system[pivot]
    return system[:, -1].astype(float)


def test_the_tapes_match_scipy(weeks, tapes):
    line, known = fit_line(weeks, tapes), stats.linregress(weeks, tapes)
    np.testing.assert_allclose(
        [line.intercept, *line.coefficients], [known.intercept, known.slope], rtol=1e-13
    )
    np.testing.assert_allclose(line.standard_errors, [known.intercept_stderr, known.stderr], rtol=1e-12)
    assert (line.cost, line.r_squared) == pytest.approx((1.39953, known.rvalue**2), rel=1e-5)
    assert (line.converged, line.findings) == (True, [])
    np.testing.assert_allclose(line.history.path[-1], [known.intercept, known.slope])


def test_three_points_on_the_diagonal():
    line = fit_line([1, 2, 3], [1, 2, 3])
    assert (line.intercept, *line.coefficients) == pytest.approx((0, 1), abs=1e-9)
    assert line.reaches(10).latest == pytest.approx(10)


def test_two_points_give_a_line_and_no_errors():
    line = fit_line([0, 2], [1, 5])
    assert np.isnan(line.standard_errors).all()
    assert (line.reaches(9).x, line.reaches(9).earliest) == (pytest.approx(4), None)


@pytest.mark.parametrize(
    ("low", "high", "degree"), [(-9, -3, 10), (0, 20, 5), (1e5, 3e6, 2), (1990, 2020, 3)]
)
def test_ill_conditioned_polynomials_keep_nine_digits(low, high, degree):
    rng = np.random.default_rng(degree)
    x, y = rng.uniform(low, high, 60), rng.normal(size=60)
    known = exact_least_squares([[Fraction(each) ** power for power in range(degree + 1)] for each in x], y)
    line = fit_line(x, y, degree=degree)
    np.testing.assert_allclose([line.intercept, *line.coefficients], known, rtol=1e-9)


@pytest.mark.parametrize("intercept", [True, False])
def test_several_inputs_over_many_blocks_match_the_normal_equations(intercept):
    rng = np.random.default_rng(0)
    x = rng.normal(3, 1, (10_000, 2))
    y = x @ [2, -1] + rng.normal(size=len(x))
    design = np.column_stack([np.ones(len(x)), x[:, 0], x[:, 0] ** 2, x[:, 1], x[:, 1] ** 2])[
        :, 1 - intercept :
    ]
    known, (squares,), *_ = np.linalg.lstsq(design, y)
    errors = np.sqrt(np.diag(np.linalg.inv(design.T @ design)) * squares / (len(y) - len(known)))
    line = fit_line(x, y, degree=2, intercept=intercept)
    np.testing.assert_allclose(line.coefficients, known[-4:], rtol=1e-9)
    np.testing.assert_allclose(line.standard_errors, errors, rtol=1e-9)
    np.testing.assert_allclose(line.predict(x), design @ known, atol=1e-9)
    assert line.findings == []


def test_collinear_columns_are_named_and_leave_the_fit_alone():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 4)), columns=["a", "b", "c", "y"])
    y = frame.pop("y")
    line = fit_line(frame.assign(total=frame.a + frame.b, flat=7.0), y)
    assert [finding.message.split(", so")[0] for finding in line.findings] == [
        "'total' is collinear with 'a', 'b'",
        "'flat' is constant",
    ]
    np.testing.assert_allclose(line.coefficients, [*fit_line(frame, y).coefficients, 0, 0])
    (nearly,) = fit_line(frame.assign(twin=frame.a + 0.01 * y**2), y).findings
    assert nearly.message.startswith("'a', 'twin' are nearly collinear")


def test_two_labels_are_an_indicator_and_blanks_are_left_out():
    frame = pd.DataFrame({"age": [1, 2, 3, 4, 5, np.nan], "smokes": [True, False, True, False, False, True]})
    line = fit_line(frame, 2 * frame.age + 5 * frame.smokes)
    np.testing.assert_allclose(line.coefficients, [2, 5])
    assert line.rows == 5
    assert line.predict(pd.DataFrame({"smokes": [True], "age": [10]})) == pytest.approx([25])


@pytest.mark.parametrize(
    ("rate", "reached", "found"), [(1e-4, (0.572, 2.461), ["too_slow"]), (0.02, (14.393, 1.028), [])]
)
def test_textbook_descent_on_the_tapes(weeks, tapes, rate, reached, found):
    line = fit_line(weeks, tapes, learning_rate=rate, steps=1000, recover=False)
    assert (line.intercept, *line.coefficients) == pytest.approx(reached, abs=5e-4)
    assert (line.converged, kinds(line)) == (False, found)
    assert "unfinished descent" in line.explain(40)
    assert line.stability_limit == pytest.approx(0.027293, abs=5e-7)


def test_the_path_is_the_textbook_recurrence_on_every_row(weeks, tapes):
    design, path, velocity = np.column_stack([np.ones(14), weeks]), [np.array([3.0, -1.0])], 0
    for _ in range(150):
        velocity = 0.5 * velocity + design.T @ (design @ path[-1] - tapes) / 14
        path.append(path[-1] - 0.01 * velocity)
    line = fit_line(weeks, tapes, learning_rate=0.01, momentum=0.5, steps=150, start=(3, -1))
    np.testing.assert_allclose(line.history.path, path, rtol=1e-10)
    np.testing.assert_allclose(line.cost_at(path), np.mean((path @ design.T - tapes) ** 2, axis=1) / 2)


@pytest.mark.parametrize("rate", [0.0273, 0.03, 1000])
def test_above_the_limit_there_is_either_recovery_or_no_line(weeks, tapes, rate):
    failed = fit_line(weeks, tapes, learning_rate=rate, steps=1000, recover=False)
    assert (failed.converged, kinds(failed)) == (False, ["diverged"])
    assert np.isnan(failed.coefficients).all()
    assert "0.027293" in failed.findings[0].advice
    with pytest.raises(InputError, match="no line"):
        failed.predict([20])
    recovered = fit_line(weeks, tapes, learning_rate=rate, steps=1000)
    assert (recovered.converged, kinds(recovered)) == (True, ["diverged"])
    assert recovered.intercept == pytest.approx(14.56044, abs=1e-5)


@pytest.mark.parametrize("optimizer", ["momentum", "nesterov", "rmsprop", "adam"])
def test_any_optimizer_reaches_the_answer_when_no_rate_is_given(weeks, tapes, optimizer):
    line = fit_line(weeks, tapes, optimizer=optimizer)
    assert (line.intercept, line.findings) == (pytest.approx(14.56044, abs=1e-4), [])


@pytest.mark.parametrize(
    ("x", "y", "options", "message"),
    [
        ([1], [2], {}, "at least 2 points"),
        ([], [], {}, "at least 2 points"),
        ([3, 3, 3], [1, 2, 3], {}, r"constant \(3 in every row"),
        ([1, 2, 3], ["low", "mid", "high"], {}, "'y' holds text"),
        (range(10), [*range(9), "<1.0"], {}, "<1.0"),
        ([1, 2, 3], [1, 2], {}, "x has 3 rows but y has 2"),
        ([1, 2, np.inf], [1, 2, 3], {}, "infinity"),
        ([1, 2, 3], [1, 2, 1e200], {}, "Rescale"),
        ([1, 2, 3], [1, 2, 3], {"degree": 3}, "4 parameters"),
        ([1, 2, 3], [1, 2, 3], {"start": [1, 2, 3]}, "start must be 2"),
        ([1, 2, 3], [1, 2, 3], {"learning_rate": -1}, "learning_rate"),
        ([1, 2, 3], [1, 2, 3], {"until": np.nan}, "finite"),
        ([[1, 2], [2, 1], [4, 4]], [1, 2, 3], {"until": 5}, "one x column"),
    ],
)
def test_bad_input_is_explained(x, y, options, message):
    with pytest.raises(InputError, match=message):
        fit_line(x, y, **options)
