"""A user's own JAX model, at one point of their grid."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from downslope.descent.problem import Tree
from downslope.descent.programs import compiled
from downslope.errors import InputError


class Model:
    """Its floating-point arrays are trained. Other leaves, such as an Equinox model's functions, stay put.

    Programs are compiled for each instance, since the globals that `loss` reads may have changed.
    """

    def __init__(self, start: Tree, loss: Callable[[Tree, Any, Any], Any]) -> None:
        self.structure: Any
        self.loss, (self.leaves, self.structure) = loss, jax.tree.flatten(start)
        modules = jax.tree.leaves(start, is_leaf=lambda node: not isinstance(node, dict | list | tuple))
        is_plain = [leaf is each for each in modules for leaf in jax.tree.leaves(each)]
        self.trained = [place for place, leaf in enumerate(self.leaves) if _is_weight(leaf, is_plain[place])]
        if not self.trained:
            raise InputError("init must return floating-point arrays, alone or in any pytree, but gave none.")
        self.start = [np.asarray(jnp.asarray(self.leaves[place])) for place in self.trained]

    def params(self, weights: list[Any]) -> Tree:
        """In the form that `init` gave."""
        new = dict(zip(self.trained, weights, strict=True))
        return self.structure.unflatten([new.get(place, leaf) for place, leaf in enumerate(self.leaves)])

    def __call__(self, weights: list[Any], carry: Tree, _data: Tree, batch: Tree) -> tuple[Any, Tree]:
        """As a `Problem` wants it."""
        loss = self.loss(self.params(weights), *batch)
        if jnp.shape(loss) != ():
            raise InputError(f"loss must return one number, the mean over the batch, not {jnp.shape(loss)}.")
        return loss, carry

    def mean_loss(self, weights: list[np.ndarray], batch: Tree) -> float:
        with jax.enable_x64(any(array.dtype == np.float64 for array in weights)):
            arguments = weights, (), (), batch
            return float(compiled(self, (), *arguments)(*arguments)[0])


def _is_weight(leaf: Any, is_plain: bool) -> bool:
    """A bare float is a weight in a dict, list or tuple, but a setting, such as a rate, in a module."""
    if isinstance(leaf, np.ndarray | np.generic | jax.Array):
        return bool(jnp.issubdtype(leaf.dtype, jnp.floating))
    return isinstance(leaf, float) and is_plain
