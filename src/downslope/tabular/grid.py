"""The settings that a user gives: single values, and lists to search."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

import numpy as np

from downslope.descent.settings import (
    OPTIMIZERS,
    SCHEDULES,
    check_choice,
    check_count,
    check_positive,
    check_share,
)
from downslope.errors import InputError
from downslope.tabular.features.screening import SCREENINGS

WORDS = {"optimizer": OPTIMIZERS, "schedule": SCHEDULES, "screening": SCREENINGS}


@dataclass(frozen=True)
class Grid:
    values: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)  # by Candidate's field names
    is_searched: bool = False  # some setting was given as a list, if only of one

    @classmethod
    def of(cls, **settings: Any) -> "Grid":
        given = {name: value for name, value in settings.items() if value is not None}
        lists = {name: _as_list(name, value) for name, value in given.items()}
        values = {name: tuple(_checked(name, v) for v in lists[name] or [given[name]]) for name in given}
        return cls(values, is_searched=any(lists.values()))


def _as_list(name: str, value: Any) -> list[Any] | None:
    """The values to search, or None for a single value."""
    if isinstance(value, str) or not isinstance(value, Sequence | np.ndarray):
        return None
    if name == "hidden" and isinstance(value, tuple) and all(isinstance(size, Integral) for size in value):
        return None
    if len(value) == 0:
        raise InputError(f"{name} is an empty list. Give at least one value, or None to have it chosen.")
    if name == "hidden" and len(value) > 1 and all(isinstance(size, Integral) for size in value):
        raise InputError(
            f"hidden={list(map(int, value))} is ambiguous. For one network with two layers write a tuple, "
            "such as (64, 64). To compare networks write a list of tuples, such as [(64,), (32,)]."
        )
    return list(value)


def _checked(name: str, value: Any) -> Any:
    match name:
        case "hidden":
            sizes = value if isinstance(value, tuple | list) else (value,)
            for size in sizes:
                check_count("Each hidden size", size)
            return tuple(map(int, sizes))
        case "optimizer" | "schedule" | "screening":
            check_choice(name, value, WORDS[name])
            return str(value)
        case "bins" | "steps" | "batch_size":
            check_count(name, value, least=0 if name == "bins" else 1)
            return int(value)
        case "dropout" | "momentum":
            check_share(name, value)
        case _:
            check_positive(name, value, or_zero=name == "weight_decay")
    return float(value)
