"""The flags of every command that reads a table."""

from dataclasses import dataclass

from cyclopts import Parameter

from downslope.tables import ReadOptions


@Parameter(name="*", group="Reading")
@dataclass(frozen=True)
class Reading(ReadOptions):
    def options(self) -> ReadOptions:
        return ReadOptions(**vars(self))
