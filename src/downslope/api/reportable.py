"""Pages and pictures for any result. matplotlib is imported only when one is asked for."""

from typing import TYPE_CHECKING, Any

from downslope.files import PathLike

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Reportable:
    """For classes that hold a fitted `record`."""

    def report(self, path: PathLike) -> None:
        """Write one offline HTML page that explains the run."""
        from downslope.report import write_report

        write_report(self._reported(), path)

    def figures(self) -> "dict[str, Figure]":
        """The report's pictures, by name."""
        from downslope.report import figures

        return figures(self._reported())

    def _repr_html_(self) -> str:
        from downslope.report import notebook_html

        return notebook_html(self._reported())

    def _reported(self) -> Any:
        return self.record  # type: ignore[attr-defined]
