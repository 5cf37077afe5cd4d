"""The files of TensorBoard and of MLflow's file store, as a long table with one measurement in each row."""

import math
import re
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from downslope.diagnosis.logs.names import LOSS_WORDS, TRAINING_WORDS, VALIDATION_WORDS
from downslope.errors import InputError

Row = tuple[str, str, float, int, float | str]
COLUMNS = ["run", "key", "timestamp", "step", "value"]
_MLFLOW_LINE = r"(?m)^(\d{13}) (\S+) (-?\d+)(?: .*)?\r?$"


def is_tracked(path: Path) -> bool:
    return path.is_dir() or _is_events(path) or _is_metric(path)


def read_tracked(path: Path) -> pd.DataFrame:
    path = path.absolute()
    root = path if path.is_dir() else path.parent
    files = sorted(path.rglob("*")) if path.is_dir() else [path]
    if _is_split(root) and any(map(_is_events, files)):  # half of a run, which needs its other half
        root = root.parent
        files = sorted(file for half in root.iterdir() if _is_split(half) for file in half.glob("*"))
    rows = [row for file in files if _is_events(file) for row in _events(file, root)]
    rows = rows or [row for file in files if _is_metric(file) for row in _metric(file, root)]
    if not rows:
        raise InputError(f"{path.name} holds no TensorBoard scalars or MLflow metrics. Name the log's file.")
    table = pd.DataFrame(rows, columns=COLUMNS)
    # Keras counts epochs under the tags that start with `epoch_`, and batches under the others.
    keras = table["run"].isin(table["run"][table["key"] == "train/epoch_loss"])
    table = table.assign(step=table["step"].mask(keras), epoch=table["step"].where(keras))
    return table[~keras | table["key"].str.contains("/epoch_")]


def _is_events(path: Path) -> bool:
    return "tfevents" in path.name and path.is_file()


def _is_metric(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open(encoding="latin-1") as file:
        return re.match(_MLFLOW_LINE, file.readline(200)) is not None


def _is_split(folder: Path) -> bool:
    """Keras writes one run to `train` and `validation`, and `add_scalars` to the likes of `Loss_train`."""
    named = {*re.split(r"[\W_]+", folder.name.lower())} - LOSS_WORDS
    return len(named) == 1 and named <= TRAINING_WORDS | VALIDATION_WORDS


def _events(file: Path, root: Path) -> Iterator[Row]:
    try:
        from tensorboard.backend.event_processing.event_file_loader import LegacyEventFileLoader
        from tensorboard.util.tensor_util import make_ndarray
    except ImportError as error:
        raise InputError("Reading TensorBoard files needs downslope's `tensorboard` extra.") from error

    folder = file.parent.relative_to(root)
    run, prefix = (folder.parent, f"{folder.name}/") if _is_split(folder) else (folder, "")
    for event in LegacyEventFileLoader(str(file)).Load():
        for each in event.summary.value:
            if each.HasField("simple_value"):
                value = each.simple_value
            elif each.HasField("tensor") and (array := make_ndarray(each.tensor)).dtype.kind == "f":
                if array.size != 1:
                    continue
                value = array.item()
            else:
                continue
            cell = "nan" if math.isnan(value) else value
            yield "/".join(run.parts), prefix + each.tag, event.wall_time, event.step, cell


def _metric(file: Path, root: Path) -> Iterator[Row]:
    """The store's layout is RUN/metrics/KEY, and a key may have slashes."""
    run, _, key = f"/{file.relative_to(root).as_posix()}".rpartition("/metrics/")
    for time, value, step in re.findall(_MLFLOW_LINE, file.read_text("latin-1")):
        yield run.strip("/"), key.strip("/"), float(time), int(step), value
