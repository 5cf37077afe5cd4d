"""Prediction intervals: conformal, from out-of-fold errors, and wider where those errors were larger."""

import math
from dataclasses import dataclass

import numpy as np

from downslope.errors import InputError
from downslope.tabular.dataset import Rows
from downslope.tabular.encoder import Encoder, Scheme
from downslope.tabular.ensemble import Network
from downslope.tabular.placement import MOST_LEVELS
from downslope.tabular.ridge import ridge

MOST_ROWS = 5_000
MOST_COLUMNS = 16
SCHEME = Scheme(bins=4)
FLOOR = 0.25  # of the mean error is added before taking logarithms, so that exact hits do not dominate


@dataclass(frozen=True)
class Noise:
    columns: np.ndarray  # of the matrix that, with the prediction, tell how large an error to expect
    log_size: Network
    ratios: np.ndarray  # sorted: each held-out error over the size that was expected without seeing it

    def bounds(self, matrix: np.ndarray, predicted: np.ndarray, coverage: float) -> np.ndarray:
        """(rows, 2)."""
        if not 0 < coverage < 1:
            raise InputError(f"An interval's coverage must lie between 0 and 1, such as 0.9; got {coverage}.")
        rank = math.ceil(round((len(self.ratios) + 1) * coverage, 9))
        if rank > len(self.ratios):
            raise InputError(
                f"{len(self.ratios):,} held-out errors cannot vouch for a coverage of {coverage}. "
                f"Ask for at most {math.floor(1e4 * len(self.ratios) / (len(self.ratios) + 1)) / 1e4}."
            )
        clues = np.column_stack([matrix[:, self.columns], predicted])
        reach = self.ratios[rank - 1] * np.exp(self.log_size.predict_in_blocks(clues, classes=False)[:, 0])
        return np.column_stack([predicted - reach, predicted + reach])


def fit_noise(held_out: Rows, predicted: np.ndarray, levels: np.ndarray, importance: np.ndarray) -> Noise:
    """`held_out` has one target, as (rows, 1). The model of the log error is additive in binned columns."""
    sample = np.random.default_rng(0).permutation(len(predicted))[:MOST_ROWS]
    ranked = np.argsort(-importance, kind="stable")
    columns = ranked[levels[ranked] <= MOST_LEVELS][:MOST_COLUMNS]
    errors = np.abs(held_out.actual - predicted[:, None])[sample]
    logs = np.log(errors + FLOOR * errors.mean() + np.finfo(float).tiny)
    clues = np.column_stack([held_out.raw[sample][:, columns], predicted[sample]])

    everyone, ones = np.arange(len(sample)), np.ones(len(sample))
    encoder = Encoder(
        Rows(clues, logs, ones, everyone), everyone, np.r_[levels[columns], 0], everyone, classes=0
    )
    encoding, emphasis = encoder.fit([SCHEME])[SCHEME]
    standard = (logs - encoding.target_centre) / encoding.target_scale
    fit = ridge(encoding.features(encoding.standardise(clues)), emphasis, standard, ones)
    expected = np.exp(encoding.in_target_units(fit.left_out))
    return Noise(columns, Network(encoding, (fit.layer,)), np.sort((errors / expected)[:, 0]))
