"""The report on a table's model."""

from downslope.report.table.outline import describe

__all__ = ["describe"]
