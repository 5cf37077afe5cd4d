"""What a person should know about a run, a table or a fit."""

from dataclasses import dataclass
from typing import Literal, get_args

RunKind = Literal["diverged", "oscillating", "overfitting", "stalled", "stopped_too_soon", "too_slow"]
FileKind = Literal[
    "ambiguous_column", "missing_code", "mixed_column", "short_rows", "stray_cells", "unsaved_formulas"
]
TableKind = Literal[
    "absurd_cell",
    "dependent_rows",
    "leak",
    "line_is_enough",
    "nothing_learned",
    "time_ordered",
    "worse_than_linear",
]
LineKind = Literal["autocorrelated", "collinear", "curvature", "level_shift"]
SeriesKind = Literal["poor_backtest", "repeated_times", "seasonal", "several_series", "short_series"]
Kind = Literal[
    RunKind, FileKind, TableKind, LineKind, SeriesKind, "interrupted", "time_limit", "rare_letters"
]


@dataclass(frozen=True)
class Finding:
    kind: Kind  # a stable name for programs
    message: str  # what happened, where, and on what evidence
    advice: str  # what to change
    step: int | float | None = None  # for a training run, the step or epoch that the message is about
    columns: tuple[str, ...] = ()  # for a table or a log, the columns that it is about
    quote: str = ""  # the part of the message that repeats the table's cells

    def __post_init__(self) -> None:
        if self.kind not in get_args(Kind):
            raise ValueError(f"{self.kind!r} is not a kind of finding: {', '.join(get_args(Kind))}.")

    def __str__(self) -> str:
        return f"{self.message} {self.advice}"


@dataclass(frozen=True)
class Note:
    """A decision about a table that needs no action."""

    text: str
    drops_rows: bool = False
    quote: str = ""  # the part of the text that repeats the table's cells

    def __str__(self) -> str:
        return self.text
