"""Prediction intervals: conformal, from out-of-fold errors, and wider where those errors were larger."""

import math
from dataclasses import dataclass

import numpy as np

from downslope.errors import InputError
from downslope.tabular.families.linear import LINEAR, ridge
from downslope.tabular.features.encoder import Encoder, FeatureSpec, TrainingColumns
from downslope.tabular.features.placement import MOST_LEVELS
from downslope.tabular.features.scaling import mean_and_scale
from downslope.tabular.fitted.ensemble import Network

MOST_ROWS = 5_000
MOST_COLUMNS = 16
SPEC = FeatureSpec(bins=4)
FLOOR = 0.25  # of the mean error is added before taking logarithms, so that exact hits do not dominate


@dataclass(frozen=True)
class ErrorModel:
    columns: np.ndarray  # of the matrix that, with the prediction, tell how large an error to expect
    log_size: Network
    ratios: np.ndarray  # sorted: each held-out error over the size that was expected without seeing it

    def reach(self, matrix: np.ndarray, predicted: np.ndarray, coverage: float) -> np.ndarray:
        """The error that this share of rows stay within."""
        if not 0 < coverage < 1:
            raise InputError(f"An interval's coverage must lie between 0 and 1, such as 0.9; got {coverage}.")
        rank = math.ceil(round((len(self.ratios) + 1) * coverage, 9))
        if rank > len(self.ratios):
            raise InputError(
                f"{len(self.ratios):,} held-out errors cannot vouch for a coverage of {coverage}. "
                f"Ask for at most {math.floor(1e4 * len(self.ratios) / (len(self.ratios) + 1)) / 1e4}."
            )
        clues = np.column_stack([matrix[:, self.columns], predicted])
        return self.ratios[rank - 1] * self.log_size.predict(clues, np.exp)[:, 0]


def fit_error_model(
    matrix: np.ndarray, levels: np.ndarray, importance: np.ndarray, predicted: np.ndarray, errors: np.ndarray
) -> ErrorModel:
    """For one target, from held-out rows. The model of the log error is additive in binned columns."""
    sample = np.random.default_rng(0).permutation(len(predicted))[:MOST_ROWS]
    ranked = np.argsort(-importance, kind="stable")
    columns, errors = ranked[levels[ranked] <= MOST_LEVELS][:MOST_COLUMNS], errors[sample, None]
    logs = np.log(errors + FLOOR * errors.mean() + np.finfo(float).tiny)
    clues = np.column_stack([matrix[sample][:, columns], predicted[sample]])

    rows, ones = np.arange(len(sample)), np.ones(len(sample))
    given = TrainingColumns(clues, np.r_[levels[columns], 0], 0, rows, logs, ones, rows)
    encoding, scaling, _ = Encoder(given).fit(SPEC)
    centre, scale = mean_and_scale(logs, ones)
    weights, left_out = ridge(encoding.encode(clues), scaling, (logs - centre) / scale, ones)
    log_size = Network(LINEAR.name, encoding, weights, centre[None], scale[None])
    return ErrorModel(columns, log_size, np.sort((errors / np.exp(left_out * scale + centre))[:, 0]))
