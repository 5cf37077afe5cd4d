"""What tuning a user's model leaves for its summary and report."""

from dataclasses import dataclass

from downslope.findings import Finding
from downslope.search.record import CrossValidation
from downslope.search.summary import basis, failure, number, score_with_spread, smaller_rival, winner


@dataclass(frozen=True)
class TunedModel:
    rows: int
    validation: CrossValidation
    shuffled_score: float | None  # with each held-out row given another's target
    findings: tuple[Finding, ...]
    notes: tuple[str, ...]
    settings: dict[str, object]
    versions: dict[str, str]
    seconds: float

    def verdict(self) -> list[str]:
        validation = self.validation
        score = f"The model's loss is {score_with_spread(validation)}. {basis(validation, self.rows)}"
        if self.shuffled_score is not None:
            score += f" With the targets shuffled it is {number(self.shuffled_score)}."
        return [*failure(validation), score, winner(validation), *smaller_rival(validation)]
