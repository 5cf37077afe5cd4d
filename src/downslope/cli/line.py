"""`downslope line`: fit a line by gradient descent, and forecast from it."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from downslope.cli.default_names import by_default, stem_of
from downslope.cli.options import Json, NoReport, Training
from downslope.cli.output import INTERRUPTED, print_findings, print_json, print_paragraph, tell
from downslope.cli.process import prepare_to_train
from downslope.cli.reading import Reading
from downslope.errors import InputError
from downslope.files import check_outputs

if TYPE_CHECKING:
    from downslope.lines.axes import Axis
    from downslope.lines.record import FittedLine

Several = Parameter(consume_multiple=True, json_list=False)


def line(
    data: Annotated[str, Parameter(allow_leading_hyphen=True)],
    /,
    *,
    x: Annotated[list[str], Several],
    y: str,
    degree: int = 1,
    no_intercept: bool = False,
    at: Annotated[list[str] | None, Several] = None,
    until: float | None = None,
    out: Path | None = None,
    report: Path | None = None,
    no_report: NoReport = False,
    json: Json = False,
    training: Training = Training(),
    steps: Annotated[int | None, Parameter(group="Training")] = None,
    start: Annotated[list[float] | None, Several, Parameter(group="Training")] = None,
    no_recovery: Annotated[bool, Parameter(group="Training")] = False,
    reading: Reading = Reading(),
) -> int | None:
    """Fit a line by gradient descent, and forecast from it.

    With no training options it finds the least-squares answer. With --learning-rate it runs textbook
    descent on the raw numbers.

    Parameters
    ----------
    data
        A CSV or other delimited text, a workbook or a Parquet file, or - for standard input.
    x
        The input columns: numbers, dates or two labels.
    y
        The column to fit.
    degree
        Fit the powers of each input up to this.
    no_intercept
        Make the line pass through the origin.
    at
        Predict here, with a 95% interval: one value for each input, for one place or more.
    until
        Find when the trend reaches this value.
    out
        Save the line to this model file.
    report
        Where to write the HTML report. DATA-line.html in this folder unless given.
    steps
        The most steps to take. 1000 unless given.
    start
        The intercept and coefficients to start from.
    no_recovery
        Stop on divergence, rather than go back and lower the rate.
    """
    report = None if no_report else report or by_default(Path(f"{stem_of(data, 'stdin')}-line.html"))
    check_outputs([out, report], [data])
    prepare_to_train()
    from downslope import storage
    from downslope.lines.fit import fit_points
    from downslope.lines.points import points_of_table
    from downslope.lines.record import KIND, LineSettings
    from downslope.reading import load_table

    settings = LineSettings(
        degree,
        not no_intercept,
        steps=steps,
        start=tuple(start) if start else None,
        recover=not no_recovery,
        **vars(training),
    )
    points = points_of_table(load_table(data, reading.options(), needed=[*x, y]), x, y)
    fitted = fit_points(points, settings, at and _rows(at, points.axes), until)
    if out and fitted.diverged:
        tell(f"Did not write {out}, because there is no line to save.")
    elif out:
        storage.save(out, KIND, fitted)
        tell(f"Saved the line to {out}")
    if json:
        print_json(_result(fitted, data))
    else:
        _print(fitted, data)
    if report:
        from downslope.report import write_report

        write_report(fitted, report)
        tell(f"Wrote the report to {report}")
    return INTERRUPTED if fitted.history.stop_reason == "interrupted" else None


def _rows(values: list[str], axes: "tuple[Axis, ...]") -> list[list[float | str]]:
    width = len(axes)
    if len(values) % width:
        raise InputError(f"--at needs a value for each of the {width} x columns, but got {' '.join(values)}.")
    return [list(map(_cell, values[start : start + width], axes)) for start in range(0, len(values), width)]


def _cell(text: str, axis: "Axis") -> float | str:
    """As in every other option, 1.250 has a decimal point, whatever the file's own mark is."""
    try:
        return float(text) if axis.column.kind == "number" else text
    except ValueError:
        return text


def _print(fitted: "FittedLine", data: str) -> None:
    from downslope.lines.summary import summary

    first, *rest = summary(fitted, data)
    if fitted.misfit and not fitted.diverged:
        print_paragraph(first)
        command, first, *rest = rest
        print(f"\n  {command}\n")  # unwrapped, to be copied
    print_paragraph(first)
    if not fitted.diverged:
        width = max(map(len, ["term", *fitted.terms]))
        print(f"\n  {'term':<{width}}  {'estimate':>16}  {'standard error':>14}")
        for term, value, error in zip(fitted.terms, fitted.parameters, fitted.standard_errors, strict=True):
            print(f"  {term:<{width}}  {value:>16.9g}  {f'{error:.4g}'.replace('nan', '-'):>14}")
    for paragraph in rest:
        print()
        print_paragraph(paragraph)
    print()
    for note in fitted.notes:
        print_paragraph(note, bullet="- ")
    print_findings(fitted.findings)


def _result(fitted: "FittedLine", data: str) -> dict[str, Any]:
    from downslope.lines.summary import summary

    return {
        "rows": fitted.rows,
        "intercept": fitted.intercept,
        "coefficients": fitted.coefficients,
        "terms": fitted.terms,
        "standard_errors": fitted.standard_errors,
        "cost": fitted.cost,
        "r_squared": fitted.r_squared,
        "residual_sd": fitted.trend.noise.sd,
        "autocorrelation": fitted.trend.noise.autocorrelation,
        "converged": fitted.converged,
        "steps": fitted.history.steps[-1],
        "stability_limit": fitted.bowl.stability_limit,
        **_answers(fitted),
        "summary": summary(fitted, data),
        "notes": fitted.notes,
        "findings": fitted.findings,
    }


def _answers(fitted: "FittedLine") -> dict[str, Any]:
    from downslope.lines.forecast import LEVEL

    answers: dict[str, Any] = {"predictions": [], "reaches": None, "verdict": None}
    if fitted.diverged:
        return answers
    for x, row in zip(fitted.at, fitted.predict_numbers(fitted.at, LEVEL).to_dict("records"), strict=True):
        place = [axis.value(value) for axis, value in zip(fitted.axes, x.tolist(), strict=True)]
        answers["predictions"].append({"x": place, **row})
    if fitted.until is not None:
        forecast = fitted.forecast(fitted.until)
        crossing = forecast.crossing and forecast.crossing.converted(fitted.axes[0].value)
        answers |= {"reaches": crossing, "verdict": forecast.verdict}
    return answers
