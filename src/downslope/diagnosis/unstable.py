"""Checks for a rate that is too high: a loss that blows up, or one that jumps about."""

import numpy as np

from downslope.diagnosis.curves import Curves
from downslope.diagnosis.evidence import Evidence
from downslope.diagnosis.shape import Shape, autocorrelation
from downslope.findings import Finding

LOWER_RATE = "Divide the learning rate by 10; if it still happens, clip the gradients and scale the inputs."
EXPLOSION, ENORMOUS = 100, 10_000  # times the size of the opening loss
SPARSE = 0.3  # a curve with more gaps than this was only measured now and then
AVERAGED = 100  # a log with no more records than this probably holds means over epochs


def not_finite(curves: Curves) -> Finding | None:
    for name, steps, losses in (
        ("loss", curves.steps, curves.train),
        ("validation loss", curves.validation_steps, curves.validation),
    ):
        finite = np.flatnonzero(np.isfinite(losses))
        broken = ~np.isfinite(losses)
        if len(finite) > 2 and len(finite) < (1 - SPARSE) * (finite[-1] + 1):
            broken &= np.isinf(losses) | (np.arange(len(losses)) > finite[-1] + np.diff(finite).max())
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
    if size == 0 or train.losses[peak] <= first + size * (ENORMOUS if recovered else EXPLOSION):
        return None
    subsided = train.losses[peak] < first + ENORMOUS * size and train.end.value < train.losses[peak] / 10
    if subsided and oscillating(run):
        return None
    step = train.steps[np.argmax(train.losses > first + 2 * size)]
    message = (
        f"The loss blew up at {run.curves.at(step)}: it started at {first:.4g}, "
        f"and reached {train.losses[peak]:.4g} at {run.curves.at(train.steps[peak])}."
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


def oscillating(run: Evidence) -> Finding | None:
    """Swings in the second half that are large beside the progress, and that batch noise cannot explain."""
    name, shape = run.shapes[0]
    reason = _zigzag(run.train)
    if reason:
        name, shape = "loss", run.train
    elif not (reason := _swings(run, shape)):
        return None
    part = shape.part(0.5, 1)
    low, high = np.quantile(shape.losses[part], [0.05, 0.95])
    step = shape.steps[part][0]
    message = f"From {run.curves.at(step)} on, the {name} jumps between {low:.4g} and {high:.4g}: {reason}."
    advice = "Divide the learning rate by 3 to 10, or let it decay. A larger batch also calms it."
    return Finding("oscillating", message, advice, int(step))


def _zigzag(shape: Shape) -> str:
    changes = np.diff(shape.losses[shape.part(0.5, 1, least=10)])
    turns = np.mean(np.sign(changes[1:]) * np.sign(changes[:-1]) < 0)
    # Independent noise turns at two steps in three, with this standard deviation.
    if turns < max(0.85, 2 / 3 + 3.5 * np.sqrt(0.178 / len(changes))):
        return ""
    if np.median(np.abs(changes)) <= 0.02 * max(shape.gain, abs(shape.start.value)):
        return ""
    return "it turns round at nearly every step, as when each step overshoots the valley"


def _swings(run: Evidence, shape: Shape) -> str:
    wobble = shape.wobble(0.5, 1)
    swing = float(np.ptp(np.quantile(wobble, [0.05, 0.95])))
    level, gain = float(np.median(shape.losses[shape.part(0.5, 1)])), max(shape.gain, run.train.gain)
    if len(wobble) < 5 or swing <= 0.15 * abs(level):
        return ""
    first = run.train.losses[0]
    if min(level, run.train.end.value) - first > max(abs(first), swing) / 2:
        return f"that is worse than the {first:.4g} that training started from"
    if run.classes and min(level, run.train.end.value) > 1.2 * np.log(run.classes):
        return "that is worse than guessing"
    peak = run.train.losses.max()
    if (
        peak > 5 * first > 0
        and run.train.end.value > first / 2
        and peak - level > 20 * run.train.noise(0.5, 1)
    ):
        return f"it also shot up from {first:.4g} to {peak:.4g}"
    # An overshoot inside the first epoch's mean inflates the gain, so also look at the gain after it.
    later_gain = float(shape.levels[1:3].mean() - shape.levels.min())
    if shape is run.validation and swing > max(0.4 * level, later_gain) and level > 0.02 * first:
        return "it has made no headway since the opening"
    if swing <= 0.6 * gain:
        return ""
    if run.exact or shape is run.validation:
        return "that is large beside all the progress made"
    rho = autocorrelation(wobble)
    if abs(rho.value) > max(0.25, 3 * rho.error) and swing > gain:
        return "the swings run on from one record to the next, which the noise of batches does not"
    if (
        len(shape.losses) <= AVERAGED
        and swing > max(gain, 0.3 * abs(level))
        and not shape.fall(0, 1).exceeds(0)
    ):
        return "that is more than all the progress made"
    return ""
