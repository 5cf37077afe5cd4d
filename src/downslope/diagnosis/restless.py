"""Checks for a rate that is too high, though the loss neither blows up nor swings widely."""

import numpy as np

from downslope.diagnosis.evidence import AVERAGED, Evidence
from downslope.diagnosis.shape import Shape, autocorrelation
from downslope.diagnosis.spikes import CALM_IT
from downslope.findings import Finding

STRETCHES = 30  # whose means stand in for epochs in a log of single batches
SETTLED = 0.25  # the share of a run after which its level is looked at


def overshot(run: Evidence) -> Finding | None:
    """Far above its start in the opening, for longer than the step or two that a good rate may take."""
    train = run.train
    opening = train.losses[train.part(0, 0.15, least=4)]
    first, high = opening[0], np.sort(opening)[-3 if len(train.losses) > AVERAGED else -1]
    size = max(abs(first), first - train.levels.min())
    noise = train.noise(0.5, 1) * max(size / (abs(train.end.value) or size or 1), 1)  # at the opening's level
    if run.ours or high - first <= max(1.2 * size, 8 * min(noise, size)):
        return None
    step = train.steps[np.argmax(opening)]
    message = (
        f"The loss overshot from {first:.4g} to {opening.max():.4g} by {run.curves.at(step)}, "
        f"and only then came down to {train.end.value:.4g}."
    )
    return Finding("oscillating", message, f"{CALM_IT} So does a warm-up.", run.curves.own(step))


def wandering(run: Evidence) -> Finding | None:
    """A quick fall, and then a level that drifts up and down by more than batches explain."""
    train, rate = run.train, run.curves.rate
    count = len(train.losses)
    if run.ours or count < 12 or (rate is not None and (np.diff(rate[len(rate) // 3 :]) > 0).any()):
        return None
    width = max(count // STRETCHES, 1)
    kept = slice(count % width, None)
    means = Shape.of(train.steps[kept][::width], train.losses[kept].reshape(-1, width).mean(axis=1))
    wobble, fall = means.wobble(SETTLED, 1), means.fall(SETTLED, 1)
    spread = min(wobble.std(), np.ptp(np.quantile(wobble, [0.1, 0.5])))  # bumps on a flat floor do not count
    level = abs(float(np.median(train.losses[count // 2 :])))
    # The spread that the noise of the batches alone would give.
    batches = np.diff(train.losses[int(SETTLED * count) :]).std() / np.sqrt(2 * width)
    learned = train.gain > 0.15 * abs(train.start.value)
    rising = -fall.value > max(0.08 * level, 0.05 * train.gain, 3.5 * fall.error)
    if width >= 3:
        real = spread > 1.6 * batches
    else:
        real = (run.by_epoch or autocorrelation(wobble).value > 0.35) and spread < 0.2 * train.gain
    restless = real and spread > max(0.04 * level, 0.03 * train.gain) and fall.value < 1.6 * spread
    if not (learned and (rising or restless)):
        return None
    later = means.part(SETTLED, 1)
    step, losses = means.steps[later][0], means.losses[later]
    message = (
        f"From {run.curves.at(step)} on, the loss makes no headway: "
        f"its level wanders between {losses.min():.4g} and {losses.max():.4g}."
    )
    return Finding("oscillating", message, CALM_IT, run.curves.own(step))
