"""One file for each loss."""

from downslope.tabular.objectives.base import Objective
from downslope.tabular.objectives.log_loss import LogLoss
from downslope.tabular.objectives.squared import Squared

__all__ = ["OBJECTIVES", "AnyObjective", "Objective"]

AnyObjective = Squared | LogLoss
OBJECTIVES: dict[str, type[AnyObjective]] = {"regression": Squared, "classification": LogLoss}
