import re
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from downslope.cli.options import Json, NoReport
from downslope.cli.output import (
    INTERRUPTED,
    print_findings,
    print_json,
    print_paragraph,
    progress_display,
    tell,
)
from downslope.cli.process import prepare_to_train
from downslope.cli.reading import Reading
from downslope.errors import InputError
from downslope.files import check_outputs

if TYPE_CHECKING:
    from downslope.tabular.dataset import Dataset
    from downslope.tabular.options import Options
    from downslope.tabular.record import FittedTable

REPORT_SECONDS = 1.0  # of a time limit are kept for saving and drawing

Several = Annotated[list[str] | None, Parameter(consume_multiple=True, allow_leading_hyphen=False)]


@Parameter(name="*", group="Columns")
@dataclass(frozen=True)
class Columns:
    target: Annotated[list[str], Parameter(consume_multiple=True)]
    """The column to predict, or several numeric ones."""
    task: str | None = None
    """regression or classification. Told from the target unless given."""
    ignore: Several = None
    """Columns to leave out."""
    group: str | None = None
    """A column naming each row's subject. No subject is split between training and validation."""
    time: str | None = None
    """A column of dates or numbers. Training always precedes validation."""
    weight: str | None = None
    """A column of row weights."""
    class_weight: str | None = None
    """The word balanced makes every class count equally."""


@Parameter(name="*", group="Network (chosen for you unless given; several values are compared)")
@dataclass(frozen=True)
class Network:
    hidden: Several = None
    """Layer sizes: 64,64 is one network of two layers, and 8 16 32 compares three networks."""
    learning_rate: Several = None
    """Step size."""
    optimizer: Several = None
    """sgd, momentum, nesterov, rmsprop or adam."""
    momentum: Several = None
    """The share of the last step that carries over, from 0 to below 1."""
    schedule: Several = None
    """How the rate changes: constant, linear, cosine, inverse_time or plateau."""
    weight_decay: Several = None
    """How hard weights are pulled towards zero."""
    dropout: Several = None
    """The share of hidden units left out of each step."""
    bins: Several = None
    """Quantile bins for each number; 0 feeds numbers in plain."""
    steps: Several = None
    """The most updates of one network."""
    batch_size: Several = None
    """Rows in each update."""


@Parameter(name="*", group="Search")
@dataclass(frozen=True)
class Search:
    effort: str = "normal"
    """fast, normal or best."""
    folds: int | None = None
    """Cross-validation folds: 10, or fewer on a tiny or huge table."""
    validation: Path | None = None
    """A second table to validate on, instead of folds."""
    restarts: int | None = None
    """Networks for each fold, from different starting weights, averaged."""
    seed: int = 0
    """Seed for everything random."""
    time_limit: float | None = None
    """Stop after this many seconds, with the best model so far."""
    no_early_stopping: bool = False
    """Keep each network's last weights instead of its best."""
    no_recovery: bool = False
    """Stop a run that diverges instead of rolling it back."""
    jobs: int | None = None
    """Cores to use; all of them unless given."""
    checkpoint: Path | None = None
    """A folder in which finished work is kept, so that running again resumes."""
    scheduler: str | None = None
    """The address of a Dask scheduler to train on."""


def fit(
    data: Annotated[Path, Parameter(allow_leading_hyphen=True)],
    /,
    *,
    columns: Columns,
    out: Path | None = None,
    report: Path | None = None,
    no_report: NoReport = False,
    json: Json = False,
    network: Network = Network(),
    search: Search = Search(),
    reading: Reading = Reading(),
) -> int:
    """Tune and train a network on a table, and write the model and its report.

    Parameters
    ----------
    data
        A CSV, TSV, Excel or Parquet file, or - for standard input.
    out
        The model file. By default, the table's name with .downslope, in this folder.
    report
        The report. By default, the model's name with .html.
    """
    out = out or Path(f"{'model' if str(data) == '-' else data.stem}.downslope")
    check_outputs([out])
    report = None if no_report else report or out.with_suffix(".html")
    check_outputs([out, report], [data, search.validation])
    prepare_to_train(search.jobs)
    from downslope import storage
    from downslope.tabular.fit import fit_table
    from downslope.tabular.record import KIND

    began, options = time.monotonic(), _options(network, search, REPORT_SECONDS if report else 0)
    dataset = _dataset(data, columns, search.validation, reading)
    drawing = threading.Thread(target=_preload_report)
    if report and search.jobs != 1:
        drawing.start()
    with progress_display() as show:
        record = fit_table(dataset, options, progress=show, began=began)
    storage.save(out, KIND, record)
    report = None if record.interrupted else report
    if report:
        from downslope.report import write_report

        write_report(record, report)
    (_print_result if json else _print_summary)(record, out, report)
    return INTERRUPTED if record.interrupted else 0


def _preload_report() -> None:
    from downslope.report import preload

    preload()


def _options(network: Network, search: Search, reserved_seconds: float) -> "Options":
    from downslope.tabular.candidates import Choices
    from downslope.tabular.options import Options

    if search.validation and search.folds:
        raise InputError(
            "Give either --folds or --validation: the validation table takes the place of the folds."
        )
    return Options(
        choices=Choices.of(**{name: _values(name, words) for name, words in vars(network).items() if words}),
        effort=search.effort,
        folds=search.folds,
        restarts=search.restarts,
        early_stopping=not search.no_early_stopping,
        recover=not search.no_recovery,
        seed=search.seed,
        time_limit=search.time_limit,
        reserved_seconds=reserved_seconds,
        jobs=search.jobs,
        scheduler=search.scheduler,
        checkpoint=search.checkpoint,
    )


def _values(name: str, words: list[str]) -> Any:
    """One value, or a list to search."""
    kind = (
        str
        if name in ("optimizer", "schedule")
        else int
        if name in ("bins", "steps", "batch_size")
        else float
    )
    flag = f"--{name.replace('_', '-')}"
    for word in words if name != "hidden" else ():
        if re.fullmatch(r"\d+,\d+", word):
            raise InputError(
                f"{flag} {word} could be one number or two. Write 0.01 or 1000, and spaces between values."
            )
    try:
        if name == "hidden":
            values: list[Any] = [tuple(map(int, word.replace("x", ",").split(","))) for word in words]
        else:
            values = [kind(part) for word in words for part in word.split(",")]
    except ValueError as error:
        example = "64,64" if name == "hidden" else "16" if kind is int else "0.01"
        raise InputError(f"{flag} takes values like {example}, not {' '.join(words)}.") from error
    return values[0] if len(values) == 1 else values


def _dataset(data: Path, columns: Columns, validation: Path | None, reading: Reading) -> "Dataset":
    from downslope.tables import load_table
    from downslope.tabular.dataset import with_class_weights
    from downslope.tabular.roles import Roles, dataset_of

    table = load_table(data, reading.options(), needed=())
    names = {column.name for column in table.columns}

    def listed(words: list[str] | None) -> tuple[str, ...]:
        """Commas separate names, except in a name that has one."""
        return tuple(name for word in words or () for name in ([word] if word in names else word.split(",")))

    roles = Roles(
        listed(columns.target),
        columns.task,
        listed(columns.ignore),
        columns.group,
        columns.time,
        columns.weight,
    )
    held_out = (
        load_table(validation, reading.options(), known=table.columns, needed=()) if validation else None
    )
    return with_class_weights(dataset_of(table, roles, held_out), columns.class_weight)


def _print_summary(record: "FittedTable", out: Path, report: Path | None) -> None:
    from downslope.tabular.summary import verdict

    for note in record.notes:
        tell(note)
    for paragraph in verdict(record):
        print_paragraph(paragraph)
        print()
    print_findings(record.findings)
    print(f"Trained in {record.seconds:.1f} s. Model: {out}" + (f"  Report: {report}" if report else ""))


def _print_result(record: "FittedTable", out: Path, report: Path | None) -> None:
    target, validation = record.target, record.validation
    inputs = [column.name for column in record.inputs.columns]
    print_json(
        {
            "task": target.task,
            "targets": target.names,
            "classes": target.classes,
            "rows": record.rows,
            "metric": target.metric,
            "score": validation.score,
            "standard_error": validation.standard_error,
            "fold_scores": validation.fold_scores,
            "target_scores": target.scores(validation.predicted, validation.actual, validation.weights),
            "baselines": validation.baselines,
            "best_params": record.best.candidate.params(),
            "candidates": [
                {**each.candidate.params(), "score": each.score, "folds": each.folds, "share": each.share}
                for each in record.tried
            ],
            "importance": dict(zip(inputs, record.explanation.importance, strict=True)),
            "findings": record.findings,
            "notes": record.notes,
            "seconds": record.seconds,
            "model": out,
            "report": report,
        }
    )
