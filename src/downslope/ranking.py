"""How well probabilities rank the rows of one class above the rest."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

CURVE_POINTS = 80
PARTS = 5  # that choose a threshold for each other


class Sweep(NamedTuple):
    """As a threshold falls through the distinct probabilities: the weight flagged rightly, and wrongly."""

    thresholds: np.ndarray
    hits: np.ndarray
    false_alarms: np.ndarray

    @classmethod
    def of(cls, chances: np.ndarray, truth: np.ndarray, weights: np.ndarray | float = 1.0) -> Self:
        order = np.argsort(-chances)
        last = np.r_[np.diff(chances[order]) != 0, True]  # of each run of ties
        hits, false_alarms = (np.cumsum((each * weights)[order])[last] for each in (truth, ~truth))
        return cls(chances[order][last], hits, false_alarms)

    @property
    def recall(self) -> np.ndarray:
        return self.hits / (self.hits[-1] or np.nan)

    @property
    def precision(self) -> np.ndarray:
        return self.hits / (self.hits + self.false_alarms)

    @property
    def false_alarm_rate(self) -> np.ndarray:
        return self.false_alarms / (self.false_alarms[-1] or np.nan)

    @property
    def auc(self) -> float:
        return float(np.trapezoid(np.r_[0, self.recall], np.r_[0, self.false_alarm_rate]))

    @property
    def average_precision(self) -> float:
        return float(np.diff(self.recall, prepend=0) @ self.precision)

    @property
    def best_threshold(self) -> float:
        """By F1, which weighs a miss and a false alarm alike. Rounded down to a figure fit for typing."""
        best = self.thresholds[np.argmax(self.hits / (self.hits + self.false_alarms + self.hits[-1]))]
        digits = 1 - int(np.floor(np.log10(max(min(best, 1 - best), 1e-6))))
        return float(np.floor(float(best) * 10**digits) / 10**digits)


@dataclass(frozen=True)
class Detection:
    """The search for one class among held-out rows, each counted once."""

    positive: int  # the class's position
    rows: int  # that have it
    share: float
    auc: float
    average_precision: float
    threshold: float
    found: int  # at that threshold, like the next
    false_alarms: int
    curve: np.ndarray  # (3, points) recall, precision and the false alarm rate

    @classmethod
    def of(
        cls, chances: np.ndarray, actual: np.ndarray, positive: int, threshold: float | None
    ) -> Self | None:
        """Unless one is given, each row is counted at the threshold that other rows would choose."""
        truth = actual == positive
        if truth.all() or not truth.any() or len(truth) < PARTS:
            return None
        sweep = Sweep.of(chances, truth)
        if threshold is None:
            parts = np.argsort(np.argsort(truth, kind="stable")) % PARTS
            others = (parts != part for part in range(PARTS))
            cuts = np.array([Sweep.of(chances[each], truth[each]).best_threshold for each in others])
            threshold, flagged = sweep.best_threshold, chances >= cuts[parts]
        else:
            flagged = chances >= threshold
        curve = np.array([sweep.recall, sweep.precision, sweep.false_alarm_rate])
        drawn = np.unique(np.searchsorted(curve[0] + curve[2], np.linspace(0, 2, CURVE_POINTS)))
        return cls(
            positive,
            rows=int(truth.sum()),
            share=float(truth.mean()),
            auc=sweep.auc,
            average_precision=sweep.average_precision,
            threshold=threshold,
            found=int(np.sum(flagged & truth)),
            false_alarms=int(np.sum(flagged & ~truth)),
            curve=curve[:, drawn],
        )
