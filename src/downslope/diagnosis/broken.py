"""Checks that need no statistics: numbers that are not finite, or that no working run would log."""

import numpy as np

from downslope.diagnosis.curves import Curves
from downslope.findings import Finding

LOWER_RATE = "Divide the learning rate by 10; if it still happens, clip the gradients and scale the inputs."
OVERFLOW = f"In float16, try bfloat16 or float32. {LOWER_RATE}"
SPARSE = 0.3  # a curve with more gaps than this was only measured now and then
SKIPS, OPENING_SKIPS = 5, 20  # steps in a row that mixed precision may skip while it seeks its scale


def not_finite(curves: Curves) -> Finding | None:
    if (first := _first_broken(curves.train, validating=False)) is not None:
        name, steps, losses, advice = "loss", curves.steps, curves.train, LOWER_RATE
        at_once = "Look for NaN in the data and for log(0) in the loss; then lower the learning rate."
    elif (first := _first_broken(curves.validation, validating=True)) is not None:
        name, steps, losses = "validation loss", curves.validation_steps, curves.validation
        at_once = "Training stayed finite, so look for NaN in the validation data, or an overflow in float16."
        advice = f"{at_once} If there is none, divide the learning rate by 10."
    else:
        return None
    value, step = "NaN" if np.isnan(losses[first]) else "infinite", curves.own(steps[first])
    if not np.isfinite(losses).any():
        return Finding("diverged", f"The {name} was {value} in every {curves.unit}.", at_once, step)
    back = ", though it came back" if np.isfinite(losses[-1]) else ""
    return Finding("diverged", f"The {name} became {value} at {curves.at(step)}{back}.", advice, step)


def _first_broken(losses: np.ndarray, validating: bool) -> int | None:
    broken = ~np.isfinite(losses)
    if not broken.any():
        return None
    finite = np.flatnonzero(~broken)
    if len(finite) > 2 and len(finite) < (1 - SPARSE) * (finite[-1] + 1):
        broken &= np.isinf(losses) | (np.arange(len(losses)) > finite[-1] + np.diff(finite).max())
    if len(finite) > 2:  # a NaN before the first measurement, or between validations, is only a gap
        broken[: finite[-1] if validating else finite[0]] = False
    return int(np.argmax(broken)) if broken.any() else None


def lost_gradient(curves: Curves) -> Finding | None:
    """A trainer that skips such steps goes on logging a finite loss, and learns nothing."""
    if curves.gradient_norm is None:
        return None
    first = _streak(~np.isfinite(curves.gradient_norm))
    later = curves.train[first:]
    frozen = len(later) >= 2 and later[-1] == later[-2]
    if not frozen and len(later) < (SKIPS if first else OPENING_SKIPS):
        return None
    third = len(later) // 3
    if third and np.quantile(later[-third:], 0.9) < np.quantile(later[:third], 0.1) and third >= SKIPS:
        return None  # it is still learning, so only the logged norm is wrong
    step = curves.own(curves.steps[first])
    ending = f", and the loss is stuck at {later[-1]:.4g}" if frozen else ""
    message = f"From {curves.at(step)} on, the gradient norm is never finite{ending}."
    return Finding("diverged", message, OVERFLOW, step)


def zero_rate(curves: Curves) -> Finding | None:
    # A rate printed with too few decimals also reads 0, but then the loss falls.
    third = max(len(curves.train) // 3, 1)
    if curves.rate is None or curves.rate.any() or curves.train[-third:].max() < curves.train[:third].min():
        return None
    if np.median(curves.train[-third:]) < curves.train[:third].mean() - 3 * curves.train[-third:].std():
        return None
    message = f"The learning rate is 0 at every {curves.unit}, so the weights never move."
    advice = "Set a rate above 0, and check the schedule's warm-up and its total number of steps."
    return Finding("stalled", message, advice, curves.own(curves.steps[0]))


def frozen(curves: Curves) -> Finding | None:
    """A loss that converges comes to rest gradually, or at the last decimal that is logged."""
    steps, losses = (each[np.isfinite(curves.train)] for each in (curves.steps, curves.train))
    first, value = _streak(losses == losses[-1]), losses[-1]
    before, count, step = losses[max(first - 8, 0) : first], len(losses) - first, steps[first]
    if value == 0 and first == 0:
        advice = "Check that the targets are not all masked. Some trainers also log a NaN as 0."
        return Finding("stalled", "The loss is exactly 0 throughout.", advice, curves.own(step))
    if count < (3 if value == 0 else 6) or first == 0 or (curves.rate is not None and not curves.rate[-1]):
        return None
    changes = np.diff(before)
    if value == 0:
        arriving = len(changes) and (changes < 0).all() and before[-1] < -2 * changes[-1]
        sudden = np.abs(before).min() > 0.02 * abs(losses[0]) > 0 and not arriving
    else:
        grain = next((10.0**-places for places in range(9) if (before.round(places) == before).all()), 0)
        moving = len(changes) >= 5 and np.abs(changes).min() > max(3 * grain, 1e-5 * abs(value))
        sudden = moving and (changes > 0).any() and abs(changes[-1]) > np.abs(changes).max() / 100
    if not sudden:
        return None
    message = (
        f"The loss was near {np.median(before):.4g}, and from {curves.at(step)} on it is exactly "
        f"{value:.4g}, which is how some trainers log a NaN."
    )
    return Finding("diverged", message, OVERFLOW, curves.own(step))


def _streak(holds: np.ndarray) -> int:
    """The index from which something holds to the end."""
    return int(np.flatnonzero(~holds).max(initial=-1)) + 1
