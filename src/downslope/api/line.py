"""`fit_line` and its result."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from downslope import storage
from downslope.api.reportable import Reportable
from downslope.errors import DownslopeWarning, InputError
from downslope.files import PathLike
from downslope.findings import Finding
from downslope.history import History
from downslope.lines.fit import fit_points
from downslope.lines.forecast import LEVEL, Crossing
from downslope.lines.points import points_of_arrays
from downslope.lines.record import KIND, FittedLine, LineSettings
from downslope.lines.summary import describe_forecast, equation, summary


def fit_line(
    x: Any,
    y: Any,
    *,
    degree: int = 1,
    intercept: bool = True,
    at: Any = None,
    until: float | None = None,
    learning_rate: float | None = None,
    steps: int | None = None,
    start: Sequence[float] | None = None,
    optimizer: str | None = None,
    momentum: float | None = None,
    schedule: str | None = None,
    recover: bool = True,
    time_limit: float | None = None,
    seed: int = 0,
) -> "Line":
    """Fit y = c + m·x by gradient descent. With no settings, it finds the least-squares answer.

    `x` is one column of numbers or dates, or a dataframe or 2-D array of several. Rows with a blank are
    left out. `at` (places to predict at) and `until` (a limit) put those answers in the summary and report.

    A `learning_rate` runs textbook descent on the raw numbers, for `steps` steps (1,000) from `start`
    (zeros; the intercept comes first). If it diverges, it goes back, lowers the rate and carries on to the
    minimum; with `recover=False` it stops, and the coefficients are NaN.
    """
    settings = LineSettings(
        degree=degree,
        intercept=intercept,
        learning_rate=learning_rate,
        steps=steps,
        start=None if start is None else _numbers(start),
        optimizer=optimizer,
        momentum=momentum,
        schedule=schedule,
        recover=recover,
        time_limit=time_limit,
        seed=seed,
    )
    record = fit_points(points_of_arrays(x, y), settings, at, until)
    if record.history.stop_reason == "interrupted":
        warnings.warn("Interrupted: this is the line so far.", DownslopeWarning, stacklevel=2)
    return Line(record)


def _numbers(start: Sequence[float]) -> tuple[float, ...]:
    try:
        return tuple(np.ravel(np.asarray(start, float)).tolist())
    except (TypeError, ValueError) as error:
        raise InputError(f"start must be a list of numbers, not {start!r}.") from error


@dataclass(frozen=True, repr=False, eq=False)
class Line(Reportable):
    """A fitted line. Printing it gives the summary."""

    record: FittedLine

    @property
    def intercept(self) -> float:
        """If x holds dates, the value at the earliest one."""
        return self.record.intercept

    @property
    def coefficients(self) -> np.ndarray:
        """For each input, its powers from 1 to `degree`. A date's are per day."""
        return self.record.coefficients

    @property
    def standard_errors(self) -> np.ndarray:
        """The intercept's, if there is one, then the coefficients'. `terms` names them."""
        return self.record.standard_errors

    @property
    def terms(self) -> list[str]:
        return self.record.terms

    @property
    def rows(self) -> int:
        """How many rows were fitted."""
        return self.record.rows

    @property
    def cost(self) -> float:
        """Half the mean squared residual."""
        return self.record.cost

    @property
    def r_squared(self) -> float:
        return self.record.r_squared

    @property
    def converged(self) -> bool:
        return self.record.converged

    @property
    def stability_limit(self) -> float:
        """2/λmax: plain descent on the raw numbers diverges at any higher rate."""
        return self.record.bowl.stability_limit

    @property
    def history(self) -> History:
        """Its `path` holds the intercept and coefficients at every step."""
        return self.record.history

    @property
    def findings(self) -> list[Finding]:
        return list(self.record.findings)

    def cost_at(self, parameters: Any) -> np.ndarray:
        """The cost of other lines on the same data. The last axis holds the intercept and coefficients."""
        return self.record.bowl.cost(np.asarray(parameters, float))

    def predict(self, x: Any) -> np.ndarray:
        return self.record.predict_frame(x)["prediction"].to_numpy(copy=True)

    def predict_interval(self, x: Any, level: float = LEVEL) -> np.ndarray:
        """(rows, 2): the bounds that hold this share of new readings."""
        return self.record.predict_frame(x, level)[["lower", "upper"]].to_numpy(copy=True)

    def reaches(self, limit: float) -> Crossing | None:
        """Where the trend reaches the limit. None if it does not, or is unreliable: `explain` says which."""
        crossing = self.record.forecast(limit).crossing
        return crossing and crossing.converted(self.record.axes[0].value)

    def explain(self, limit: float) -> str:
        """What `reaches` finds, in words."""
        return describe_forecast(self.record, limit)

    def save(self, path: PathLike) -> None:
        storage.save(path, KIND, self.record)

    def __str__(self) -> str:
        return "\n".join([*summary(self.record), *map(str, self.findings)])

    def __repr__(self) -> str:
        return f"<Line {'that diverged' if self.record.diverged else equation(self.record)}>"
