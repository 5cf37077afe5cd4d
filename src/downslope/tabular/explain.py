"""Which columns matter, and how."""

import numpy as np

from downslope.tabular.dataset import Dataset
from downslope.tabular.ensemble import Ensemble, Network, map_arrays
from downslope.tabular.record import Effect, Explanation
from downslope.tabular.search import Found

MOST_ROWS, FEWEST_ROWS = 1_000, 40  # that are shuffled for importance
WORK = 1.5e9  # multiplications that importance may spend
EFFECTS, EFFECT_VALUES, EFFECT_ROWS = 4, 16, 50
EFFECT_NETWORKS = 3  # of each committee
SAMPLE_ROWS = 600


def explain(dataset: Dataset, found: Found, hurry: bool) -> Explanation:
    rng = np.random.default_rng(0)
    importance = _importance(dataset, found, rng, hurry)
    top = [
        int(column) for column in np.argsort(-importance, kind="stable")[:EFFECTS] if importance[column] > 0
    ]
    background = dataset.matrix[rng.choice(len(dataset), EFFECT_ROWS)]
    few = map_arrays(lambda members: members[:EFFECT_NETWORKS], found.ensemble)
    effects = tuple(_effect(dataset, few, column, background) for column in top if not hurry)
    if len(dataset.inputs.columns) != 2:
        return Explanation(importance, effects)
    sample = rng.permutation(len(dataset))[:SAMPLE_ROWS]
    return Explanation(importance, effects, dataset.matrix[sample], dataset.rows.actual[sample])


def _importance(dataset: Dataset, found: Found, rng: np.random.Generator, hurry: bool) -> np.ndarray:
    """Each row is predicted by the leading candidate's network that held it out."""
    jury, columns = found.jury, len(dataset.inputs.columns)
    lead = found.trials[max(found.choice.shares, key=found.choice.shares.__getitem__)]
    networks: dict[int, Network] = {fold: lead[fold][0].network for fold in jury.spans}
    cost = columns * sum(layer.weights.size for layer in next(iter(networks.values())).layers)
    count = FEWEST_ROWS if hurry else int(np.clip(WORK / cost, FEWEST_ROWS, MOST_ROWS))
    entries = np.sort(rng.permutation(len(jury.rows))[:count])
    rows = jury.rows[entries]
    matrix, donors = dataset.matrix[rows], dataset.matrix[rng.choice(jury.rows, len(rows))]

    predicted = np.zeros((columns + 1, len(rows), dataset.target.outputs))  # the last is unshuffled
    for fold, network in networks.items():
        own = np.flatnonzero(jury.folds[entries] == fold)
        step = max(2**20 // max(len(own) * columns, 1), 1)
        for start in range(0, columns + 1 if len(own) else 0, step):
            swapped = np.arange(start, min(start + step, columns + 1))[:, None, None] == np.arange(columns)
            copies = np.where(swapped, donors[own], matrix[own]).reshape(-1, columns)
            outputs = network.predict_in_blocks(dataset.inputs.raw(copies), bool(dataset.target.classes))
            predicted[start : start + step, own] = outputs.reshape(len(swapped), len(own), -1)
    actual, weights = dataset.rows.actual[rows], dataset.rows.weights[rows]
    scores = np.array([dataset.target.score(each, actual, weights) for each in predicted])
    return scores[:-1] - scores[-1]


def _effect(dataset: Dataset, ensemble: Ensemble, column: int, background: np.ndarray) -> Effect:
    cells = dataset.matrix[:: len(dataset) // 20_000 + 1, column]
    cells = cells[~np.isnan(cells)]
    if dataset.inputs.is_category[column] or not len(cells):
        levels, counts = np.unique(cells[cells >= 0], return_counts=True)
        values = np.sort(levels[np.argsort(-counts, kind="stable")[:EFFECT_VALUES]])
    else:
        values = np.unique(np.quantile(cells, np.linspace(0.01, 0.99, EFFECT_VALUES), method="nearest"))
    copies = np.tile(background, (len(values), 1))
    copies[:, column] = np.repeat(values, len(background))
    predicted = ensemble.predict(dataset.inputs.raw(copies))
    return Effect(
        column, values, predicted.reshape(len(values), len(background), predicted.shape[1]).mean(axis=1)
    )
