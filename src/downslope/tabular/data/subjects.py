"""Categories whose levels are like subjects: many of them, each with an effect that its rows share."""

import numpy as np

from downslope.tabular.data.dataset import Dataset
from downslope.tabular.features.additive import SAMPLE_ROWS
from downslope.tabular.features.levels import differs_by_level

FEWEST_LEVELS, FEWEST_EFFECTIVE = 20, 7.5
ROWS_PER_LEVEL = 20  # are sampled
LEAST_SHARE = 0.25  # of the unexplained variance; with less, knowing the level hardly changes the score


def subject_numbers(codes: np.ndarray) -> np.ndarray:
    """From 0 up. A row with no level is a subject of its own."""
    return np.unique(np.where(codes >= 0, codes, -1 - np.arange(len(codes))), return_inverse=True)[1]


def subject_share(dataset: Dataset, codes: np.ndarray, without: tuple[int, ...] = ()) -> float:
    """Of what the raw columns but those leave unexplained, the share that goes with these levels, or 0."""
    subjects, rng = subject_numbers(codes), np.random.default_rng(0)
    sizes = np.bincount(subjects)
    effective = len(codes) ** 2 / (sizes @ sizes)  # in which rare levels count for less
    if (
        sizes.max() < 2
        or effective < FEWEST_EFFECTIVE
        or (len(sizes) < FEWEST_LEVELS and not _have_traits(dataset, subjects))
    ):
        return 0.0
    rows = np.flatnonzero(rng.random(len(codes)) * sizes[subjects] < ROWS_PER_LEVEL)
    rows = rng.permutation(rows[np.argsort(rng.random(len(sizes))[subjects[rows]])[:SAMPLE_ROWS]])
    share = max(differs_by_level(subjects[rows], each) for each in dataset.residuals(rows, without).T)
    return share if share > LEAST_SHARE else 0.0


def _have_traits(dataset: Dataset, subjects: np.ndarray) -> bool:
    """Whether some measurement, such as an age, is each one's own. A month or a grade seldom has that."""
    firsts, inputs = np.unique(subjects, return_index=True)[1], dataset.inputs
    numbers = (dataset.matrix[:, at] for at in range(len(inputs.columns)) if at not in inputs.categories)
    return any(
        2 * len(np.unique(each[firsts])) > len(firsts) and np.array_equal(each, each[firsts][subjects])
        for each in numbers
    )
