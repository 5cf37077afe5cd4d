"""A fitted table model in plain words, for the command and the report."""

import numpy as np

from downslope.search.summary import basis, failure, number, score_with_spread, smaller_rival, winner
from downslope.tabular.families import FAMILIES
from downslope.tabular.fitted.record import FittedTable


def verdict(record: FittedTable) -> list[str]:
    validation = record.validation
    score = record.objective.in_words(record.summaries, score_with_spread(validation))  # type: ignore[arg-type]
    return [
        *failure(validation),
        f"{score} {basis(validation, record.rows)}",
        _baselines(record),
        f"{winner(validation)} {_final_model(record)}",
        *smaller_rival(validation),
        *_columns(record),
    ]


def _baselines(record: FittedTable) -> str:
    def against(baseline: float) -> str:
        change = record.validation.score / baseline - 1 if baseline else 0
        if abs(change) < 0.005:
            return f"{number(baseline)} (about the same)"
        return f"{number(baseline)} (the model's is {abs(change):.0%} {'lower' if change < 0 else 'higher'})"

    return (
        f"Lower is better. Always guessing {record.objective.constant_name} scores "
        f"{against(record.baselines['constant'])}, and a linear model {against(record.baselines['linear'])}."
    )


def _final_model(record: FittedTable) -> str:
    used = [each.candidate.family for each in record.validation.candidates if each.share]
    if not used:
        return "The final model is linear, since no network improved on that."
    count = sum(len(bag) for bag in record.ensemble.bags if bag.networks.family in used)
    noun = FAMILIES[used[0]].noun
    final = f"The final model averages {count} {noun}s" if count > 1 else f"The final model is one {noun}"
    return final + (f" from {len(used)} candidates." if len(used) > 1 else ".")


def _columns(record: FittedTable) -> list[str]:
    importance = record.explanation.importance
    if len(importance) < 2 or any(finding.kind == "nothing_learned" for finding in record.findings):
        return []
    top = [place for place in np.argsort(-importance)[:3] if importance[place] > 0.05 * importance.max() > 0]
    return (
        [f"It leans most on {', '.join(record.inputs.columns[place].name for place in top)}."] if top else []
    )
