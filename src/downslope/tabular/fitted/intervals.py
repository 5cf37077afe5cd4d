"""Prediction intervals: conformal, from held-out misses, and wider on whichever side those were larger."""

import math
from dataclasses import dataclass, replace

import numpy as np

from downslope.errors import InputError
from downslope.tabular.families.linear import LINEAR, ridge
from downslope.tabular.features.encoder import Encoder, FeatureSpec, TrainingColumns
from downslope.tabular.features.scaling import mean_and_scale
from downslope.tabular.fitted.ensemble import Network

MOST_ROWS = 5_000
MOST_COLUMNS = 16
SPEC = FeatureSpec(bins=4)
CUSHION = 0.25  # of the expected size is added before taking logarithms, so that exact hits do not dominate
PASSES = 3  # each with the cushion of the last one's sizes
MOST_BANDS, BAND_ROWS = 4, 400
FEWEST_BEYOND = 3  # misses past each end of a lopsided interval


@dataclass(frozen=True)
class ErrorModel:
    """Held-out rows are cut into *bands* by their prediction, since cheap and dear rows miss differently."""

    columns: np.ndarray  # of the matrix that, with the prediction, tell how large a miss to expect
    log_size: Network
    ratios: np.ndarray  # (bands, rows) sorted: each miss over the size that was expected without seeing it
    edges: np.ndarray | None = None  # between the bands; without them, intervals are symmetric
    at_floor: np.ndarray | None = None  # the share of each band whose target was the least possible

    def bounds(self, matrix: np.ndarray, predicted: np.ndarray, coverage: float) -> np.ndarray:
        """(rows, 2) offsets from the prediction, which hold this share of rows."""
        if not 0 < coverage < 1:
            raise InputError(f"An interval's coverage must lie between 0 and 1, such as 0.9; got {coverage}.")
        sizes = self.log_size.predict(np.column_stack([matrix[:, self.columns], predicted]), np.exp)
        rows, tail = self.ratios.shape[1], (1 - coverage) / 2
        if self.edges is None or self.at_floor is None or rows * tail < FEWEST_BEYOND:
            return (
                sizes * np.sort(np.abs(self.ratios), axis=None)[_rank(self.ratios.size, coverage)] * [-1, 1]
            )
        rank = _rank(rows, 1 - tail)
        ends = self.ratios[:, [rows - 1 - rank, rank]]
        floored = self.at_floor > tail  # then no row falls below, and all that are left out lie above
        ends[floored, 0], ends[floored, 1] = -np.inf, self.ratios[floored, _rank(rows, coverage)]
        return sizes * ends[self.edges.searchsorted(predicted)].clip([-np.inf, 0], [0, np.inf])


def fit_error_model(
    matrix: np.ndarray,
    levels: np.ndarray,
    columns: np.ndarray,
    predicted: np.ndarray,
    actual: np.ndarray,
    floor: float | None,
) -> ErrorModel:
    """For one target, from held-out rows. It is lopsided if given the target's `floor`, which may be -inf."""
    sample = np.random.default_rng(0).permutation(len(predicted))[:MOST_ROWS]
    columns, predicted, misses = columns[:MOST_COLUMNS], predicted[sample], (actual - predicted)[sample]
    clues = np.column_stack([matrix[np.ix_(sample, columns)], predicted])
    log_size, sizes = _size_model(clues, np.r_[levels[columns], 0], np.abs(misses)[:, None])
    model = ErrorModel(columns, log_size, np.sort(misses / sizes)[None])
    if floor is None:
        return model
    count = min(max(len(sample) // BAND_ROWS, 1), MOST_BANDS)
    bands = (
        np.argsort(predicted[len(sample) % count :], kind="stable").reshape(count, -1) + len(sample) % count
    )
    at_floor = np.mean(actual[sample][bands] <= floor, axis=1)
    return replace(
        model, ratios=np.sort((misses / sizes)[bands]), edges=predicted[bands[1:, 0]], at_floor=at_floor
    )


def _size_model(clues: np.ndarray, levels: np.ndarray, errors: np.ndarray) -> tuple[Network, np.ndarray]:
    """The log of the error as a sum over binned clues, and each row's size as the other rows predict it."""
    rows, ones = np.arange(len(clues)), np.ones(len(clues))
    cushion = np.full_like(errors, CUSHION * errors.mean() + np.finfo(float).tiny)
    encoding, scaling, _ = Encoder(
        TrainingColumns(clues, levels, 0, rows, np.log(errors + cushion), ones, rows)
    ).fit(SPEC)
    features = encoding.encode(clues)
    for _ in range(PASSES):
        logs = np.log(errors + cushion)
        centre, scale = mean_and_scale(logs, ones)
        weights, left_out = ridge(features, scaling, (logs - centre) / scale, ones)
        sizes = np.exp(left_out * scale + centre)
        cushion = CUSHION * sizes
    return Network(LINEAR.name, encoding, weights, centre[None], scale[None]), sizes[:, 0]


def _rank(count: int, share: float) -> int:
    """Of the sorted value that a fresh one stays under with this chance."""
    rank = math.ceil(round((count + 1) * share, 9))
    if rank > count:
        raise InputError(
            f"{count:,} held-out errors cannot vouch for a coverage of {share}. "
            f"Ask for at most {math.floor(1e4 * count / (count + 1)) / 1e4}."
        )
    return rank - 1
