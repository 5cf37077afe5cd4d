"""What a kind of network must provide."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import ClassVar

import numpy as np

from downslope.tabular.families.candidate import Candidate, Recipe
from downslope.tabular.features.encoder import FeatureScaling, FeatureSpec
from downslope.tabular.features.encoding import Array

Weights = dict[str, Array]  # with any leading axes for the members of a bag
Dropout = Callable[[Array, int], Array]  # takes a hidden layer and its depth


class Family(ABC):
    """Every family starts with `weights_0 @ features + bias_0`, into which the input scales are folded."""

    name: ClassVar[str]
    noun: ClassVar[str]  # for one of them, in a sentence
    recipes: ClassVar[Mapping[str, tuple[Recipe, ...]]] = {}  # by effort

    def features(self, candidate: Candidate) -> FeatureSpec:
        return FeatureSpec(candidate.bins, strict=candidate.screening == "strict")

    @abstractmethod
    def start(
        self, candidate: Candidate, scaling: FeatureScaling, outputs: np.ndarray, rng: np.random.Generator
    ) -> Weights:
        """Weights that give these constant outputs."""

    @abstractmethod
    def forward(self, weights: Weights, features: Array, dropout: Dropout | None = None) -> Array:
        """(..., features, rows) -> (..., outputs, rows), on NumPy or JAX."""

    def trimmed(self, weights: Weights, candidate: Candidate) -> Weights:
        """Without whatever `start` added only to share compiled programs."""
        return weights

    def solver(self, features: int, is_quadratic: bool) -> Callable[..., tuple[Weights, np.ndarray]] | None:
        """A closed form that is quicker than descent, with the arguments of `ridge`."""
        return None
