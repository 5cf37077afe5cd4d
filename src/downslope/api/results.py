"""A fitted table's results, laid out as scikit-learn and pandas users expect them."""

from typing import Any

import numpy as np
import pandas as pd

from downslope.tabular.candidates import SETTINGS
from downslope.tabular.record import FittedTable


def cv_results(record: FittedTable) -> dict[str, Any]:
    """As in GridSearchCV: scores are negated so that higher is better. A fold not run is NaN."""
    ranked = sorted(enumerate(record.tried, 1), key=lambda pair: pair[1].position)
    tried = [each for _, each in ranked]
    scores = -np.array([each.fold_scores for each in tried])
    params = [each.candidate.params() for each in tried]
    return {
        "mean_fit_time": np.array([each.seconds / each.folds for each in tried]),
        **{f"param_{name}": np.fromiter((each[name] for each in params), object) for name in SETTINGS},
        "params": params,
        **{f"split{fold}_test_score": column for fold, column in enumerate(scores.T)},
        "mean_test_score": np.nanmean(scores, axis=1),
        "std_test_score": np.nanstd(scores, axis=1),
        "rank_test_score": np.array([rank for rank, _ in ranked], np.int32),
    }


def out_of_fold(record: FittedTable) -> pd.DataFrame:
    """Indexed by row position, with the fold that held each row out."""
    validation = record.validation
    frame = pd.DataFrame({"fold": validation.folds, **record.target.labelled(validation.predicted)})
    return frame.set_axis(pd.Index(validation.rows, name="row")).sort_index(kind="stable")
