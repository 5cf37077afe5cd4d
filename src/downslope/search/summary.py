"""A search in plain words."""

import math

from downslope.search.record import CrossValidation


def number(value: float) -> str:
    """Four significant digits, in full where that stays readable."""
    return f"{value:,.0f}" if 1e3 <= abs(value) < 1e12 else f"{value:.4g}"


def failure(validation: CrossValidation) -> list[str]:
    return ["Training diverged and was not recovered, so this is not a good model."] * validation.failed


def score_with_spread(validation: CrossValidation) -> str:
    spread = validation.standard_error
    return number(validation.score) + (
        f" ± {number(float(f'{spread:.2g}'))}" if math.isfinite(spread) else ""
    )


def basis(validation: CrossValidation, rows: int) -> str:
    return f"That is on rows held out from training and tuning ({rows:,} rows, {validation.scheme})."


def winner(validation: CrossValidation) -> str:
    count, best = len(validation.candidates), validation.best.candidate.describe()
    how = "the winner of a race on the first folds" if validation.raced else "the one with least error"
    return f"The network has {best}." if count == 1 else f"Of {count} candidates, {how} has {best}."


def smaller_rival(validation: CrossValidation) -> list[str]:
    """The one-standard-error rule, among the candidates that ran on every fold."""
    best = validation.best
    limit = best.score + best.standard_error
    close = [each for each in validation.candidates if each.folds == best.folds and each.score <= limit]
    smallest = min(close, key=lambda each: each.size, default=best)
    if smallest.size >= best.size:
        return []
    return [
        f"A smaller network is within one standard error of the best ({number(smallest.score)} against "
        f"{number(best.score)} ± {number(best.standard_error)}), and would do as well: "
        f"{smallest.candidate.describe()}."
    ]
