"""One file for each kind of network."""

from downslope.tabular.families.base import Family
from downslope.tabular.families.linear import Linear
from downslope.tabular.families.mlp import MLP

__all__ = ["FAMILIES", "Family"]

FAMILIES: dict[str, Family] = {family.name: family for family in (MLP(), Linear())}
