"""A fitted line in plain words, for the command and the report alike."""

import math
import shlex

import numpy as np

from downslope.lines.axes import Axis
from downslope.lines.forecast import LEVEL, Crossing
from downslope.lines.record import FittedLine

FAR = 3  # times the range of the data
MOST_TERMS_SHOWN = 12


def summary(line: FittedLine, data: str | None = None) -> list[str]:
    """Paragraphs: the equation, how well it fits, how descent went, and the answers that were asked for.

    If a line is the wrong shape, that comes first. `data` is the table's path, for the advice.
    """
    if line.diverged:
        return [f"There is no line: descent diverged by step {line.history.steps[-1]:,}.", *_stability(line)]
    answers = [*_predictions(line), *([] if line.until is None else [_answer(line, line.until)])]
    descent = " ".join([_descent(line), *_stability(line)])
    return [*wrong_shape(line, line.until, data), equation(line), _fit(line), descent, *answers]


def wrong_shape(line: FittedLine, limit: float | None, data: str | None = None) -> list[str]:
    """What is wrong, and the command or call to use instead. Empty if nothing is."""
    if line.misfit is None:
        return []
    axis, y, data = line.axes[0], line.target.name, data or line.source
    by = line.misfit.columns if line.misfit.kind == "several_series" else ()
    if data:
        options = [*(["--by", *by] if by else []), *([] if limit is None else ["--until", f"{limit:.12g}"])]
        instead = shlex.join(["downslope", "forecast", data, "--time", axis.column.name, "--y", y, *options])
    else:
        until = "" if limit is None else f", until={limit:.12g}"
        instead = f"downslope.forecast(frame, time={axis.column.name!r}, y={y!r}{until})"
    use = "To forecast, use:" if axis.dated else f"If {axis.column.name} counts time, forecast with:"
    shape = "A line" if line.settings.degree == 1 else "This curve"
    return [f"{shape} is the wrong shape for these readings. {line.misfit.message} {use}", instead]


def equation(line: FittedLine) -> str:
    # Six digits, and more where large terms cancel, as they do when x is a year or a timestamp.
    sizes = np.linalg.norm(line.bowl.factor, axis=0) @ np.abs(line.parameters)
    cancelling = sizes / (np.abs(line.sample_y).max() or math.inf)
    digits = min(6 + int(math.log10(max(cancelling, 1))), 17)
    names = [f" × {term}" for term in line.terms]
    names[0] = "" if line.settings.intercept else names[0]
    parts = [
        f"{'-' if value < 0 else '+'} {abs(value):.{digits}g}{name}"
        for value, name in zip(line.parameters, names, strict=True)
    ]
    parts[0] = parts[0].replace(" ", "", 1).removeprefix("+")
    more = f" + {len(parts) - MOST_TERMS_SHOWN} more terms" if len(parts) > MOST_TERMS_SHOWN else ""
    return f"{line.target.name} = {' '.join(parts[:MOST_TERMS_SHOWN])}{more}"


def describe_forecast(line: FittedLine, limit: float) -> str:
    return "\n".join([*wrong_shape(line, limit), _answer(line, limit)])


def _answer(line: FittedLine, limit: float) -> str:
    if not line.converged:
        return f"{_forecast(line, limit)} That rests on an unfinished descent, so do not rely on it."
    if line.misfit and line.forecast(limit).verdict != "no_trend":
        return f"{_forecast(line, limit)} But that is the line's answer, and the line does not fit."
    return _forecast(line, limit)


def _last_reading(line: FittedLine) -> float | None:
    """None if the sample lacks it, as an older file's may."""
    at_the_end = line.sample_y[line.sample_x[:, 0] == line.axes[0].high]
    return float(at_the_end.mean()) if len(at_the_end) else None


def _forecast(line: FittedLine, limit: float) -> str:
    forecast, axis, name = line.forecast(limit), line.axes[0], line.target.name
    start, now = line.trend.mean(np.array([[axis.low], [axis.high]]))
    side, crossing = "above" if now > limit else "below", forecast.crossing
    stands = f"At {axis.place(axis.high)} the trend stands at {now:.6g}"
    if (last := _last_reading(line)) is not None:
        stands += f" (the last reading is {last:.6g})"
    if forecast.verdict == "no_trend" and line.misfit:
        return f"This line cannot say when {name} will reach {limit:.12g}. {stands}."
    if forecast.verdict == "no_trend":
        return (
            f"There is no reliable trend: the change in {name} could be noise, so nothing says when it "
            f"will reach {limit:.12g}. {stands}, {'already above' if now > limit else side} that."
        )
    if crossing is None:
        rising = now > start
        if line.settings.degree > 1 or rising != (now > limit):
            return f"The trend does not reach {limit:.12g}. {stands}, and it stays {side} the limit."
        if rising:
            return f"The trend is already past {limit:.12g}, and has been throughout. {stands} and is rising."
        return f"The trend is falling, and has been below {limit:.12g} throughout. {stands}."
    verb = "is already past {:.12g}: it got there" if forecast.verdict == "passed" else "reaches {:.12g}"
    text = f"The trend in {name} {verb.format(limit)} {_when(axis, crossing)}."
    if forecast.verdict == "passed":
        return f"{text} {stands}{' and is falling' if now < min(start, limit) else ''}."
    if last is not None and (last - limit) * (now - limit) < 0:
        text += f" {stands}, so a reading is already past the limit."
    return " ".join([*(["The series is falling."] if now > limit else []), text, *_cautions(axis, crossing)])


def _when(axis: Axis, crossing: Crossing) -> str:
    when = f"{'on' if axis.dated else 'at'} {axis.place(crossing.x)}"
    earliest, latest = (None if x is None else axis.show(x) for x in (crossing.earliest, crossing.latest))
    if earliest and latest:
        return f"{when} ({LEVEL:.0%} range: {earliest} to {latest})"
    if earliest or latest:
        bound = f"{earliest} to never" if earliest else f"up to {latest}"
        return f"{when} ({LEVEL:.0%} range: {bound})"
    return f"{when}, but the data set no range for that"


def _cautions(axis: Axis, crossing: Crossing) -> list[str]:
    cautions = []
    if crossing.first_reading is not None:
        soon = crossing.first_reading <= axis.high
        when = "at any time now" if soon else f"from {axis.place(crossing.first_reading)}"
        cautions += [f"A single reading could get there {when}."]
    if (spans := (crossing.x - axis.high) / (axis.high - axis.low)) > FAR:
        cautions += [
            f"That looks {spans:,.0f} times as far ahead as the data go back, so treat it as a guess."
        ]
    return cautions


def _fit(line: FittedLine) -> str:
    text = f"Fitted to {line.rows:,} rows, with cost J = {line.cost:.6g}"
    text += "." if math.isnan(line.r_squared) else f" and R² = {line.r_squared:.4f}."
    if math.isnan(line.trend.noise.sd):
        return f"{text} It passes through every point, so nothing is known about its errors."
    return f"{text} A reading typically misses by {line.trend.noise.sd:.3g}."


def _descent(line: FittedLine) -> str:
    steps, rate = int(line.history.steps[-1]), line.settings.learning_rate
    taken = f"{steps:,} step{'' if steps == 1 else 's'}"
    subject = "Preconditioned descent" if rate is None else f"Descent at a rate of {rate:.6g}"
    if line.history.rollbacks:
        subject += f" diverged, went back to a rate of {line.history.rollbacks[-1].rate_after:.3g}, and"
    if line.converged:
        return f"{subject} reached the least-squares answer in {taken}."
    return f"{subject} had not converged after {taken}, so this is not yet the least-squares answer."


def _stability(line: FittedLine) -> list[str]:
    if line.settings.learning_rate is None:
        return []
    return [f"The stability limit of plain descent, 2/λmax, is {line.bowl.stability_limit:.5g}."]


def _predictions(line: FittedLine) -> list[str]:
    texts = []
    for x, (mean, lower, upper) in zip(line.at, line.predict_numbers(line.at, LEVEL).to_numpy(), strict=True):
        place = ", ".join(axis.place(value) for axis, value in zip(line.axes, x, strict=True))
        interval = "" if math.isnan(lower) else f" ({LEVEL:.0%} of readings: {lower:.6g} to {upper:.6g})"
        caution = (
            " No reading is below 0, so the line has outrun them." if mean < 0 <= line.sample_y.min() else ""
        )
        texts.append(f"At {place}, expect {line.target.name} of {mean:.6g}{interval}.{caution}")
    return texts
