"""How a table is to be fitted."""

from dataclasses import dataclass, field
from numbers import Integral

from downslope.descent.settings import check_choice, check_count, check_positive
from downslope.errors import InputError
from downslope.files import PathLike
from downslope.tabular.candidates import EFFORTS, Choices


@dataclass(frozen=True)
class Options:
    choices: Choices = field(default_factory=Choices)
    effort: str = "normal"
    folds: int | None = None
    restarts: int | None = None
    early_stopping: bool = True
    recover: bool = True
    seed: int = 0
    time_limit: float | None = None
    reserved_seconds: float = 0.0  # of the time limit, for what the caller does afterwards
    jobs: int | None = None
    scheduler: str | None = None
    checkpoint: PathLike | None = None

    def __post_init__(self) -> None:
        check_choice("effort", self.effort, EFFORTS)
        if self.restarts is not None:
            check_count("restarts", self.restarts)
        check_count("The seed", self.seed, least=0)
        if self.folds is not None:
            check_count("The number of folds", self.folds, least=2)
        if self.time_limit is not None:
            check_positive("time_limit", self.time_limit)
        if self.jobs is not None and (not isinstance(self.jobs, Integral) or self.jobs == 0):
            raise InputError(f"jobs must be a number of cores, or -1 for all of them, not {self.jobs!r}.")

    def described(self) -> dict[str, str]:
        """For the report. Addresses and paths stay out of a file that gets passed around."""
        shown = {name: getattr(self, name) for name in ("effort", "restarts", "seed", "time_limit")}
        shown |= {name: "off" for name in ("early_stopping", "recover") if not getattr(self, name)}
        shown |= {name: "; ".join(map(str, values)) for name, values in self.choices.values.items()}
        return {name: str(value) for name, value in shown.items() if value is not None}
