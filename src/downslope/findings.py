"""A finding: something that a person should know about a run, a table or a fit."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    kind: str  # a stable name for programs, such as "overfitting"
    message: str  # what happened, where, and on what evidence
    advice: str  # what to change
    step: int | None = None  # for a training run, the step that the message is about
    columns: tuple[str, ...] = ()  # for a finding on how a table was read, the columns that it is about

    def __str__(self) -> str:
        return f"{self.message} {self.advice}"
