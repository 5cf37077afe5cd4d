from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from downslope.cli.output import tell
from downslope.cli.reading import Reading
from downslope.errors import InputError
from downslope.files import check_outputs


def predict(
    model: Path,
    data: Annotated[Path, Parameter(allow_leading_hyphen=True)],
    /,
    *,
    out: Path | None = None,
    interval: float | None = None,
    reading: Reading = Reading(),
) -> None:
    """Apply a saved model to new rows, and write them as CSV with the predictions added.

    Parameters
    ----------
    model
        A model saved by fit or line.
    data
        A table with the model's input columns, or - for standard input.
    out
        The CSV file to write. By default, standard output.
    interval
        Add lower and upper bounds that hold this share of rows, such as 0.9.
    """
    if out and out.suffix.lower() in (".xlsx", ".xls", ".ods", ".parquet"):
        raise InputError(f"Predictions are written as CSV, so name the file {out.with_suffix('.csv')}.")
    check_outputs([out], [model, data])
    from downslope import storage
    from downslope.api.loading import load_record
    from downslope.cli.new_rows import read_for
    from downslope.reading import write_csv

    if storage.kind_of(model) == "sequence":
        raise InputError(f"{model} is a model of text or audio. Use `downslope generate` with it.")
    record = load_record(model)
    table = read_for(record, data, reading)
    result = table.as_written()
    for name, values in record.predict_frame(table.frame, interval).items():
        if name in result:
            renamed = f"{name}_input"
            while renamed in result:
                renamed += "_input"
            tell(f"The input's column {name!r} is written as {renamed!r}.")
            result = result.rename(columns={name: renamed})
        result = result.join(values)
    write_csv(result, out)
