"""A fitted table model in plain words, for the command and the report."""

import math

import numpy as np

from downslope.tabular.record import FittedTable, Tried


def verdict(record: FittedTable) -> list[str]:
    failure = (
        ["Training diverged and was not recovered, so this is not a good model."] if record.failed else []
    )
    return [
        *failure,
        _score(record),
        _baselines(record),
        _choice(record),
        *_smaller(record),
        *_columns(record),
    ]


def number(value: float) -> str:
    """Four significant digits, in full where that stays readable."""
    return f"{value:,.0f}" if 1e3 <= abs(value) < 1e12 else f"{value:.4g}"


def _score(record: FittedTable) -> str:
    target, validation = record.target, record.validation
    spread = validation.standard_error
    score = number(validation.score) + (
        f" ± {number(float(f'{spread:.2g}'))}" if math.isfinite(spread) else ""
    )
    basis = f"That is on rows held out from training and tuning ({record.rows:,} rows, {validation.scheme})."
    if target.classes:
        right = np.average(
            validation.predicted.argmax(axis=1) == validation.actual, weights=validation.weights
        )
        rows = "rows" if np.ptp(validation.weights) == 0 else "rows, counted by weight"
        return f"The model gets {target.names[0]} right in {right:.1%} of {rows} (log loss {score}). {basis}"
    if len(target.names) == 1:
        return f"The model predicts {target.names[0]} with a typical error (RMSE) of {score}. {basis}"
    scores = target.scores(validation.predicted, validation.actual, validation.weights)
    each = ", ".join(f"{number(value)} for {name}" for name, value in zip(target.names, scores, strict=True))
    return f"The model's typical error (RMSE) is {each}, or {score} on average. {basis}"


def _baselines(record: FittedTable) -> str:
    score, baselines = record.validation.score, record.validation.baselines

    def against(baseline: float) -> str:
        change = score / baseline - 1 if baseline else 0
        if abs(change) < 0.005:
            return f"{number(baseline)} (about the same)"
        return f"{number(baseline)} (the model's is {abs(change):.0%} {'lower' if change < 0 else 'higher'})"

    guess = "the share of each class" if record.target.classes else "the average"
    return (
        f"Lower is better. Always guessing {guess} scores {against(baselines['constant'])}, "
        f"and a linear model {against(baselines['linear'])}."
    )


def _choice(record: FittedTable) -> str:
    count, best = len(record.tried), record.best.candidate.describe()
    how = "the winner of a race on the first folds" if record.raced else "the one with least error"
    chosen = f"The network has {best}." if count == 1 else f"Of {count} candidates, {how} has {best}."
    networks = sum(
        len(committee) for committee in record.ensemble.committees if len(committee.networks.layers) > 1
    )
    used = [each for each in record.tried if each.share]
    linear = 1 - sum(each.share for each in used)  # a saved model may hold a part share
    if not networks:
        return f"{chosen} The final model is linear, since no network improved on that."
    final = (
        f"The final model averages {networks} networks" if networks > 1 else "The final model is one network"
    )
    final += f" from {len(used)} candidates" if len(used) > 1 else ""
    return f"{chosen} {final}" + (
        f", blended with {linear:.0%} of the linear model." if linear > 1e-9 else "."
    )


def _smaller(record: FittedTable) -> list[str]:
    """The one-standard-error rule, among the candidates that ran on every fold."""
    best = record.best
    close: list[Tried] = [
        each
        for each in record.tried
        if each.folds == best.folds and each.score <= best.score + best.standard_error
    ]
    smallest = min(close, key=lambda each: each.weights, default=best)
    if smallest.weights >= best.weights:
        return []
    return [
        f"A smaller network is within one standard error of the best ({number(smallest.score)} against "
        f"{number(best.score)} ± {number(best.standard_error)}), and would do as well: "
        f"{smallest.candidate.describe()}."
    ]


def _columns(record: FittedTable) -> list[str]:
    importance = record.explanation.importance
    if len(importance) < 2 or any(finding.kind == "nothing_learned" for finding in record.findings):
        return []
    top = [place for place in np.argsort(-importance)[:3] if importance[place] > 0.05 * importance.max() > 0]
    return (
        [f"It leans most on {', '.join(record.inputs.columns[place].name for place in top)}."] if top else []
    )
