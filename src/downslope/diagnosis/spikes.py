"""The check for a loss that keeps shooting up from its floor, and coming back."""

import numpy as np

from downslope.diagnosis.evidence import AVERAGED, Evidence
from downslope.diagnosis.shape import block_medians, noise_of
from downslope.findings import Finding

CALM_IT = "Divide the learning rate by 3 to 10, or let it decay. A larger batch also calms it."
SMALL, LARGE, HUGE = 0.15, 0.3, 0.7  # a spike's height, as a share of the run's progress


def spiking(run: Evidence) -> Finding | None:
    spikes = {} if run.ours else spikes_in(run)  # our own runs keep their best weights, and roll back
    steps, heights = np.array(list(spikes)), np.array(list(spikes.values()))
    # A schedule that restarts also lifts the loss, but only a little, and at set intervals.
    ratios = np.diff(steps)[1:] / np.diff(steps)[:-1]
    scheduled = len(steps) >= 3 and min(np.abs(ratios - 1).max(), np.abs(ratios / 2 - 1).max()) < 0.06
    several = np.sum(heights > (LARGE if scheduled else SMALL)) >= 3
    if not (several or (len(heights) >= 2 and heights.max() > HUGE)):
        return None
    later = run.train.losses[run.train.steps >= steps[0]]
    message = (
        f"The loss shot up {len(steps)} times, first at {run.curves.at(steps[0])}: "
        f"from about {np.median(later):.4g} to as much as {later.max():.4g}."
    )
    return Finding("oscillating", message, f"{CALM_IT} Clip the gradients too.", run.curves.own(steps[0]))


def spikes_in(run: Evidence) -> dict[float, float]:
    """The step and height of each. A spike lasts one record or thousands, so several scales are tried."""
    train = run.train
    count, gain = len(train.losses), max(train.gain, 0.3 * abs(float(train.levels.min())))
    if count < 10 or gain == 0:
        return {}
    widths = {max(count // blocks, 1) for blocks in (100, 300, 1000)}
    found = max((_spikes(train.losses, width, gain) for width in sorted(widths)), key=len)
    spikes = {float(train.steps[index]): height for index, height in found.items()}
    return {step: height for step, height in spikes.items() if height > HUGE or not run.restarted(step)}


def _spikes(losses: np.ndarray, width: int, gain: float) -> dict[int, float]:
    levels = block_medians(losses, width)
    span = max(len(levels) // 20, 3)
    held = np.r_[np.full(3, np.inf), block_medians(levels, span)]
    floor = np.minimum.reduce([held[:-3], held[1:-2], held[2:-1]])  # the lowest level held lately
    heights = levels - floor.repeat(span)[: len(levels)]
    if heights.max() <= SMALL * gain:
        return {}
    parts = np.array_split(levels, min(max(len(levels) // 50, 1), 5))  # noise shrinks as the loss falls
    noise = np.repeat([noise_of(part) for part in parts], list(map(len, parts)))
    noise = np.maximum(noise, noise_of(levels[len(levels) // 5 :]))
    # One hard batch can lift a single record a long way, but not the one after it as well.
    backed = (np.r_[heights[1:], 0] > 3 * noise) | (width >= 3) | (len(losses) <= AVERAGED)
    high = heights > np.maximum(SMALL * gain, np.where(backed, 6, 15) * noise)
    lifted = heights > np.maximum(SMALL * gain, 6 * noise) / 2
    high[: len(levels) // 10] = False
    episode = np.cumsum(~lifted)
    spikes: dict[int, float] = {}
    for each in np.unique(episode[high]):
        own = np.flatnonzero(high & (episode == each))
        spikes[int(own[0]) * width] = float(heights[own].max() / gain)
    return spikes
