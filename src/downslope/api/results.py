"""A search's results, laid out as scikit-learn and pandas users expect them."""

from typing import Any

import numpy as np

from downslope.search.record import CrossValidation


def cv_results(validation: CrossValidation) -> dict[str, Any]:
    """As in GridSearchCV: scores are negated so that higher is better. A fold not run is NaN."""
    ranked = sorted(enumerate(validation.candidates, 1), key=lambda pair: pair[1].position)
    listed = [each for _, each in ranked]
    scores = -np.array([each.fold_scores for each in listed])
    params = [each.candidate.params() for each in listed]
    return {
        "mean_fit_time": np.array([each.seconds / each.folds for each in listed]),
        **{f"param_{name}": np.fromiter((each[name] for each in params), object) for name in params[0]},
        "params": params,
        **{f"split{fold}_test_score": column for fold, column in enumerate(scores.T)},
        "mean_test_score": np.nanmean(scores, axis=1),
        "std_test_score": np.nanstd(scores, axis=1),
        "rank_test_score": np.array([rank for rank, _ in ranked], np.int32),
    }
