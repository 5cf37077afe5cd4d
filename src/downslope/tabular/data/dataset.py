"""The rows to learn from, as numbers, and the roles that decide them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from downslope.findings import Finding, Note
from downslope.tabular.data.inputs import Inputs
from downslope.tabular.objectives import AnyObjective


@dataclass(frozen=True)
class Roles:
    """Each role goes to a column of the table, by name, or to values beside it, indexed by row position."""

    targets: tuple[str, ...] | pd.DataFrame
    task: str | None = None  # told from a named target unless given
    ignore: tuple[str, ...] = ()
    group: str | pd.Series | None = None
    time: str | pd.Series | None = None
    weight: str | pd.Series | None = None
    class_weight: Any = None


@dataclass(frozen=True)
class Dataset:
    """Each array has one entry for each row."""

    objective: AnyObjective
    inputs: Inputs
    raw: np.ndarray
    actual: np.ndarray
    weights: np.ndarray
    positions: np.ndarray  # in the user's table; -1 for the rows of a validation table
    groups: np.ndarray | None  # a number for each subject
    times: np.ndarray | None

    source: str
    given_names: tuple[str, ...]  # of all the columns offered as inputs, used or not, in order
    notes: tuple[Note, ...]
    findings: tuple[Finding, ...]

    @property
    def quotes(self) -> tuple[str, ...]:
        return tuple(filter(None, [*(each.quote for each in self.notes), *(f.quote for f in self.findings)]))

    def __len__(self) -> int:
        return len(self.raw)

    @cached_property
    def signal(self) -> np.ndarray:
        """Made once, so that its columns mean the same in every fold."""
        return self.objective.signal(self.actual)

    @property
    def matrix(self) -> np.ndarray:
        return self.raw[:, : len(self.inputs.columns)]
