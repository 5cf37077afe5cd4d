"""Trained shapes, which forecast from any point of the past with only the readings up to it."""

from dataclasses import dataclass

import numpy as np

from downslope.forecasts.points import Points
from downslope.forecasts.rows import ratio
from downslope.forecasts.shapes import Belief, Gap, Noises, advance, each_shape

LARGEST_LOG = 300.0


@dataclass(frozen=True)
class Trends:
    points: Points
    scaled: np.ndarray  # (shapes, series, points) the values, or their logs
    unit: np.ndarray  # (shapes, series) of the noises and beliefs
    lift: np.ndarray  # (series, 1) added before taking logs, for a series that touches zero
    noises: Noises
    beliefs: Belief  # (shapes, series, points) after each point

    def ahead(
        self, origins: slice, leads: np.ndarray, share: np.ndarray | float = 1.0
    ) -> tuple[np.ndarray, np.ndarray]:
        """The centre and spread of a reading `leads` after some points, on each shape's own scale."""
        noises, unit = Noises(*(each[..., None] for each in self.noises)), self.unit[..., None]
        gap = Gap.of(leads, each_shape("damping")[..., None])
        belief = advance(Belief(*(each[..., origins] for each in self.beliefs)), noises, gap)
        centre = self.scaled[..., origins] + unit * belief.level
        return centre, unit * np.sqrt(belief.level_variance + noises.reading * share)

    @property
    def has_logs(self) -> np.ndarray:
        """(series,): whether growth by a percentage means anything."""
        return np.nanmin(self.points.values, axis=1) >= 0

    @property
    def slope_errors(self) -> np.ndarray:
        """(shapes, series): the latest slope, in standard errors."""
        return ratio(self.beliefs.slope[..., -1], np.sqrt(self.beliefs.slope_variance[..., -1]))

    def unscaled(self, scaled: np.ndarray) -> np.ndarray:
        values, logs = scaled.copy(), each_shape("logs")[:, 0]
        values[logs] = np.exp(np.minimum(scaled[logs], LARGEST_LOG)) - self.lift
        return values
