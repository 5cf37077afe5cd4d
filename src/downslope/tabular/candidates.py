"""The settings of a search, and the candidate networks that they lead to."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from numbers import Integral
from typing import Any

import numpy as np

from downslope.descent.settings import (
    DEFAULT_MOMENTUM,
    OPTIMIZERS,
    SCHEDULES,
    check_choice,
    check_count,
    check_positive,
    check_share,
)
from downslope.errors import InputError
from downslope.tabular.encoder import Scheme
from downslope.tabular.screening import SCREENINGS, WIDE

MOST_CANDIDATES = 2_000
MOST_RAMPS = 1_024  # over all columns
MANY_ROWS = 50_000
CHUNK_STEPS = 64  # the most in one call to a compiled program

WORDS = {"optimizer": OPTIMIZERS, "schedule": SCHEDULES, "screening": SCREENINGS}

# Multiples of Adam's rate that suit each optimizer, on standardised inputs and targets.
RATE_SCALE = {"adam": 1.0, "rmsprop": 0.5, "sgd": 6.0, "momentum": 2.0, "nesterov": 2.0}


@dataclass(frozen=True)
class Candidate:
    hidden: tuple[int, ...]
    learning_rate: float
    weight_decay: float
    dropout: float
    bins: int  # quantile bins for each number; 0 feeds it in plain
    steps: int
    batch_size: int
    optimizer: str = "adam"
    momentum: float = DEFAULT_MOMENTUM["adam"]
    schedule: str = "linear"
    screening: str = "mild"

    @property
    def is_linear(self) -> bool:
        return not self.hidden and not self.bins

    @property
    def scheme(self) -> Scheme:
        return Scheme(self.bins, self.is_linear, strict=self.screening == "strict")

    def params(self) -> dict[str, Any]:
        """As the estimators' parameters."""
        return asdict(self)

    def describe(self) -> str:
        if self.is_linear:
            return "a linear model"
        size = f"{' x '.join(map(str, self.hidden))} hidden units" if self.hidden else "no hidden layer"
        parts = [size, f"learning rate {self.learning_rate:.3g}", f"weight decay {self.weight_decay:.3g}"]
        parts += [f"dropout {self.dropout:g}"] if self.dropout else []
        parts += [f"{self.optimizer} optimizer"] if self.optimizer != "adam" else []
        parts += [f"momentum {self.momentum:g}"] if self.momentum != DEFAULT_MOMENTUM[self.optimizer] else []
        parts += [f"{self.schedule} schedule"] if self.schedule != "linear" else []
        parts += ["strict screening"] if self.screening == "strict" else []
        return ", ".join([*parts, f"{self.bins} bins" if self.bins else "no bins", f"{self.steps:,} steps"])


SETTINGS = tuple(setting.name for setting in fields(Candidate))


@dataclass(frozen=True)
class Recipe:
    """A candidate before the table's size is known."""

    hidden: tuple[int, ...]
    learning_rate: float
    weight_decay: float
    dropout: float
    bins: int
    length: float  # steps, as a multiple of the square root of the rows
    screening: str = "mild"


@dataclass(frozen=True)
class Effort:
    recipes: tuple[Recipe, ...]
    folds: int
    race_rows: int  # held-out rows that it takes to tell candidates apart
    survivors: int
    full_grid: int = 3  # a larger grid gets shorter runs, and makes up for it by blending

    def race_length(self, held_out_sizes: Sequence[int]) -> int:
        """Small folds are noisy judges, and cheap ones, so the race runs on more of them."""
        enough = int(np.searchsorted(np.cumsum(held_out_sizes), self.race_rows)) + 1
        return min(enough, -(-len(held_out_sizes) // 2))


# Tables want different things, so the recipes differ as much as good ones can.
BALANCED = Recipe(hidden=(32, 64), learning_rate=0.025, weight_decay=0.06, dropout=0.0, bins=32, length=20)
SMOOTH = Recipe(hidden=(64, 80), learning_rate=0.02, weight_decay=0.06, dropout=0.05, bins=10, length=18)
DETAILED = Recipe(
    hidden=(32, 64),
    learning_rate=0.02,
    weight_decay=0.03,
    dropout=0.0,
    bins=64,
    length=26,
    screening="strict",
)
THRIFTY = replace(BALANCED, learning_rate=0.04, bins=12, length=7)
THOROUGH = (
    replace(BALANCED, hidden=(64, 64), length=40),
    replace(SMOOTH, hidden=(96, 96), length=40),
    replace(DETAILED, hidden=(48, 48, 48), length=60),
    replace(SMOOTH, hidden=(128, 128), bins=0, length=30),
    replace(BALANCED, learning_rate=0.01, weight_decay=0.15, dropout=0.15),
)
LINEAR = Recipe(hidden=(), learning_rate=0.03, weight_decay=0.05, dropout=0.0, bins=0, length=3)

EFFORTS = {
    "fast": Effort((BALANCED,), folds=5, race_rows=0, survivors=1),
    "normal": Effort((BALANCED, SMOOTH, DETAILED), folds=10, race_rows=600, survivors=1),
    "best": Effort((BALANCED, *THOROUGH), folds=10, race_rows=2000, survivors=3, full_grid=MOST_CANDIDATES),
}


@dataclass(frozen=True)
class Choices:
    """The user's settings, by Candidate's field names. Each is absent, one value, or a list to search."""

    values: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)
    is_grid: bool = False

    @classmethod
    def of(cls, **settings: Any) -> "Choices":
        given = {name: value for name, value in settings.items() if value is not None}
        lists = {name: _as_list(name, value) for name, value in given.items()}
        values = {name: tuple(_checked(name, v) for v in lists[name] or [given[name]]) for name in given}
        if (count := math.prod(map(len, values.values()))) > MOST_CANDIDATES:
            raise InputError(
                f"The grid has {count:,} candidates; the limit is {MOST_CANDIDATES:,}. List fewer."
            )
        return cls(values, is_grid=any(lists.values()))

    def is_thrifty(self, effort: Effort) -> bool:
        return math.prod(map(len, self.values.values())) > effort.full_grid

    def candidates(self, effort: Effort, rows: int, numbers: int) -> tuple[Candidate, ...]:
        """A grid varies one recipe; single values are imposed on every recipe."""
        grid = [
            dict(zip(self.values, each, strict=True)) for each in itertools.product(*self.values.values())
        ]
        recipes = (THRIFTY,) if self.is_thrifty(effort) else effort.recipes[: 1 if self.is_grid else None]
        return tuple(
            dict.fromkeys(sized(recipe, rows, numbers, given) for recipe in recipes for given in grid)
        )


def sized(recipe: Recipe, rows: int, numbers: int, given: Mapping[str, Any]) -> Candidate:
    """The recipe for a table with this many rows and numeric columns, under the user's settings."""
    optimizer = given.get("optimizer", "adam")
    scale = RATE_SCALE[optimizer]
    # Past some point, more rows make each step more informative rather than calling for more steps.
    reach = math.sqrt(rows) if rows <= MANY_ROWS else (rows * MANY_ROWS) ** 0.25
    candidate = Candidate(
        hidden=recipe.hidden,
        learning_rate=recipe.learning_rate * scale,
        weight_decay=recipe.weight_decay / max(scale, 1) ** 2,
        dropout=recipe.dropout,
        bins=min(recipe.bins, MOST_RAMPS // min(max(numbers, 1), WIDE)),
        steps=max(round(recipe.length * reach / CHUNK_STEPS), 3) * CHUNK_STEPS,
        batch_size=64 if rows < 2_000 else 128 if rows < 10_000 else 256,
        momentum=DEFAULT_MOMENTUM[optimizer],
        screening=recipe.screening if numbers > WIDE else "mild",
    )
    return replace(candidate, **given)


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
