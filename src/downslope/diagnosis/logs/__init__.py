"""Other frameworks' logs: bytes -> a table of cells -> a table for each run -> curves for each loss term."""

from dataclasses import dataclass
from pathlib import Path

from downslope.diagnosis.logs.formats import read_cells
from downslope.diagnosis.logs.layouts import tables_by_run
from downslope.diagnosis.logs.names import Roles
from downslope.diagnosis.logs.series import runs_in
from downslope.diagnosis.runs import Run
from downslope.errors import InputError
from downslope.reading import ReadOptions


@dataclass(frozen=True)
class Log:
    source: str
    runs: tuple[Run, ...]
    notes: tuple[str, ...]


def read_log(
    path: str,
    options: ReadOptions,
    loss: str | None = None,
    validation: str | None = None,
    growing: bool = False,
) -> Log:
    """`loss` and `validation` name the columns, where their names do not give them away."""
    source = "standard input" if path == "-" else Path(path).absolute().name
    runs, notes, refusals = [], [], {}
    for name, table in tables_by_run(read_cells(path, source, options, growing), (loss, validation)).items():
        try:
            roles = Roles.of(table, source, loss, validation)
        except InputError as error:  # a folder or an export may also hold runs that log no loss
            refusals[name] = error
            continue
        found, remarks = runs_in(table, roles, name)
        runs += found
        notes += remarks
    if not runs:
        raise next(iter(refusals.values()), InputError(f"{source} holds no losses."))
    notes += [f"Left out {name!r}, which has no such loss." for name in refusals]
    return Log(source, tuple(runs), tuple(dict.fromkeys(notes)))
