"""The flags of every command that reads a table."""

from dataclasses import dataclass
from typing import Annotated

from cyclopts import Parameter

from downslope.reading import ReadOptions


@Parameter(name="*", group="Reading")
@dataclass(frozen=True)
class Reading(ReadOptions):
    missing: Annotated[tuple[str, ...], Parameter(allow_leading_hyphen=True, show_default=False)] = ()

    def options(self) -> ReadOptions:
        return ReadOptions(**vars(self))
