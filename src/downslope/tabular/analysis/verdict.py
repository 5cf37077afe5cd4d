"""A fitted table model in plain words, for the command and the report."""

from collections import Counter

import numpy as np

from downslope.search.summary import basis, failure, number, score_with_spread, smaller_rival, winner
from downslope.tabular.families import FAMILIES
from downslope.tabular.families.mlp import PLAIN
from downslope.tabular.fitted.record import FittedTable


def verdict(record: FittedTable) -> list[str]:
    validation = record.validation
    score = record.objective.in_words(record.summaries, record.target_scores, score_with_spread(validation))  # type: ignore[arg-type]
    return [
        *failure(validation),
        f"{score} {basis(validation, record.rows)}",
        _baselines(record),
        *_familiar(record),
        *_choice(record),
        *_columns(record),
    ]


def _baselines(record: FittedTable) -> str:
    def against(baseline: float) -> str:
        change = record.validation.score / baseline - 1 if baseline else 0
        if abs(change) < 0.005:
            return f"{number(baseline)} (about the same)"
        return f"{number(baseline)} (the model's is {abs(change):.0%} {'lower' if change < 0 else 'higher'})"

    return (
        f"Lower is better. Always guessing {record.objective.terms.constant} scores "
        f"{against(record.baselines['constant'])}, and a linear model {against(record.baselines['linear'])}."
    )


def _familiar(record: FittedTable) -> list[str]:
    if (familiar := record.familiar) is None:
        return []
    name, scores = record.inputs.columns[familiar.column].name, familiar.baselines
    rows = (
        f"rows whose {name!r} it has seen"
        if familiar.end is None
        else "rows close in time to those it has seen"
    )
    return [
        f"On {rows} it does better: {number(familiar.score)}, where guessing scores "
        f"{number(scores['constant'])} and a linear model {number(scores['linear'])}. "
        "The model was chosen on such rows."
        + " Each row's interval follows the case that it is in."
        * bool(familiar.error_models)
    ]


def _choice(record: FittedTable) -> list[str]:
    validation, bags = record.validation, record.ensemble.bags
    used = [each for each in validation.candidates if each.share]
    linear = "The final model is linear, since no network improved on that."
    if validation.best.candidate.family != PLAIN.name:
        return [_blend(record) if used else linear]
    count = sum(len(bag) for bag in bags if bag.networks.family == PLAIN.name)
    final = f"The final model averages {count} networks" if count > 1 else "The final model is one network"
    final += f" from {len(used)} candidates." if len(used) > 1 else "."
    return [f"{winner(validation)} {final if used else linear}", *smaller_rival(validation)]


def _blend(record: FittedTable) -> str:
    shares: Counter[str] = Counter()
    for each in record.validation.candidates:
        shares[FAMILIES[each.candidate.family].noun] += each.share  # type: ignore[assignment]
    used = [f"{noun} ({share:.0%})" for noun, share in shares.most_common() if share]
    idle = [noun for noun, share in shares.items() if not share]
    made_of = f"blends {_listed(used)}" if len(used) > 1 else f"is {shares.most_common(1)[0][0]}"
    count = sum(map(len, record.ensemble.bags))
    words = f"The final model {made_of}" + (f", averaged over {count} fits in all." if count > 1 else ".")
    return words + (f" Also tried, to no gain: {_listed(idle)}." if idle else "")


def _listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def _columns(record: FittedTable) -> list[str]:
    importance = record.explanation.importance
    if len(importance) < 2 or any(finding.kind == "nothing_learned" for finding in record.findings):
        return []
    top = [place for place in np.argsort(-importance)[:3] if importance[place] > 0.05 * importance.max() > 0]
    return (
        [f"It leans most on {', '.join(record.inputs.columns[place].name for place in top)}."] if top else []
    )
