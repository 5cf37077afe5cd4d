"""`downslope diagnose`: explain a training log from any framework."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from downslope.cli.options import Json
from downslope.cli.output import print_findings, print_json, print_paragraph, tell
from downslope.cli.reading import Reading
from downslope.files import check_outputs


def diagnose(
    log: Annotated[str, Parameter(allow_leading_hyphen=True)],
    /,
    *,
    classes: int | None = None,
    loss: str | None = None,
    validation: str | None = None,
    report: Path | None = None,
    json: Json = False,
    reading: Reading = Reading(),
) -> None:
    """Explain a training log from any framework: what went wrong, where, and what to change.

    Parameters
    ----------
    log
        A CSV or other table, JSON Lines, or a bare column of losses, or - for standard input.
    classes
        The number of classes, so that a cross-entropy stuck at guessing is named as such.
    loss
        The column of training losses. Found by its name unless given.
    validation
        The column of validation losses. Found by its name unless given.
    report
        Also write an HTML page with the curves.
    """
    check_outputs([report], [log])
    from downslope.diagnosis import Diagnosis, diagnose_curves
    from downslope.diagnosis.logs import read_log

    read = read_log(log, reading.options(), loss, validation)
    curves, findings = read.curves, diagnose_curves(read.curves, classes=classes)
    if json:
        counts = {"training_losses": len(curves.train), "validation_losses": len(curves.validation)}
        print_json({"source": read.source, **counts, "notes": read.notes, "findings": findings})
    else:
        print_paragraph(
            f"{read.source}: {len(curves.train):,} training and {len(curves.validation):,} validation "
            f"losses, from {curves.train[0]:.4g} to {curves.train[-1]:.4g} at {curves.at(curves.steps[-1])}."
        )
        for note in read.notes:
            print_paragraph(note, bullet="- ")
        print()
        print_findings(findings)
        if not findings:
            print("The run looks healthy.")
    if report:
        from downslope.report import write_report

        write_report(Diagnosis(curves, tuple(findings), read.source, notes=read.notes), report)
        tell(f"Wrote the report to {report}")
