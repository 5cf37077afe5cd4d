import json
from functools import partial

import numpy as np
import pandas as pd
import pytest

from downslope import NetClassifier, NetRegressor
from downslope.cli import main

# One small shape, so that the tests share a few compiled programs.
QUICK = {"hidden": (16,), "bins": 3, "steps": 200, "cv": 4, "effort": "fast", "batch_size": 64}


@pytest.fixture(scope="session")
def regressor():
    return partial(NetRegressor, **QUICK)


@pytest.fixture(scope="session")
def classifier():
    return partial(NetClassifier, **QUICK)


@pytest.fixture(scope="session")
def curved():
    """Rows of y = sin(2a) + b^2 + noise of 0.1, with an idle column c."""

    def make(rows=400, seed=0):
        rng = np.random.default_rng(seed)
        X = pd.DataFrame(rng.uniform(-1.5, 1.5, (rows, 3)), columns=list("abc"))
        return X, (np.sin(2 * X.a) + X.b**2 + rng.normal(0, 0.1, rows)).rename("y")

    return make


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Run a command line in an empty folder: its exit status, output (parsed, with --json) and errors."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        if line.startswith("fit") and "--hidden" not in line:
            line += " --hidden 16 --bins 3 --steps 200 --effort fast --no-report"
        status = main(line.split())
        out, err = capsys.readouterr()
        return status, json.loads(out) if "--json" in line and out else out, err

    return run
