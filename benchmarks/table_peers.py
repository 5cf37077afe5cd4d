"""The contestants of the table benchmark, the split that they share, and the measure of their error."""

import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from downslope import NetClassifier, NetRegressor

HIDDEN_GRID = [(2,), (4,), (8,), (16,), (32,), (64,)]


@dataclass(frozen=True)
class Case:
    """A table, shuffled and cut into three quarters for training and one for testing."""

    name: str
    classify: bool
    X: pd.DataFrame
    y: np.ndarray
    X_test: pd.DataFrame
    y_test: np.ndarray

    @classmethod
    def of(cls, name, frame, target, classify, split):
        frame = frame.take(np.random.RandomState(split).permutation(len(frame))).reset_index(drop=True)
        y, cut = frame.pop(target).to_numpy(), 3 * len(frame) // 4
        return cls(name, classify, frame[:cut], y[:cut], frame[cut:], y[cut:])

    def without_blanks(self):
        """CatBoost takes no blank category, and RealMLP no blank number."""
        words = self.X.select_dtypes(exclude="number").columns
        fills = {**self.X.median(numeric_only=True), **dict.fromkeys(words, "missing")}
        X, X_test = (
            part.fillna(fills).astype(dict.fromkeys(words, object)) for part in (self.X, self.X_test)
        )
        return Case(self.name, self.classify, X, self.y, X_test, self.y_test)

    def with_plain_words(self):
        """CatBoost takes no blank category."""
        words = self.X.select_dtypes(exclude=["number", "bool"]).columns
        X, X_test = (
            part.assign(**part[words].astype("string").fillna("missing").astype(object))
            for part in (self.X, self.X_test)
        )
        return Case(self.name, self.classify, X, self.y, X_test, self.y_test)

    def errors(self, model):
        """The benchmark's error (RMSE, or the root of the Brier score), and downslope's own metric."""
        if not self.classify:
            rmse = np.sqrt(np.mean((model.predict(self.X_test).ravel() - self.y_test) ** 2))
            return rmse, rmse
        chances, truth = model.predict_proba(self.X_test), self.y_test[:, None] == np.asarray(model.classes_)
        brier = np.mean(np.sum((chances - truth) ** 2, axis=1))
        return np.sqrt(brier), -np.mean(np.log(np.maximum(chances[truth], 1e-7)))


def cases(folder, keep, split=0):
    """The tables of `folder/index.csv` (name, target, task, suite, rows) that `keep` accepts."""
    for table in pd.read_csv(Path(folder, "index.csv")).sort_values("rows").itertuples():
        if keep(table):
            frame = pd.read_csv(Path(folder, f"{table.name}.csv"), keep_default_na=False, na_values=[""])
            yield Case.of(table.name, frame, table.target, table.task == "classification", split)


def generated(rows, columns, classes=0):
    """Friedman's first test function of five columns, among idle ones; `rows` of it are for training."""
    rng = np.random.default_rng(0)
    x = rng.random((rows * 4 // 3 + 1, columns))
    y = 10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 20 * (x[:, 2] - 0.5) ** 2 + 10 * x[:, 3] + 5 * x[:, 4]
    y += rng.normal(size=len(x))
    if classes:  # a grid of cells over the noisy first two columns
        side = round(classes**0.5)
        y = (side * (x[:, :2] + rng.normal(0, 0.02, (len(x), 2)))).clip(0, side - 1).astype(int) @ [side, 1]
    X = pd.DataFrame(x, columns=[f"x{index}" for index in range(columns)], copy=False)
    return Case(
        f"{rows}x{columns}" + f", {classes} classes" * bool(classes),
        bool(classes),
        X[:rows],
        y[:rows],
        X[rows:],
        y[rows:],
    )


def fit(name, case, seed):
    """The fitted model, the case as that model needs it, and the seconds that fitting took."""
    case = case.without_blanks() if name.startswith(("catboost", "realmlp")) else case
    model = CONTESTANTS[name](case, seed)
    began = time.perf_counter()
    model.fit(case.X, case.y)
    return model, case, time.perf_counter() - began


def downslope(**settings):
    def make(case, seed):
        import downslope.tabular.fit  # noqa: F401 (imports are not timed)

        return (NetClassifier if case.classify else NetRegressor)(random_state=seed, **settings)

    return make


def catboost(case, seed):
    from catboost import CatBoostClassifier, CatBoostRegressor

    words = list(case.X.select_dtypes(exclude=["number", "bool"]))
    model = CatBoostClassifier if case.classify else CatBoostRegressor
    return model(cat_features=words, random_seed=seed, verbose=0, allow_writing_files=False)


def realmlp(folds, **changes):
    def make(case, seed):
        from pytabkit import RealMLP_TD_Classifier, RealMLP_TD_Regressor

        settings = {"random_state": seed, "device": "cpu", "n_cv": folds, **changes}
        if case.classify:  # its documented settings for good probabilities
            return RealMLP_TD_Classifier(val_metric_name="cross_entropy", use_ls=False, **settings)
        return RealMLP_TD_Regressor(**settings)

    return make


def pipeline(case, seed):
    numbers = list(case.X.select_dtypes("number"))
    one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False, max_categories=32)
    encode = ColumnTransformer(
        [("numbers", make_pipeline(SimpleImputer(), StandardScaler()), numbers)], remainder=one_hot
    )
    net = (MLPClassifier if case.classify else MLPRegressor)(
        early_stopping=True, max_iter=500, random_state=seed
    )
    scaled = net if case.classify else TransformedTargetRegressor(net, transformer=StandardScaler())
    return Pipeline([("encode", encode), ("net", scaled)])


def grid_search(**grid):
    def make(case, seed):
        prefix, scoring = (
            ("net__", "neg_log_loss") if case.classify else ("net__regressor__", "neg_mean_squared_error")
        )
        named = {prefix + name: values for name, values in grid.items()}
        return GridSearchCV(pipeline(case, seed), named, cv=10, scoring=scoring, n_jobs=-1)

    return make


CONTESTANTS = {
    "downslope": downslope(),
    "downslope-fast": downslope(effort="fast"),
    "downslope-best": downslope(effort="best"),
    "downslope-hidden": downslope(hidden=HIDDEN_GRID, cv=10),
    "catboost": catboost,
    "realmlp": realmlp(folds=1),
    "realmlp-5": realmlp(folds=5),
    "realmlp-1-epoch": realmlp(folds=1, n_epochs=1),  # predicts as slowly as a trained one
    "pipeline": pipeline,
    "grid": grid_search(
        hidden_layer_sizes=[(16,), (64,), (256,), (128, 128)], learning_rate_init=[1e-3, 1e-2]
    ),
    "grid-hidden": grid_search(hidden_layer_sizes=HIDDEN_GRID),
}
