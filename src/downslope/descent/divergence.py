"""Telling a loss that has blown up from one that is merely noisy, or climbing a hill on momentum."""

import math


class Watch:
    """Judges one level of the loss per chunk. It works at any scale, and for negative losses."""

    RELAPSE_CHUNKS = 3

    def __init__(self, start: float, noisy: bool) -> None:
        self.start = self.lowest = start
        self.noisy = noisy
        self.relapsed = 0  # chunks in a row that gave back most of the progress

    def diverged(self, level: float, reckless: bool = False) -> bool:
        """A `reckless` rate is far above one known to work, and gets no benefit of the doubt."""
        if not math.isfinite(level):
            return True
        gained = self.start - self.lowest
        # Stable momentum cannot climb above where it started, so well above that is an explosion.
        if level > self.start + 2 * max(abs(self.start), gained):
            return True
        # A network can also be wrecked late, and settle back at the loss of knowing nothing.
        wrecked = self.noisy and level > self.lowest + max(
            gained / 2, abs(self.lowest) / 2, abs(self.start) / 4
        )
        self.relapsed = self.relapsed + 1 if wrecked else 0
        self.lowest = min(self.lowest, level)
        return self.relapsed >= self.RELAPSE_CHUNKS or (reckless and (wrecked or level > self.start))
