"""Each loss beside scikit-learn's histogram boosting with the same loss.

    uv run --group bench python benchmarks/losses.py FOLDER POLICIES

FOLDER is as for `tables.py`. POLICIES is a CSV of motor policies with `numclaims` and `exposure`.
Figures are downslope's test loss over the peer's, on a 75/25 split.
"""

import argparse
import time
import warnings
from functools import partial

import numpy as np
import pandas as pd
from scipy.stats import gmean
from sklearn import metrics
from sklearn._loss import HalfTweedieLoss
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import PoissonRegressor
from sklearn.multioutput import MultiOutputClassifier
from table_peers import Case, cases
from tables import show

from downslope import NetClassifier, NetRegressor

TABLES = "auto_mpg", "concrete", "insurance", "bike_hour", "california"  # whose targets are positive
Boosting = HistGradientBoostingRegressor
LOSSES = {
    "absolute": (metrics.mean_absolute_error, Boosting(loss="absolute_error")),
    "quantile:0.9": (partial(metrics.mean_pinball_loss, alpha=0.9), Boosting(loss="quantile", quantile=0.9)),
    "log": (
        lambda y, predicted: metrics.root_mean_squared_error(np.log(y), np.log(predicted)),
        TransformedTargetRegressor(Boosting(), func=np.log, inverse_func=np.exp),
    ),
    "poisson": (metrics.mean_poisson_deviance, Boosting(loss="poisson")),
    "tweedie": (partial(metrics.mean_tweedie_deviance, power=1.5), Boosting(loss=HalfTweedieLoss(power=1.5))),
}


def indicators(case):
    both = pd.get_dummies(pd.concat([case.X, case.X_test]), dtype=float)
    return both[: len(case.X)], both[len(case.X) :]


def ratios(case):
    (X, X_test), row = indicators(case), {}
    for name, (measure, peer) in LOSSES.items():
        ours = NetRegressor(loss=name).fit(case.X, case.y).predict(case.X_test)
        row[name] = measure(case.y_test, ours) / measure(case.y_test, peer.fit(X, case.y).predict(X_test))
    y, y_test = (each[:, None] > np.quantile(case.y, [0.2, 0.5, 0.9]) for each in (case.y, case.y_test))
    ours = NetClassifier().fit(case.X, y).predict_proba(case.X_test)
    theirs = np.array(MultiOutputClassifier(HistGradientBoostingClassifier()).fit(X, y).predict_proba(X_test))
    losses = [metrics.log_loss(y_test.ravel(), each.ravel()) for each in (ours, theirs[..., 1].T)]
    return row | {"three yes/no": losses[0] / losses[1]}


def claims(path, split):
    """Poisson deviance of each policy's count."""
    case = Case.of("policies", pd.read_csv(path), "numclaims", False, split)
    X, X_test = indicators(case)
    exposure, test_exposure = X.pop("exposure"), X_test.pop("exposure")
    began = time.perf_counter()
    predictions = {
        "downslope": NetRegressor(loss="poisson")
        .fit(case.X, case.y, exposure="exposure")
        .predict(case.X_test)
    }
    seconds = time.perf_counter() - began
    for name, peer in {
        "boosting": Boosting(loss="poisson"),
        "GLM": PoissonRegressor(alpha=1e-4, solver="newton-cholesky"),
    }.items():
        predictions[name] = (
            peer.fit(X, case.y / exposure, sample_weight=exposure).predict(X_test) * test_exposure
        )
    return {name: metrics.mean_poisson_deviance(case.y_test, each) for name, each in predictions.items()} | {
        "seconds": seconds
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder")
    parser.add_argument("policies")
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    print(pd.DataFrame([claims(given.policies, split) for split in range(3)]).to_string(), flush=True)
    table = pd.DataFrame(
        {case.name: ratios(case) for case in cases(given.folder, lambda each: each.name in TABLES)}
    )
    show(table.assign(mean=table.apply(gmean, axis=1)))
