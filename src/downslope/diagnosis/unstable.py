"""Checks for a loss that blows up, or gives back its progress."""

import numpy as np

from downslope.diagnosis.bouncing import oscillating
from downslope.diagnosis.curves import Curves
from downslope.diagnosis.evidence import Evidence
from downslope.findings import Finding

LOWER_RATE = "Divide the learning rate by 10; if it still happens, clip the gradients and scale the inputs."
RUNAWAY, EXPLOSION, ENORMOUS = 5, 100, 10_000  # times the size of the opening loss
SPARSE = 0.3  # a curve with more gaps than this was only measured now and then


def not_finite(curves: Curves) -> Finding | None:
    for name, steps, losses in (
        ("loss", curves.steps, curves.train),
        ("validation loss", curves.validation_steps, curves.validation),
    ):
        finite = np.flatnonzero(np.isfinite(losses))
        broken = ~np.isfinite(losses)
        if len(finite) > 2 and len(finite) < (1 - SPARSE) * (finite[-1] + 1):
            broken &= np.isinf(losses) | (np.arange(len(losses)) > finite[-1] + np.diff(finite).max())
        if len(finite) > 2:  # a NaN before the first measurement, or between validations, is only a gap
            broken[: finite[0] if losses is curves.train else finite[-1]] = False
        if not broken.any():
            continue
        first = int(np.argmax(broken))
        value = "NaN" if np.isnan(losses[first]) else "infinite"
        if first == 0 and broken.all():
            advice = "Look for NaN in the data and for log(0) in the loss; then lower the learning rate."
            return Finding("diverged", f"The {name} was {value} from the start.", advice, int(steps[0]))
        back = "" if broken[-1] else ", though it came back"
        message = f"The {name} became {value} at {curves.at(steps[first])}{back}."
        return Finding("diverged", message, LOWER_RATE, int(steps[first]))
    return None


def exploded(run: Evidence) -> Finding | None:
    """Far above its start, and either enormously so or never back to making progress."""
    train = run.train
    first, peak = train.losses[0], int(np.argmax(train.losses))
    size = max(abs(first), first - train.losses.min())
    recovered = train.losses[-1] < first and train.end.value < first - size / 2
    running_away = peak == len(train.losses) - 1 and train.losses[-2] > first + size / 2
    bound = RUNAWAY if running_away else ENORMOUS if recovered else EXPLOSION
    if size == 0 or train.losses[peak] <= first + size * bound:
        return None
    subsided = train.losses[peak] < first + ENORMOUS * size and train.end.value < train.losses[peak] / 10
    if subsided and not running_away and oscillating(run):
        return None
    step = train.steps[np.argmax(train.losses > first + 2 * size)]
    message = (
        f"The loss blew up at {run.curves.at(step)}: it started at {first:.4g}, "
        f"and had reached {train.losses[peak]:.4g} by {run.curves.at(train.steps[peak])}."
    )
    return Finding("diverged", message, LOWER_RATE, int(step))


def exploded_at_once(run: Evidence) -> Finding | None:
    """An explosion inside the first epoch's mean looks like a splendid fall, but no learning follows it."""
    train = run.train
    first, end, after = train.losses[0], train.end.value, float(np.median(train.losses[2:7]))
    if run.classes:
        wrecked = first > EXPLOSION * np.log(run.classes) and end > 0.9 * np.log(run.classes)
    else:
        wrecked = first > ENORMOUS * after and end > max(after / 2, 0.5)
    if not wrecked:
        return None
    message = (
        f"The loss was already {first:.4g} at {run.curves.at(train.steps[0])}, "
        f"and then fell back to about {end:.4g} and learned nothing more.{run.guessing()}"
    )
    return Finding("diverged", message, LOWER_RATE, int(train.steps[0]))


def relapsed(run: Evidence) -> Finding | None:
    """Settled well above its best level, or climbing all along."""
    train = run.train
    best = int(np.argmin(train.levels))
    lowest, end = float(train.levels[best]), train.end.value
    if end - lowest <= max(train.gain / 2, 0.1 * abs(lowest)):
        return None
    # Once past half way, the level must stay there; a loss that comes back down is bouncing.
    halfway = (lowest + end) / 2
    risen = 1 + int(np.flatnonzero(train.levels < halfway).max(initial=best))
    before = sum(map(len, train.blocks[:risen]))
    calm = train.losses[: sum(map(len, train.blocks[: best + 1]))][-max(8, len(train.blocks[0])) :]
    later = train.losses[before:]
    sudden = (
        len(later) >= 2
        and end - lowest > 4 * train.noise(0, 1)
        and before >= 3
        and np.quantile(later, 0.1) > np.quantile(calm, 0.5)
    )
    sudden = (
        sudden
        and train.levels[best:risen].max() < halfway
        and end - lowest > 3 * np.ptp(np.quantile(calm, [0.16, 0.84])) / 2
    )
    climbing = -train.fall(0, 1).value > 5 * train.fall(0, 1).error and train.fall(0.5, 1).value < 0
    if not (sudden or (climbing and end > train.start.value and end - lowest > 6 * train.noise(0, 1))):
        return None
    step = train.steps[min(before, len(train.steps) - 1)]
    message = f"The loss climbed from {lowest:.4g} to {end:.4g}, and from {run.curves.at(step)} it stayed up."
    advice = f"Go back to the weights from before {run.curves.at(step)}. {LOWER_RATE}"
    return Finding("diverged", message, advice, int(step))
