"""The default search, with one ingredient at a time taken out."""

from contextlib import ExitStack, contextmanager
from dataclasses import replace
from unittest.mock import patch

from downslope.search import selection
from downslope.tabular import plan
from downslope.tabular.data import columns
from downslope.tabular.families import FAMILIES


def without_family(name):
    return patch.dict(FAMILIES, {name: replace(FAMILIES[name], recipes={})})


def with_features(**changes):
    changed = {name: replace(each, spec=each.spec._replace(**changes)) for name, each in FAMILIES.items()}
    return patch.dict(FAMILIES, changed)


# Settings of the estimator, and a patch for an ingredient that has no setting.
ABLATIONS = {
    **{
        f"no {name}": ({}, without_family(name))
        for name, each in FAMILIES.items()
        if "normal" in each.recipes
    },
    "no pairs": ({}, with_features(pairs=False)),
    "no components": ({}, with_features(component_gain=0)),
    "no crossed categories": ({}, patch.object(columns, "MOST_CROSSES", 0)),
    "no joint stopping": (
        {},
        patch.object(selection, "joint_checks", lambda members, *_: [0] * len(members)),
    ),
    "no adaptation": ({}, patch.object(plan, "_explained", lambda *_: 0.4)),
    "5 folds": ({"cv": 5}, ExitStack()),
}


@contextmanager
def ablated(name):
    """Gives the estimator's settings."""
    settings, stand_in = ABLATIONS[name]
    with stand_in:
        yield settings
