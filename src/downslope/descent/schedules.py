"""The learning rate as a function of progress, which runs from 0 to 1 by steps or by the clock."""

from statistics import median

import numpy as np

from downslope.descent.settings import Settings

INVERSE_TIME_FALL = 20  # inverse time ends at this fraction of the starting rate


def rate_factors(settings: Settings, before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """The share of the full rate for steps that take progress from `before` to `after`."""
    fall = np.clip((before - settings.hold) / (1 - settings.hold), 0, 1)
    match settings.schedule:
        case "linear":
            factors = 1 - fall
        case "cosine":
            factors = (1 + np.cos(np.pi * fall)) / 2
        case "inverse_time":
            factors = 1 / (1 + (INVERSE_TIME_FALL - 1) * fall)
        case _:
            factors = np.ones_like(fall)
    return factors * np.minimum(after / settings.warmup, 1) if settings.warmup else factors


class Plateau:
    """Says when the loss has stopped falling. It compares medians, so one lucky loss sets no standard."""

    WINDOW = 3
    CUT = 0.3

    def __init__(self) -> None:
        self.losses: list[float] = []

    def reached(self, loss: float) -> bool:
        self.losses.append(loss)
        if len(self.losses) < 2 * self.WINDOW:
            return False
        earlier = median(self.losses[-2 * self.WINDOW : -self.WINDOW])
        if earlier - median(self.losses[-self.WINDOW :]) > 1e-3 * abs(self.losses[0] - earlier):
            return False
        self.losses.clear()  # the next cut needs fresh evidence
        return True
