"""One file for each loss."""

from collections.abc import Callable
from functools import partial

from downslope.descent.settings import check_choice
from downslope.errors import InputError
from downslope.tabular.objectives.base import Objective
from downslope.tabular.objectives.deviance import Deviance
from downslope.tabular.objectives.flags import Flags
from downslope.tabular.objectives.log import SquaredLog
from downslope.tabular.objectives.log_loss import LogLoss
from downslope.tabular.objectives.pinball import Pinball
from downslope.tabular.objectives.squared import Squared

__all__ = ["AnyObjective", "Flags", "LogLoss", "Objective", "quantity_loss"]

AnyObjective = Squared | SquaredLog | Pinball | Deviance | LogLoss | Flags
LOSSES: dict[str, Callable[..., AnyObjective]] = {
    "squared": Squared,
    "absolute": Pinball,
    "log": SquaredLog,
    "poisson": Deviance,
    "tweedie": partial(Deviance, power=1.5),
    "quantile": Pinball,
}
SETTINGS = {"quantile": ("level", 0, 1, "quantile:0.9"), "tweedie": ("power", 1, 2, "tweedie:1.5")}


def quantity_loss(spelled: str) -> Callable[..., AnyObjective]:
    """What makes the objective that the user names, such as "poisson" or "quantile:0.9", from its columns."""
    name, _, number = str(spelled).partition(":")
    check_choice("loss", name if name in SETTINGS else spelled, LOSSES)
    settings = {}
    if number or name == "quantile":
        setting, low, high, example = SETTINGS[name]
        if not (number.replace(".", "", 1).isdecimal() and low < float(number) < high):
            raise InputError(f"The {name} loss takes a {setting} between {low} and {high}, as in {example}.")
        settings[setting] = float(number)
    return partial(LOSSES[name], name=name, **settings)
