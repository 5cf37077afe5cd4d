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
HELD_SINCE = {"diverged": 0.93, "overfitting": 0.85, "oscillating": 0.75, "stalled": 0.6, "too_slow": 0.6}
# A warm-up or an opening plateau looks like a stall for this long.
PATIENCE = {"step": 400, "epoch": 10}
IDLE = 0.5  # the share of a run without a new low after which swings are a reason to stop


@dataclass(frozen=True)
class Alert:
    finding: Finding
    stop: bool


def alert_for(curves: Curves, classes: int | None = None) -> Alert | None:
    if finding := broken.not_finite(curves) or broken.lost_gradient(curves):
        finite_again = np.isfinite(np.r_[curves.train[-1:], curves.validation[-1:]]).all()
        return Alert(finding, stop=not (finite_again and np.isnan(curves.train).any()))
    count = len(curves.train)
    if count < FEWEST or not (found := diagnose_curves(curves, classes=classes)):
        return None
    kind = found[0].kind
    if kind not in HELD_SINCE or (kind in ("stalled", "too_slow") and _warming_up(curves)):
        return None
    earlier = diagnose_curves(curves.first(min(int(HELD_SINCE[kind] * count), count - 1)), classes=classes)
    if kind not in [each.kind for each in earlier]:
        return None
    recent = int(IDLE * count)
    if kind in ("diverged", "oscillating") and _improving(curves.train, recent):
        return Alert(found[0], stop=False)
    return Alert(found[0], stop=kind != "too_slow")  # a slow run still gains, and may be meant to be slow


def _warming_up(curves: Curves) -> bool:
    rising = curves.rate is not None and curves.rate[-1] > curves.rate[:-1].max()
    return bool(rising or np.ptp(curves.steps) < PATIENCE[curves.unit])


def _improving(losses: np.ndarray, recent: int) -> bool:
    """Whether the latest losses are as low as any level held before the recent ones."""
    width = max(len(losses) // 20, 1)
    return bool(np.median(losses[-width:]) < block_medians(losses[:-recent], width).min())
