"""`downslope diagnose`: explain a training log from any framework."""

import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from downslope.cli.options import Json
from downslope.cli.output import INTERRUPTED, print_findings, print_json, print_paragraph, tell
from downslope.cli.reading import Reading
from downslope.errors import InputError
from downslope.files import check_outputs

if TYPE_CHECKING:
    from downslope.diagnosis import Diagnosis
    from downslope.diagnosis.logs import Log
    from downslope.diagnosis.runs import Run


def diagnose(
    log: Annotated[str, Parameter(allow_leading_hyphen=True)],
    /,
    *,
    classes: int | None = None,
    loss: str | None = None,
    validation: str | None = None,
    follow: bool = False,
    report: Path | None = None,
    json: Json = False,
    reading: Reading = Reading(),
) -> int:
    """Explain a training log from any framework: what went wrong, where, and what to change.

    Parameters
    ----------
    log
        A table, JSON, console output, a TensorBoard or MLflow file or folder, or - for standard input.
    classes
        The number of classes, so that a cross-entropy stuck at guessing is named as such.
    loss
        The column of training losses. Found by its name unless given.
    validation
        The column of validation losses. Found by its name unless given.
    follow
        Watch the log as it grows, and report each finding as it appears, until Ctrl-C.
    report
        Also write an HTML page with the curves.
    """
    check_outputs([report], [log])
    from downslope.diagnosis.logs import read_log
    from downslope.diagnosis.logs.judging import diagnose_log

    read = partial(read_log, log, reading.options(), loss, validation, growing=follow)
    if follow:
        _follow(log, read, classes, json)
        if not (json or report):
            return INTERRUPTED
    diagnosis = diagnose_log(read(), classes)
    if json:
        runs = [
            {"name": run.name or diagnosis.source, **_counts([run]), "findings": run.findings}
            for run in diagnosis.runs
        ]
        about = {"source": diagnosis.source, **_counts(diagnosis.runs), "notes": diagnosis.notes}
        print_json({**about, "findings": diagnosis.findings, "runs": runs})
    elif not follow:
        _print(diagnosis)
    if report:
        from downslope.report import write_report

        write_report(diagnosis, report)
        tell(f"Wrote the report to {report}")
    return INTERRUPTED if follow else 0


def _counts(runs: Sequence["Run"]) -> dict[str, int]:
    return {
        "training_losses": sum(len(run.curves.train) for run in runs),
        "validation_losses": sum(len(run.curves.validation) for run in runs),
    }


def _print(diagnosis: "Diagnosis") -> None:
    runs = diagnosis.runs
    for run in runs:
        curves = run.curves
        print_paragraph(
            f"{run.name if runs[1:] else diagnosis.source}: {len(curves.train):,} training and "
            f"{len(curves.validation):,} validation losses, from {curves.train[0]:.4g} to "
            f"{curves.train[-1]:.4g} at {curves.at(curves.steps[-1])}."
        )
    for note in diagnosis.notes:
        print_paragraph(note, bullet="- ")
    print()
    print_findings(diagnosis.findings)
    if healthy := [run.name for run in runs if not run.findings]:
        print_paragraph(
            f"These look healthy: {', '.join(healthy)}." if runs[1:] else "The run looks healthy."
        )


def _follow(log: str, read: Callable[[], "Log"], classes: int | None, json: bool) -> None:
    """Until Ctrl-C. With --json, standard output is kept for the one object at the end."""
    from downslope.descent.interrupts import stop_on_interrupt
    from downslope.diagnosis.logs.judging import follow_log

    if log == "-":
        raise InputError("--follow needs a file or a folder. Send the output to a file, and follow that.")
    with stop_on_interrupt() as end, redirect_stdout(sys.stderr if json else sys.stdout):
        tell(f"Following {log}. Press Ctrl-C to end.")
        for run, finding in follow_log(Path(log), read, classes, cache(tell), end):
            if finding:
                print_findings([finding])
            else:
                best = run.curves.best_step
                ending = "" if best is None else f" It was best at {run.curves.at(best)}."
                print_paragraph(f"Stop {run.name or 'the run'}.{ending}")
            sys.stdout.flush()
