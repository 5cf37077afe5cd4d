"""The default search, with one ingredient at a time taken out."""

import tempfile
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from unittest.mock import patch

import jax
import numpy as np
import pandas as pd
from table_peers import downslope

from downslope.descent import programs
from downslope.tabular import fit, learner, loss
from downslope.tabular.objectives import log_loss


def no_fallback(*arguments, plan=fit.plan_search):
    return replace(plan(*arguments), by_hand=True)


def no_average(self, check_every, run=learner.Learner.run):
    usual = run(self, check_every)
    return replace(usual, settings=replace(usual.settings, average=0.0))


# Settings of the estimator, and (module, name, stand-in) for ingredients that have no setting.
ABLATIONS = {
    "default": ({}, []),
    "no race": ({"effort": "fast", "cv": 10}, []),
    "5 folds": ({"cv": 5}, []),
    "no bins": ({"bins": 0}, []),
    "no early stopping": ({"early_stopping": False}, []),
    "no weight average": ({}, [(learner.Learner, "run", no_average)]),
    "no linear fallback": ({}, [(fit, "plan_search", no_fallback)]),
    "no calibration": (
        {},
        [(log_loss, "SOFTENING", 1.0), (log_loss, "SHARPNESSES", np.ones(1))],
    ),
    "no learned scales": ({}, [(loss, "_scaled", lambda params, _: params.weights)]),
}


@contextmanager
def ablated(name):
    """Gives the estimator's settings."""
    settings, stand_ins = ABLATIONS[name]
    programs._slot.cache_clear()  # a program compiled with one stand-in must not serve another
    with ExitStack() as patches:
        for stand_in in stand_ins:
            patches.enter_context(patch.object(*stand_in))
        yield settings


def errors(cases_by_split):
    """A row for each split and table, and a column for each ablation. The split is also the seed."""
    found = {name: {} for name in ABLATIONS}
    with tempfile.TemporaryDirectory() as cache:
        jax.config.update("jax_compilation_cache_dir", cache)
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
        for name in ABLATIONS:
            with ablated(name) as settings:
                for split, cases in cases_by_split.items():
                    for case in cases:
                        model = downslope(**settings)(case, split).fit(case.X, case.y)
                        found[name][split, case.name] = case.errors(model)[0]
    return pd.DataFrame(found).rename_axis(["split", "table"])
