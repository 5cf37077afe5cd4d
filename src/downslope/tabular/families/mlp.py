"""The multilayer perceptron."""

from itertools import pairwise

import numpy as np

from downslope.tabular.families.base import Dropout, Family, Weights
from downslope.tabular.families.candidate import Candidate, Recipe
from downslope.tabular.features.encoder import FeatureScaling, bucket
from downslope.tabular.features.encoding import Array

# Tables want different things, so the recipes differ as much as good ones can.
BALANCED = Recipe(hidden=(32, 64), learning_rate=0.025, weight_decay=0.06, bins=32, length=20)
SMOOTH = Recipe(hidden=(64, 80), learning_rate=0.02, weight_decay=0.06, bins=10, length=18, dropout=0.05)
DETAILED = Recipe((32, 64), learning_rate=0.02, weight_decay=0.03, bins=64, length=26, screening="strict")
THRIFTY = BALANCED._replace(learning_rate=0.04, bins=12, length=7)
THOROUGH = (
    BALANCED._replace(hidden=(64, 64), length=40),
    SMOOTH._replace(hidden=(96, 96), length=40),
    DETAILED._replace(hidden=(48, 48, 48), length=60),
    SMOOTH._replace(hidden=(128, 128), bins=0, length=30),
    BALANCED._replace(learning_rate=0.01, weight_decay=0.15, dropout=0.15),
)
RECIPES = {"fast": (BALANCED,), "normal": (BALANCED, SMOOTH, DETAILED), "best": (BALANCED, *THOROUGH)}


class MLP(Family):
    name, noun, recipes = "mlp", "network", RECIPES

    def start(
        self, candidate: Candidate, scaling: FeatureScaling, outputs: np.ndarray, rng: np.random.Generator
    ) -> Weights:
        """Padded units have no weights in or out, so they get no gradient."""
        sizes = [len(scaling.gain), *candidate.hidden]
        weights = {}
        for depth, (ins, outs) in enumerate(pairwise([sizes[0], *padded(candidate.hidden), len(outputs)])):
            weights[f"weights_{depth}"] = np.zeros((outs, ins), "f4")
            weights[f"bias_{depth}"] = np.zeros((outs, 1), "f4")
        for depth, (ins, outs) in enumerate(pairwise(sizes)):
            variance = ins if depth else max(scaling.variance, 1)
            weights[f"weights_{depth}"][:outs, :ins] = rng.standard_normal((outs, ins), "f4") / np.sqrt(
                variance
            )
        weights[f"bias_{len(candidate.hidden)}"][:, 0] = outputs
        return weights

    def forward(self, weights: Weights, features: Array, dropout: Dropout | None = None) -> Array:
        values = weights["weights_0"] @ features + weights["bias_0"]
        for depth in range(1, len(weights) // 2):
            values = dropout(silu(values), depth - 1) if dropout else silu(values)
            values = weights[f"weights_{depth}"] @ values + weights[f"bias_{depth}"]
        return values

    def trimmed(self, weights: Weights, candidate: Candidate) -> Weights:
        kept = {}
        for depth, (ins, outs) in enumerate(pairwise([None, *candidate.hidden, None])):
            kept[f"weights_{depth}"] = weights[f"weights_{depth}"][:outs, :ins]
            kept[f"bias_{depth}"] = weights[f"bias_{depth}"][:outs]
        return kept


def padded(hidden: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(bucket(size, 16) for size in hidden)


def silu(values: Array) -> Array:
    half = values / 2
    return half + half * values.__array_namespace__().tanh(half)
