"""Checks for a loss that blows up, or gives back its progress."""

import math

import numpy as np

from downslope.diagnosis.broken import LOWER_RATE
from downslope.diagnosis.evidence import AVERAGED, Evidence
from downslope.diagnosis.shape import Shape, block_medians, noise_of
from downslope.diagnosis.spikes import spikes_in
from downslope.findings import Finding

# Times the size of the opening loss: what counts as a blow-up depends on how well the run got over it.
BLOW_UP, HARD_BATCH, OVERSHOOT = 2, 30, 10_000
OPENING = 0.1  # the share of a run in which a run may overshoot and still recover
LASTING = 0.08  # of a run


def exploded(run: Evidence) -> Finding | None:
    """Far above its start, and either enormously so or never back to making progress."""
    train = run.train
    first, peak, end = train.losses[0], int(np.argmax(train.losses)), train.end.value
    size, height = max(abs(first), first - train.levels.min()), train.losses[peak] - first
    if size == 0 or height <= BLOW_UP * size:
        return None
    early = train.clock[peak] < OPENING
    alone = len(train.losses) > AVERAGED and np.median(train.losses[peak - 1 : peak + 2]) < first
    last = max(end, float(np.median(train.losses[-2:])))
    if last < first + size:
        recovered = last < first - 0.15 * size
        excused = (early and recovered) or (not early and len(spikes_in(run)) >= 3)
        bound = OVERSHOOT if excused else HARD_BATCH if alone and not early else BLOW_UP
        if height <= max(bound * size, 15 * train.noise(0.25, 1)):
            return None
    step = _took_off(train, int(np.argmax(train.losses > first + BLOW_UP * size)))
    message = (
        f"The loss blew up at {run.curves.at(step)}: it started at {first:.4g}, had reached "
        f"{train.losses[peak]:.4g} by {run.curves.at(train.steps[peak])}, "
        f"and ended at {train.losses[-1]:.4g}."
    )
    return Finding("diverged", message, LOWER_RATE, run.curves.own(step))


def exploded_at_once(run: Evidence) -> Finding | None:
    """An explosion inside the first epoch's mean looks like a splendid fall, but no learning follows it."""
    train = run.train
    first, end, after = train.losses[0], train.end.value, float(np.median(train.losses[2:7]))
    if run.classes:
        wrecked = first > 10 * np.log(run.classes) and end > 0.9 * np.log(run.classes)
    else:
        wrecked = first > 1000 * after and end > max(after / 4, 0.5)
    if not wrecked:
        return None
    message = (
        f"The loss was already {first:.4g} at {run.curves.at(train.steps[0])}, "
        f"and then fell back to about {end:.4g} and learned nothing more.{run.guessing()}"
    )
    return Finding("diverged", message, LOWER_RATE, run.curves.own(train.steps[0]))


def relapsed(run: Evidence) -> Finding | None:
    """Ended well above a level that it had held, and never came most of the way back."""
    train = run.train
    count = len(train.losses)
    width = math.ceil(count / 100)
    levels = block_medians(train.losses, width)
    span = max(len(levels) // 20, 1)
    end = float(np.median(levels[-max(span // 2, 1) :]))
    held = np.median(np.lib.stride_tricks.sliding_window_view(levels, span), axis=1)
    lowest = float(held.min())
    gain, rise = max(train.start.value - lowest, 0), end - lowest
    # After a fall by orders of magnitude, several times the lowest level is a small share of the gain.
    least = max(
        min(0.12 * gain, max(3 * lowest, gain / 500)) if lowest > 0 else 0.12 * gain, 0.15 * abs(lowest)
    )
    if rise <= least:
        return None
    onset = _onset(levels < lowest + rise / 3) * width
    if onset >= count:
        return None
    calm, later = train.losses[: max(onset - width, 1)][-max(8, count // 10) :], train.losses[onset:]
    rise = min(rise, float(np.median(later) - np.median(calm)) * 2)
    noise = noise_of(calm) if len(calm) >= 8 else train.noise(0, 1)
    error = noise * math.sqrt(1 / min(len(later), 12) + 1 / min(len(calm), 12))
    lasting = len(later) >= max(LASTING * count, 2)
    if rise <= (max(least, 5 * error) if lasting else max(least, 0.35 * gain, 7 * error)):
        return None
    before = [step for step in spikes_in(run) if step < train.steps[max(onset - 2 * width, 0)]]
    one_more_spike = len(before) >= 2 and len(later) < count / 4
    if one_more_spike or (rise < gain / 2 and run.restarted(train.steps[onset])):
        return None
    step = _took_off(train, onset + int(np.argmax(later >= np.median(later))))
    place = run.curves.at(step)
    message = f"The loss climbed from {lowest:.4g} to {end:.4g}, and from {place} it stayed up."
    advice = f"Go back to the weights from before {place}. {LOWER_RATE}"
    return Finding("diverged", message, advice, run.curves.own(step))


def _took_off(train: Shape, high: int) -> float:
    """The step at which the climb to a high loss began."""
    before = train.losses[:high]
    floor = block_medians(before, max(high // 20, 1)).min()
    noise = noise_of(before[high // 2 :]) if high >= 10 else 0.0
    return train.steps[np.flatnonzero(before <= floor + max(4 * noise, 0.25 * abs(floor)))[-1] + 1]


def _onset(low: np.ndarray) -> int:
    """Where a curve goes from mostly low to high, or its length if it only comes and goes."""
    first = int(np.argmax(low))
    onset = first + 1 + int(np.argmax(np.cumsum(np.where(low[first:], 1, -1))))
    later = len(low) - onset
    lasts = low[onset:].sum() <= later / 8 and (~low[first:onset]).sum() < 2 * later
    return onset if lasts else len(low)


def climbing(run: Evidence) -> Finding | None:
    """Rising all along, to end above its start."""
    train = run.train
    whole, start, end = train.fall(0, 1), train.start.value, train.end.value
    if -whole.value <= 5 * whole.error or train.fall(0.5, 1).value >= 0:
        return None
    if end - start <= max(0.1 * abs(start), 3 * math.hypot(train.start.error, train.end.error)):
        return None
    step = train.steps[np.argmax(train.losses > (start + end) / 2)]
    message = f"The loss climbed from {start:.4g} to {end:.4g}, and was half way up by {run.curves.at(step)}."
    return Finding("diverged", message, f"Check the sign of the loss. {LOWER_RATE}", run.curves.own(step))
