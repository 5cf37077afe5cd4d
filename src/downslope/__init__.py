"""Neural networks by gradient descent, with the tuning, stopping and explaining done for you."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from downslope.api.estimators import NetClassifier, NetRegressor
    from downslope.api.forecast import Forecast, forecast
    from downslope.api.line import Line, fit_line
    from downslope.api.loading import load
    from downslope.api.minimize import Minimum, find_rate, minimize
    from downslope.api.sequence import SequenceModel, fit_sequence
    from downslope.api.tune import Tuned, tune
    from downslope.diagnosis import Monitor, diagnose
    from downslope.errors import DownslopeWarning, InputError
    from downslope.findings import Finding
    from downslope.history import History
    from downslope.reading import read_table

__version__ = "0.1.0"

__all__ = [
    "DownslopeWarning",
    "Finding",
    "Forecast",
    "History",
    "InputError",
    "Line",
    "Minimum",
    "Monitor",
    "NetClassifier",
    "NetRegressor",
    "SequenceModel",
    "Tuned",
    "diagnose",
    "find_rate",
    "fit_line",
    "fit_sequence",
    "forecast",
    "load",
    "minimize",
    "read_table",
    "tune",
]

# Names load on first use, so that the command starts without JAX, scikit-learn or matplotlib.
_HOMES = {
    "api.estimators": ("NetClassifier", "NetRegressor"),
    "api.forecast": ("Forecast", "forecast"),
    "api.line": ("Line", "fit_line"),
    "api.loading": ("load",),
    "api.minimize": ("Minimum", "find_rate", "minimize"),
    "api.sequence": ("SequenceModel", "fit_sequence"),
    "api.tune": ("Tuned", "tune"),
    "diagnosis": ("Monitor", "diagnose"),
    "errors": ("DownslopeWarning", "InputError"),
    "findings": ("Finding",),
    "history": ("History",),
    "reading": ("read_table",),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"downslope.{module}"), name)
    raise AttributeError(f"module 'downslope' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
