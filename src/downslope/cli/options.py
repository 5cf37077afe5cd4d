"""Flags that several commands share."""

from dataclasses import dataclass
from typing import Annotated

from cyclopts import Parameter

Json = Annotated[bool, Parameter(name="--json", help="Print the result as one JSON object.")]
NoReport = Annotated[bool, Parameter(name="--no-report", help="Skip the HTML report.")]


@Parameter(name="*", group="Training")
@dataclass(frozen=True)
class Training:
    seed: int = 0
    """Seed for everything random."""
    time_limit: float | None = None
    """Stop after this many seconds, with the best model so far."""
    learning_rate: float | None = None
    """Step size. Chosen for you unless given."""
    optimizer: str | None = None
    """sgd, momentum, nesterov, rmsprop or adam."""
    momentum: float | None = None
    """The share of the last step that carries over, from 0 to below 1."""
    schedule: str | None = None
    """How the rate changes: constant, linear, cosine, inverse_time or plateau."""
