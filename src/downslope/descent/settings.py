"""How one run descends. Every number here reaches the compiled program as data, so none recompiles it."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from numbers import Integral, Real

from downslope.errors import InputError

DEFAULT_MOMENTUM = {"sgd": 0.0, "momentum": 0.9, "nesterov": 0.9, "rmsprop": 0.0, "adam": 0.9}
OPTIMIZERS = tuple(DEFAULT_MOMENTUM)
SCHEDULES = ("constant", "linear", "cosine", "inverse_time", "plateau")


@dataclass(frozen=True)
class Settings:
    learning_rate: float
    steps: int | None  # None leaves the end, and the schedule, to the clock
    optimizer: str = "adam"
    momentum: float | None = None  # None takes the optimizer's default
    memory: float = 0.95  # how slowly Adam and RMSprop forget squared gradients
    weight_decay: float = 0.0  # decoupled, as in AdamW
    clip: float = math.inf  # the largest gradient norm applied
    average: float = 0.0  # decay of the running average of weights that is validated and returned

    schedule: str = "constant"
    warmup: float = 0.0  # share of the run over which the rate rises from zero
    hold: float = 0.0  # share of the run before a decaying schedule starts to fall

    check_every: int | None = None  # steps between validations; None is every chunk
    patience: int | None = None  # stop after this many validations without a new best
    tolerance: float | None = None  # stop when the gradient's norm is at most this
    keep_last: bool = False  # return the last iterate, as a textbook does, rather than the best

    recover: bool = True  # on divergence, roll back and lower the rate rather than stop
    safe_rate: float | None = None  # a rate known to work; a rollback drops at least this far

    def __post_init__(self) -> None:
        check_positive("learning_rate", self.learning_rate)
        check_choice("optimizer", self.optimizer, OPTIMIZERS)
        check_choice("schedule", self.schedule, SCHEDULES)
        check_positive("weight_decay", self.weight_decay, or_zero=True)
        if self.steps is not None:
            check_count("steps", self.steps)
        if self.momentum is not None:
            check_share("momentum", self.momentum)

    @property
    def effective_momentum(self) -> float:
        return DEFAULT_MOMENTUM[self.optimizer] if self.momentum is None else self.momentum


def check_positive(name: str, value: object, or_zero: bool = False) -> None:
    if not (isinstance(value, Real) and (0 < float(value) < math.inf or (or_zero and value == 0))):
        raise InputError(f"{name} must be a number {'from' if or_zero else 'above'} 0, not {value!r}.")


def check_share(name: str, value: object) -> None:
    if not (isinstance(value, Real) and 0 <= float(value) < 1):
        raise InputError(f"{name} must be a number from 0 to below 1, not {value!r}.")


def check_count(name: str, value: object, least: int = 1) -> None:
    if not (isinstance(value, Integral) and int(value) >= least):
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}; got {value!r}.")
