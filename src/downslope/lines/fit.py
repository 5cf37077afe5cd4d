"""From points to a fitted line."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from downslope.errors import InputError
from downslope.findings import Finding
from downslope.lines import descent, remarks, residuals, shapes
from downslope.lines.axes import read_inputs
from downslope.lines.points import Points
from downslope.lines.record import Bowl, FittedLine, LineSettings, check_limit
from downslope.lines.squares import Squares, compress
from downslope.lines.trend import Basis, Noise, Trend
from downslope.provenance import versions

MOST_TERMS = 1000
LARGEST = 1e150  # squares of anything larger overflow
SAMPLE_ROWS = 2000


def fit_points(points: Points, asked: LineSettings, at: Any = None, until: float | None = None) -> FittedLine:
    basis = _basis(points, asked)
    asked_at = points.x[:0] if at is None else read_inputs(at, points.axes)
    if not np.isfinite(asked_at).all():
        raise InputError(f"Every place to predict at needs a value; got {at!r}.")
    if until is not None:
        check_limit(until, len(points.axes))

    squares, to_raw = compress(basis, points.x, points.y), basis.to_raw()
    bowl = Bowl(to_raw @ squares.best, squares.factor @ np.linalg.inv(to_raw), squares.floor)
    if asked.learning_rate is None:
        run, limit = descent.preconditioned(squares, to_raw, asked), None
    else:
        run, limit = descent.textbook(bowl, to_raw, asked), descent.rate_limit(bowl, asked)
    if run.history.stop_reason == "diverged":
        run = replace(run, weights=np.full(basis.size, np.nan), parameters=np.full(basis.size, np.nan))

    cost = squares.cost(run.weights)
    # Within a millionth of the spread of y, as a root mean square over the rows.
    close = squares.excess(run.weights) <= 1e-12 * squares.flat_cost
    converged = close or run.history.stop_reason == "converged"
    # Within a third of a standard error, what is left of the descent no longer matters.
    arrived = converged or squares.excess(run.weights) < 0.1 * squares.floor / squares.rows
    root = squares.unwhiten(np.eye(len(squares.aim))) / math.sqrt(squares.rows)
    freedom = squares.rows - len(squares.aim)
    noise = Noise(math.sqrt(2 * squares.rows * cost / freedom) if freedom else math.nan, freedom)
    trend, misfits = _examined(Trend(basis, run.weights, root, noise), squares, points)
    sample = _sample(points.x[:, 0], asked.seed)
    line = FittedLine(
        axes=points.axes,
        target=points.target,
        rows=squares.rows,
        parameters=run.parameters,
        standard_errors=np.where(squares.kept, noise.sd * np.linalg.norm(to_raw @ root, axis=1), np.nan),
        cost=float(run.history.train_loss[-1]) if math.isnan(cost) else cost,
        r_squared=1 - cost / squares.flat_cost if squares.flat_cost else math.nan,
        converged=converged,
        trend=trend,
        bowl=bowl,
        history=run.history,
        findings=(*remarks.descent_findings(run.history, bowl, limit, arrived), *points.findings, *misfits),
        settings=asked,
        sample_x=points.x[sample],
        sample_y=points.y[sample],
        at=asked_at.copy(),
        until=None if until is None else float(until),
        source=points.source,
        notes=points.notes,
        versions=versions(),
    )
    collinear = remarks.collinearity(squares, basis, points.axes, line.terms)
    return replace(line, findings=(*line.findings, *collinear))


def _basis(points: Points, asked: LineSettings) -> Basis:
    low, high = np.array([(axis.low, axis.high) for axis in points.axes]).T
    basis = Basis.spanning(low, high, int(asked.degree), bool(asked.intercept))
    if basis.size > MOST_TERMS:
        raise InputError(
            f"That makes {basis.size:,} terms, and the limit is {MOST_TERMS:,}. Use fewer inputs."
        )
    if basis.size > len(points.y):
        raise InputError(
            f"Fitting {basis.size} parameters needs at least as many points, but there are {len(points.y)}. "
            "Lower the degree, or use fewer inputs."
        )
    if (low == high).all():
        axis = points.axes[0]
        raise InputError(
            f"Column {axis.column.name!r} is constant ({axis.show(axis.low)} in every row), so no slope can "
            "be fitted. Choose an x that varies."
        )
    sizes = [(axis.column, max(-axis.low, axis.high), asked.degree) for axis in points.axes]
    for column, size, power in [*sizes, (points.target, np.abs(points.y).max(), 1)]:
        if size and abs(power * math.log(size)) > math.log(LARGEST):
            raise InputError(
                f"Column {column.name!r} has values of size {size:.3g}, which is too extreme. Rescale it."
            )
    return basis


def _examined(trend: Trend, squares: Squares, points: Points) -> tuple[Trend, list[Finding]]:
    """The trend with its intervals widened if need be, and what else its residuals show."""
    order = residuals.order_of(points)
    exact = math.sqrt(squares.floor) <= 1e-13 * np.abs(points.y).max()
    if order is None or exact:
        return trend, []
    # The least-squares residuals, so that an unfinished descent is not blamed on the data.
    series = residuals.series_along(order, points.y - replace(trend, weights=squares.best).mean(points.x))
    finding, shaped = None, False
    if len(points.axes) == 1:
        readings, axis = residuals.series_along(order, points.y), points.axes[0]
        finding = (
            shapes.growth_finding(readings, trend.basis.degree)
            or shapes.season_finding(readings, series, axis)
            or residuals.misfit(series, trend.basis, axis, 2 * squares.rows * squares.floor)
        )
        shaped = finding is not None and shapes.is_steady(readings)
    noise = residuals.widened(trend.noise, series, len(squares.aim), shaped)
    if finding is None and noise.trend_widening > 1.1:
        finding = residuals.autocorrelation_finding(noise)
    return replace(trend, noise=noise), [finding] if finding else []


def _sample(x: np.ndarray, seed: int) -> np.ndarray:
    """Random rows, and always the last reading."""
    rows = np.random.default_rng(seed).choice(len(x), min(len(x), SAMPLE_ROWS), replace=False)
    if np.argmax(x) not in rows:
        rows[0] = np.argmax(x)
    return np.sort(rows)
