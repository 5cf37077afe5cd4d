"""Checks on a stable run's progress: too little of it, of the wrong kind, or cut short."""

import math

import numpy as np

from downslope.diagnosis.evidence import Evidence
from downslope.diagnosis.shape import Shape
from downslope.diagnosis.spikes import spikes_in
from downslope.findings import Finding

LITTLE = 0.15  # of the opening loss: a steady fall no larger than this is too slow
HARDLY_ANY = 0.03  # a fall no larger than this, that has ended, learned nothing
TINY_RATE, HIGH_RATE = 1e-4, 3e-3
DECAYED = 0.1  # of the highest rate


def overfitting(run: Evidence) -> Finding | None:
    train, validation = run.train, run.validation
    if validation is None or not (
        _fell(train, LITTLE)
        or validation.gain
        > max(0.02 * abs(validation.start.value), 0 if run.ours else 4 * validation.noise(0, 1))
    ):
        return None
    lowest = int(np.argmin(validation.losses))
    best, step = float(validation.losses[lowest]), validation.steps[lowest]
    since = float(np.interp(step, train.steps, train.clock))
    rise = validation.end.value - float(validation.levels.min())
    # A long climb is plain even where single measurements are noisy.
    climbing = -_trend(validation.losses[lowest:]) > 3 and not run.ours
    size = max(0.1 * validation.gain, 0.04 * train.gain)
    if not run.ours and best > 0:  # a language model's opening fall dwarfs all that follows
        size = min(size, max(0.05 * best, size / 4))
    enough = max(size, (1.5 if climbing else 4) * validation.noise(0.3, 1))
    later = validation.losses[lowest:]
    if len(later) < 3 or rise <= enough:
        return None
    if not climbing and np.quantile(later[len(later) // 2 :], 0.1) < best + rise / 3:
        return None
    if not (train.fall(since, 1).exceeds(0, errors=2) or train.gain > rise):
        return None
    then = train.losses[train.part(since - 0.03, since + 0.03, least=1)]
    if train.end.value - np.median(then) > rise / 3 + 2 * train.end.error:  # training got worse as well
        return None
    message = (
        f"The validation loss was lowest at {run.curves.at(step)} ({best:.4g}) and then rose to "
        f"{validation.end.value:.4g}, while the training loss went down to {train.end.value:.4g}."
    )
    advice = f"Stop at {run.curves.at(step)}. More data, weight decay or a smaller model would help too."
    return Finding("overfitting", message, advice, run.curves.own(step))


def little_progress(run: Evidence) -> Finding | None:
    """Still creeping down is too slow; flat is stalled."""
    guessing = run.guessing()
    if not guessing and any(_fell(shape, LITTLE) for _, shape in run.shapes):
        return None
    name, shape = run.clearest
    # Tiny steps leave the noise of the batches as it was. If that grows, the network is memorising them.
    memorising = not run.exact and shape is run.train and _louder(shape)
    if _steady(run.paced(shape)) and not memorising:
        return _too_slow(run, name, shape, f", and it is still creeping down.{guessing}")
    if not guessing and (_offset(run.train) or any(_converged(shape) for _, shape in run.shapes)):
        return None
    train, rate = run.train, run.curves.rate
    if rate is not None and rate.max() < TINY_RATE and not run.exact:
        return _too_slow(run, "loss", train, f", at a rate of only {rate.max():.3g}.{guessing}")
    step = train.steps[np.argmax(train.losses <= train.end.value + 2 * train.noise(0.5, 1))]
    message = (
        f"The loss has been stuck near {train.end.value:.4g} since {run.curves.at(step)}; "
        f"it began at {train.start.value:.4g}.{guessing}"
    )
    high = rate is not None and rate.max() >= HIGH_RATE
    advice = (
        "Check that the targets belong to the inputs, and that gradients reach the weights. "
        "Then try a rate 10 times lower, in case units have died"
    ) + ("." if high else ", and one 100 times higher if the rate is small.")
    return Finding("stalled", message, advice, run.curves.own(step))


def crawling(run: Evidence) -> Finding | None:
    """A quick fall into a valley, then a straight and very slow one along it."""
    train = run.paced(run.train)
    if len(train.losses) < 60 and not run.ours:  # a tenth of so few would be straight by chance
        return None
    earlier, last = train.fall(0.8, 0.9), train.fall(0.9, 1)
    straight = last.exceeds(0.93 * (earlier.value + 3 * earlier.error)) and earlier.exceeds(0.8 * last.value)
    if not (straight and 0.001 * abs(train.end.value) < last.value < 0.02 * train.gain):
        return None
    if abs(train.end.value) < 0.01 * train.gain:  # next to nothing is left to gain
        return None
    ending = f", but in the last tenth it fell by only {last.value:.3g}, with no sign of levelling off."
    return _too_slow(run, "loss", run.train, ending)


def stopped_too_soon(run: Evidence) -> Finding | None:
    (name, shape), rate = run.clearest, run.curves.rate
    decayed = rate is not None and rate[-1] < DECAYED * rate.max()
    shape = run.paced(shape) if decayed else shape
    gain = max(shape.gain, run.train.gain)
    third, half, sixth = shape.fall(2 / 3, 1), shape.fall(0.5, 1), shape.fall(5 / 6, 1)
    # A falling rate always wins a little from the noise, so only a fall that never slowed counts then.
    needed = (
        [(half, 0.45 if run.ours else 0.55)] if decayed and not run.exact else [(half, 0.3), (third, 0.13)]
    )
    falling = any(fall.value > share * gain > 0 and fall.exceeds(0) for fall, share in needed)
    if not falling or sixth.value + 2 * sixth.error < 0.04 * gain:
        return None
    step, weighed = shape.steps[-1], ", with each step weighted by its rate" if decayed else ""
    message = (
        f"The {name} was still falling when the run ended at {run.curves.at(step)}: "
        f"{min(half.value / gain, 1):.0%} of its fall came in the second half{weighed}."
    )
    calm = run.ours or not spikes_in(run)
    advice = "Train at least twice as long" + (", or raise the rate." if calm else ".")
    return Finding("stopped_too_soon", message, advice, run.curves.own(step))


def _trend(losses: np.ndarray) -> float:
    """How surely they fall, in standard errors of their rank correlation with time."""
    ranks = losses.argsort(kind="stable").argsort() - (len(losses) - 1) / 2
    time = np.arange(len(losses)) - (len(losses) - 1) / 2
    return -float(ranks @ time) / (float(time @ time) or 1) * math.sqrt(len(losses) - 1)


def _fell(shape: Shape, share: float) -> bool:
    """By more than noise, and by this share of the start. Below zero, a share of the loss means nothing."""
    start, end = shape.start, shape.end
    least = share * start.value if end.value >= 0 else 0.0
    if _steady(shape):
        return shape.fall(0, 1).value > share * abs(start.value)
    # A median would sit below the mean of skewed noise.
    fall = start.value - float(shape.losses[shape.part(0.75, 1)].mean())
    if fall > 0.35 * abs(start.value) and start.value > np.quantile(shape.losses[shape.part(0.5, 1)], 0.98):
        return True  # in a short curve, the fall itself passes for noise
    return fall > least and (fall > 3 * math.hypot(start.error, end.error) or shape.fall(0, 1).exceeds(0, 4))


def _converged(shape: Shape) -> bool:
    """A small fall can be all that there was to gain, unless it was over in the very first steps."""
    if _steady(shape) or not _fell(shape, HARDLY_ANY):
        return False
    early = float(shape.losses[shape.part(0.02, 0.06)].mean())
    return len(shape.losses) < 100 or early - shape.end.value > (shape.start.value - shape.end.value) / 3


def _offset(shape: Shape) -> bool:
    """A large constant in the loss, as in a likelihood, hides a fall that is plain beside the noise."""
    fall = shape.start.value - shape.end.value
    return (
        shape.end.value > 10
        and fall > max(20 * shape.noise(0, 1), 1e-6 * shape.end.value)
        and not _steady(shape)
    )


def _louder(shape: Shape) -> bool:
    early, late = shape.wobble(0, 0.25), shape.wobble(0.75, 1)
    return bool(late.std() > early.std() * (1.15 + 3 / math.sqrt(len(late))) + 1e-4 * abs(shape.end.value))


def _steady(shape: Shape) -> bool:
    """Falling, and in the second half about as fast as in the first."""
    whole, late = shape.fall(0, 1), shape.fall(0.5, 1)
    opening = shape.start.value - 3 * shape.start.error - shape.end.value
    return whole.exceeds(0) and late.value + late.error > 0.3 * whole.value and opening < 2 * whole.value


def _too_slow(run: Evidence, name: str, shape: Shape, ending: str) -> Finding:
    step = shape.steps[-1]
    message = (
        f"By {run.curves.at(step)} the {name} had gone from {shape.start.value:.5g} to {shape.end.value:.5g}"
    )
    return Finding(
        "too_slow", message + ending, "Multiply the learning rate by 10 or more.", run.curves.own(step)
    )
