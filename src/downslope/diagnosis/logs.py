"""Training logs as curves: tables as Keras and Lightning write them, JSON Lines, or a column of numbers."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from downslope.diagnosis.curves import Curves
from downslope.errors import InputError
from downslope.reading import ReadOptions, find_column, load_table
from downslope.reading.formats.sources import open_source
from downslope.reading.schema.cells import some_of

LOSS_WORDS = {"loss", "losses", "cost", "nll", "objective", "mse", "entropy", "error"}
VALIDATION_WORDS = {"val", "valid", "validation", "eval", "dev", "test"}
PLAIN_WORDS = {"train", "training", "total", "epoch", "step", "batch"}
COUNTERS = ("global_step", "step", "steps", "iteration", "iter", "epoch", "epochs")
NOT_FINITE = r"[-+]?(nan|inf|infinity)"


@dataclass(frozen=True)
class Log:
    curves: Curves
    source: str
    notes: tuple[str, ...]


def read_log(path: str, options: ReadOptions, loss: str | None = None, validation: str | None = None) -> Log:
    """`loss` and `validation` name the columns, where their names do not give them away."""
    source = "standard input" if path == "-" else Path(path).name
    frame, written = _cells(path, source, options)
    names = frame.columns.tolist()
    validation = find_column(names, validation) if validation else _loss_column(names, validating=True)
    loss = find_column(names, loss) if loss else _loss_column(names, validating=False)
    if loss is None:
        loss, validation = _unnamed_loss(names, source), None

    train = _numbers(frame[loss], written[loss])
    held_out = _numbers(frame[validation], written[validation]) if validation else train[:0]
    counter, steps = _counter(frame, train.index)
    rate = next(
        (name for name in names if re.search(r"(^|[\W_])(lr|learning.?rate)($|[\W_])", name.lower())), None
    )
    curves = Curves(
        steps[train.index],
        train.to_numpy(),
        steps[held_out.index],
        held_out.to_numpy(),
        _rates(frame[rate], train.index) if rate else None,
        "epoch" if counter and "epoch" in counter.lower() else "step",
    )
    roles = {
        "training loss": loss,
        "validation loss": validation,
        "learning rate": rate,
        curves.unit: counter,
    }
    notes = [f"Took {', '.join(f'{name!r} as the {role}' for role, name in roles.items() if name)}."]
    notes += [] if counter else ["No column counts the training losses, so steps count them from 0."]
    return Log(curves, source, tuple(notes))


def _cells(path: str, source: str, options: ReadOptions) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The typed cells, and the same as written. Only the latter tell a blank from a NaN."""
    with open_source(path) as opened:
        if re.match(rb"(\xef\xbb\xbf)?\s*(\{|\[\s*[-{\d])", opened.stream.peek(256)):
            frame = pd.json_normalize(_records(b"".join(opened.blocks()), source))
            return frame, frame
        table = load_table(opened, options, needed=())
    if len(table.columns) == 1 and re.fullmatch(r"-?[\d.]+(e[-+]?\d+)?", table.columns[0].name):
        # Where most of a bare column is "inf", its first loss passes for a heading.
        column = pd.DataFrame({"loss": [table.columns[0].name, *table.as_written().iloc[:, 0]]})
        return column, column
    return table.frame, table.as_written()


def _records(data: bytes, source: str) -> list[dict]:
    """From JSON Lines, or one document: a list, Keras's lists by name, or a Hugging Face trainer state."""
    try:
        whole = json.loads(data, parse_constant=str)
    except ValueError:
        whole = _json_lines(data, source)
    if isinstance(whole, dict):
        lists = {
            name: pd.Series(each, dtype=object) for name, each in whole.items() if isinstance(each, list)
        }
        whole = whole.get("log_history") or pd.DataFrame(lists).to_dict("records") or [whole]
    return [record if isinstance(record, dict) else {"loss": record} for record in whole]


def _json_lines(data: bytes, source: str) -> list:
    records, lines = [], data.splitlines()
    for number, line in enumerate(lines, start=1):
        try:
            records += [json.loads(line, parse_constant=str)] if line.strip() else []
        except ValueError as error:
            if number < len(lines) or not records:  # a run that is still going may have half a last line
                raise InputError(f"Line {number} of {source} is not JSON: {error}. Correct it.") from error
    return records


def _words(name: str) -> set[str]:
    return set(re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def _loss_column(names: Sequence[str], validating: bool) -> str | None:
    """The most plainly named: `loss` before `kl_loss`, and `val_loss` before `test_loss`."""

    def oddness(name: str) -> tuple[bool, int, bool, bool]:
        words = _words(name)
        extra = len(words - LOSS_WORDS - VALIDATION_WORDS - PLAIN_WORDS)
        # Hugging Face's `train_loss` is one closing average beside its `loss`.
        return "loss" not in words, extra, "test" in words, name != "loss"

    losses = [name for name in names if _words(name) & LOSS_WORDS]
    chosen = [name for name in losses if bool(_words(name) & VALIDATION_WORDS) == validating]
    return min(chosen, key=oddness, default=None)


def _unnamed_loss(names: Sequence[str], source: str) -> str:
    """A bare column, a chart's export, or a validation loss that is all there is."""
    others = [name for name in names if name.lower() not in (*COUNTERS, "wall time")]
    if len(others) == 1 and (others[0] in ("column_1", "Value") or _words(others[0]) & LOSS_WORDS):
        return others[0]
    raise InputError(
        f"{source} has no column named like a training loss; its columns are "
        f"{', '.join(map(repr, names[:12]))}. Name the right one with --loss."
    )


def _numbers(typed: pd.Series, written: pd.Series) -> pd.Series:
    """The rows where a loss was logged. A blank was not; "nan" and "inf" were."""
    text = written[written.notna()].astype(str).str.strip()
    text = text[~text.str.lower().isin(["", "na", "n/a", "null", "none"])]
    numbers = pd.to_numeric(typed[text.index].astype(object), errors="coerce").astype(float)
    unread = text[numbers.isna()]
    if len(strays := unread[~unread.str.fullmatch(NOT_FINITE, case=False)]):
        cells = some_of(tuple(map(repr, strays.unique())))
        raise InputError(f"Column {typed.name!r} should hold losses, but has {cells}. Correct those cells.")
    numbers[unread.index] = unread.map(float).astype(float)
    return numbers


def _counter(frame: pd.DataFrame, logged: pd.Index) -> tuple[str | None, np.ndarray]:
    """The first column that rises from each training loss to the next, and its value in every row."""
    for wanted in COUNTERS:
        for name in (name for name in frame.columns if re.split(r"[/.]", name.lower())[-1] == wanted):
            counts = pd.to_numeric(frame[name], errors="coerce").ffill().to_numpy(float)
            if (np.diff(counts[logged]) > 0).all() and np.isfinite(counts[logged]).all():
                return name, np.nan_to_num(counts)
    return None, np.maximum(np.cumsum(frame.index.isin(logged)) - 1, 0)


def _rates(cells: pd.Series, logged: pd.Index) -> np.ndarray | None:
    rates = pd.to_numeric(cells, errors="coerce").ffill().bfill().to_numpy(float)[logged]
    return rates if (rates >= 0).all() and np.isfinite(rates).all() else None
