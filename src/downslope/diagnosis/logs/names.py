"""What each column of a log is, going by its name."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import pandas as pd

from downslope.errors import InputError
from downslope.reading import find_column

Role = Literal["loss", "step", "epoch", "rate", "gradient"]

LOSS_WORDS = {"loss", "losses", "cost", "nll", "objective", "mse", "entropy", "error"}
TRAINING_WORDS = {"train", "training", "trn"}
VALIDATION_WORDS = {"val", "valid", "validation", "eval", "evaluation", "dev", "test"}
PLAIN_WORDS = {"total", "epoch", "step", "batch", "iter", "avg", "average", "mean", "running", "history"}
ABOUT_A_LOSS = {"scale", "scaler", "scaling", "coef", "best", "min", "max", "std", "time", "lambda"}
STEPS = ("global_step", "step", "steps", "_step", "iteration", "iterations", "iter", "it", "batch")


@lru_cache(4096)
def words(name: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[a-z]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def _last_part(name: str) -> str:
    return re.split(r"[/.]", name.lower())[-1].replace(" ", "_")


@lru_cache(4096)
def role_of(name: str) -> Role | None:
    named = set(words(name))
    if named & LOSS_WORDS:
        return None if named & ABOUT_A_LOSS or words(name)[-1] == "weight" else "loss"
    if "lr" in named or {"learning", "rate"} <= named:
        return "rate"
    if named & {"gnorm", "gradnorm"} or ("norm" in named and named & {"grad", "gradient"}):
        return "gradient"
    if _last_part(name) in ("epoch", "epochs"):
        return "epoch"
    return "step" if _last_part(name) in STEPS else None


@dataclass(frozen=True)
class Roles:
    terms: tuple[tuple[str, str | None], ...]  # each training loss with its validation loss, plainest first
    has_total: bool  # whether the first term is the whole loss
    step: str | None
    epoch: str | None
    rate: str | None
    gradient: str | None

    @classmethod
    def of(cls, table: pd.DataFrame, source: str, loss: str | None, validation: str | None) -> "Roles":
        names = table.columns.tolist()
        counts = table.count()
        by_role: dict[Role | None, list[str]] = {}
        for name in sorted((name for name in names if counts[name]), key=lambda name: -counts[name]):
            by_role.setdefault(role_of(name), []).append(name)
        losses = by_role.get("loss", [])
        losses = [name for name in losses if _holds_numbers(table[name])] or losses
        # Beside a loss, an "error" or an "mse" is only a score.
        losses = [name for name in losses if {"loss", "losses"} & {*words(name)}] or losses
        training = _by_term([name for name in losses if not is_validation(name)])
        held_out = _by_term([name for name in losses if is_validation(name)])
        if loss:
            chosen = find_column(names, loss)
            training = {_term(chosen): chosen}
        elif not training:
            training, held_out = held_out or {(): _unnamed_loss(names, source)}, {}
        terms = [(name, held_out.get(term)) for term, name in training.items()]
        if validation:
            terms[0] = terms[0][0], find_column(names, validation)
        elif len(terms) == 1 and not terms[0][1]:
            terms[0] = terms[0][0], held_out.get((), None if loss else next(iter(held_out.values()), None))
        steps = sorted(by_role.get("step", []), key=lambda name: STEPS.index(_last_part(name)))
        others = (next(iter(by_role.get(role, [])), None) for role in ("epoch", "rate", "gradient"))
        return cls(tuple(terms), () in training, next(iter(steps), None), *others)


def _holds_numbers(cells: pd.Series) -> bool:
    """Unlike a column such as `loss_function`."""
    return cells.dropna()[:100].astype(str).str.fullmatch(r"(?i)\s*[-+]?([\d.].*|nan|inf\w*)\s*").any()


def is_validation(name: str) -> bool:
    return bool(VALIDATION_WORDS & {*words(name)})


def _term(name: str) -> tuple[str, ...]:
    """What `train/cls_loss` and `val/cls_loss` share. It is empty for the whole loss."""
    common = LOSS_WORDS | TRAINING_WORDS | VALIDATION_WORDS | PLAIN_WORDS
    return tuple(word for word in words(name) if word not in common)


def _by_term(names: list[str]) -> dict[tuple[str, ...], str]:
    """Of several names for one term the first wins, but `val_loss` goes before `test_loss`."""
    terms: dict[tuple[str, ...], str] = {}
    for name in sorted(names, key=lambda name: (bool(_term(name)), "test" in words(name))):
        terms.setdefault(_term(name), name)
    return terms


def _unnamed_loss(names: list[str], source: str) -> str:
    """A bare column, or the export of one chart."""
    others = [name for name in names if role_of(name) not in ("step", "epoch") and name != "Wall time"]
    if others in (["column_1"], ["Value"], ["value"]):
        return others[0]
    raise InputError(
        f"{source} has no column named like a training loss; its columns are "
        f"{', '.join(map(repr, names[:12]))}. Name the right one with --loss."
    )
