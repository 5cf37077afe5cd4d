"""The same checks on a run that has not ended, in which a fault must also last before it counts."""

from dataclasses import dataclass

import numpy as np

from downslope.diagnosis import broken
from downslope.diagnosis.curves import Curves
from downslope.diagnosis.findings import diagnose_curves
from downslope.diagnosis.shape import block_medians
from downslope.findings import Finding

FEWEST = 6  # training losses
# The share of the run so far at which a finding must have held already. The end of a run is no fault yet.
HELD_SINCE = {"diverged": 0.96, "overfitting": 0.75, "oscillating": 0.75, "stalled": 0.6, "too_slow": 0.6}
# A warm-up or an opening plateau can look like a stall, and its noise like swings, for this long.
OPENING_STEPS, OPENING_EPOCHS = 400, 15
STALL_STEPS = 1000  # the slow start of a very long run can hide in the noise for longer still


@dataclass(frozen=True)
class Alert:
    finding: Finding
    stop: bool


def alert_for(curves: Curves, classes: int | None = None) -> Alert | None:
    count = len(curves.train)
    if finding := broken.not_finite(curves):
        return Alert(finding, stop=not np.isfinite([curves.train[-1], *curves.validation[-1:]]).all())
    if count < FEWEST or not (found := diagnose_curves(curves, classes=classes)):
        return None
    finding, kind = found[0], found[0].kind
    plain = kind == "overfitting" or (kind == "diverged" and _beyond_bad_luck(curves))
    if kind not in HELD_SINCE or (not plain and _opening(curves)):
        return None
    earlier = diagnose_curves(curves.first(min(int(HELD_SINCE[kind] * count), count - 1)), classes=classes)
    if kind not in [each.kind for each in earlier]:
        return None
    if kind == "overfitting" and earlier[0].step != finding.step:  # there has been a new low since
        return None
    if kind in ("diverged", "oscillating") and not (broken.lost_gradient(curves) or broken.frozen(curves)):
        sure = kind == "diverged" or count >= 2 * OPENING_EPOCHS
        return Alert(finding, stop=sure and _set_back(curves.train, since=HELD_SINCE[kind]))
    if kind == "stalled":  # a run that fell by much, however noisily, may yet leave its plateau
        if _opening(curves, STALL_STEPS):
            return None
        first = curves.train[0]
        return Alert(finding, stop=bool(first - np.nanmedian(curves.train[count // 2 :]) <= 0.4 * abs(first)))
    return Alert(finding, stop=kind != "too_slow")  # a slow run still gains, and may be meant to be slow


def _opening(curves: Curves, steps: int = OPENING_STEPS) -> bool:
    if curves.rate is not None and curves.rate[-1] > curves.rate[:-1].max():
        return True
    by_epoch = curves.unit == "epoch" or len(curves.validation) == len(curves.train)
    long_enough = OPENING_EPOCHS if by_epoch else steps
    return bool(np.ptp(curves.steps) < long_enough or len(curves.train) < OPENING_EPOCHS)


def _beyond_bad_luck(curves: Curves) -> bool:
    """An easy first batch makes the ones after it look like a blow-up."""
    losses = curves.train
    if broken.lost_gradient(curves) or broken.frozen(curves) or losses[-1] > 20 * abs(losses[0]):
        return True
    return bool(len(losses) >= OPENING_EPOCHS and losses[-3:].min() > 2 * np.abs(losses[:3]).max())


def _set_back(losses: np.ndarray, since: float) -> bool:
    """Whether the latest losses have given up a good part of the progress. A run that recovers may go on."""
    losses = losses[np.isfinite(losses)]
    lowest = min(block_medians(losses, max(len(losses) // 20, 1)).min(), losses[0])
    return bool(np.median(losses[int(since * len(losses)) :]) >= lowest + 0.15 * (losses[0] - lowest))
