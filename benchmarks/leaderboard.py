"""downslope among the published entries of TabArena-Lite.

    uv run --group bench python benchmarks/leaderboard.py FOLDER [CONTESTANT...]

FOLDER holds `index.csv` (name, target, task, rows, categorical), a NAME.csv.gz for each table with a `split`
column, and `published.csv` (name, method, error, train_seconds). A contestant is catboost, an effort, or the
name of an ablation. Each runs in a new process, and compiles from nothing unless `--warm` is given.
"""

import argparse
import os
import time
import warnings
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.optimize import minimize
from scipy.special import expit, log_expit
from scipy.stats import gmean
from sklearn.metrics import log_loss, roc_auc_score, root_mean_squared_error
from table_peers import Case, catboost, downslope
from tables import apart, show

ANCHOR, YARDSTICK = "RandomForest (default)", "CatBoost (default)"
NAMED = (
    "TabICLv2 (default)",
    "RealMLP (tuned + ensemble)",
    "LightGBM (tuned + ensemble)",
    "CatBoost (tuned + ensemble)",
    YARDSTICK,
    "LightGBM (default)",
)


def case_of(folder, table):
    frame = pd.read_csv(Path(folder, f"{table.name}.csv.gz"), low_memory=False)
    labelled = [name for name in str(table.categorical).split(";") if name in frame and name != table.target]
    frame[labelled] = frame[labelled].astype("string").astype("category")
    y, train = frame.pop(table.target).to_numpy(), (frame.pop("split") != "test").to_numpy()
    return Case(table.name, table.task != "regression", frame[train], y[train], frame[~train], y[~train])


def error_of(model, case):
    """As the leaderboard has it: RMSE, 1 - AUC for two classes, or log loss."""
    if not case.classify:
        return root_mean_squared_error(case.y_test, model.predict(case.X_test))
    chances = model.predict_proba(case.X_test)
    if len(model.classes_) == 2:
        return 1 - roc_auc_score(case.y_test == model.classes_[1], chances[:, 1])
    return log_loss(case.y_test, chances, labels=model.classes_)


def run(name, options):
    from table_ablations import ABLATIONS, ablated

    warnings.simplefilter("ignore")
    index, rows = pd.read_csv(Path(options.folder, "index.csv")).sort_values("rows"), []
    with ablated(name) if name in ABLATIONS else nullcontext({"effort": name}) as settings:
        for table in index[index.name.isin(options.tables or index.name)].itertuples():
            case, make = case_of(options.folder, table), downslope(**settings)
            if name == "catboost":
                case, make = case.with_plain_words(), catboost
            model, began = make(case, options.seed), time.perf_counter()
            model.fit(case.X, case.y)
            seconds, reported = time.perf_counter() - began, getattr(model, "cv_score_", np.nan)
            rows.append((name, table.name, error_of(model, case), seconds, reported))
    return pd.DataFrame(rows, columns=["method", "name", "error", "train_seconds", "reported"])


def elo(errors):
    """Bradley-Terry ratings of the columns, from who has the lower error in each row."""
    values = errors.to_numpy()
    wins = (1 + np.sign(values[:, None, :] - values[:, :, None])).sum(axis=0) / 2

    def cost(ratings):
        gaps = ratings[:, None] - ratings
        surprises = wins * expit(-gaps)
        return -np.sum(wins * log_expit(gaps)), surprises.sum(axis=0) - surprises.sum(axis=1)

    ratings = pd.Series(minimize(cost, np.zeros(len(wins)), jac=True, method="L-BFGS-B").x, errors.columns)
    return 1000 + (ratings - ratings[ANCHOR]) * 400 / np.log(10)


def standings(published, ours):
    """Each of ours is rated as the only newcomer, and the published entries without any."""
    everyone = pd.concat([published[published.name.isin(ours.name)], ours])
    errors, rivals = everyone.pivot(index="name", columns="method", values="error"), published.method.unique()
    newcomers = pd.Series({name: elo(errors[[*rivals, name]])[name] for name in ours.method.unique()})
    ratios = errors.div(errors[YARDSTICK], axis=0)
    board = {
        "elo": pd.concat([elo(errors[rivals]), newcomers]),
        "error": ratios.apply(gmean),
        "median": ratios.median(),
        "worst": ratios.max(),
        "seconds": everyone.groupby("method").train_seconds.sum(),
    }
    return pd.DataFrame(board).sort_values("elo", ascending=False), ratios[newcomers.index]


def draw(board, ours, path):
    figure = Figure(figsize=(7.2, 4.2), layout="constrained", facecolor="white")
    axes = figure.subplots()
    axes.plot(board.seconds, board.elo, "o", color="#c4c9d2", markersize=4)
    for name in (*NAMED, *ours):
        place, is_ours = (board.seconds[name], board.elo[name]), name in ours and name != "catboost"
        text = f"downslope, {name}" if is_ours else "one CatBoost, 2 cores" if name in ours else name
        below = name in ("LightGBM (tuned + ensemble)", "LightGBM (default)", "CatBoost (default)", "best")
        axes.plot(*place, "o", color="#0b6bcb" if is_ours else "#444444")
        axes.annotate(
            text, place, xytext=(0, -13 if below else 7), textcoords="offset points", ha="center", size=8
        )
    axes.set(xscale="log", xlabel="seconds to fit all the tables", ylabel="Elo", ylim=(950, None))
    axes.margins(x=0.14)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=130)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder")
    parser.add_argument("contestants", nargs="*", default=["catboost", "fast", "normal"])
    parser.add_argument("--tables", nargs="+", help="only these")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--warm", action="store_true", help="use the compiled programs on disk")
    parser.add_argument(
        "--keep", type=Path, help="a CSV of results; contestants that it has are not run again"
    )
    parser.add_argument("--picture", help="where to draw Elo against time")
    given = parser.parse_args()
    os.environ["JAX_ENABLE_COMPILATION_CACHE"] = str(given.warm)
    results = pd.read_csv(given.keep) if given.keep and given.keep.exists() else pd.DataFrame({"method": []})
    for contestant in (each for each in given.contestants if each not in set(results.method)):
        results = pd.concat([results, apart(run, contestant, given)])
        if given.keep:
            results.to_csv(given.keep, index=False)
    board, ratios = standings(pd.read_csv(Path(given.folder, "published.csv")), results)
    show(ratios)
    show(board[board.index.isin([*NAMED, *ratios])])
    if given.picture:
        draw(board, list(ratios), given.picture)
