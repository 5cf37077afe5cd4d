"""The promises of docs/long-runs.md that are about time or memory, measured on generated tables.

uv run python benchmarks/long_runs.py [cluster] [limits] [many]
"""

import os
import resource
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from table_peers import generated

from downslope import NetRegressor


def seconds_to_fit(case, **settings):
    began = time.perf_counter()
    NetRegressor(**settings).fit(case.X, case.y)
    return time.perf_counter() - began


def cluster():
    """One worker thread against one local thread, so that the difference is Dask's."""
    from distributed import LocalCluster

    case = generated(2000, 10)
    with LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as local:
        extra = {}
        for restarts in 1, 21:
            settings = {"effort": "fast", "restarts": restarts, "steps": 64, "n_jobs": 1}
            here, there = (
                min(seconds_to_fit(case, **settings, scheduler=place) for _ in range(3))
                for place in (None, local.scheduler_address)
            )
            extra[5 * restarts + 5] = there - here
    (few, low), (many, high) = extra.items()
    each = (high - low) / (many - few)
    print(f"Dask adds {1e3 * each:.0f} ms to each task, and {low - few * each:.2f} s to each fit")


def limits():
    case = generated(100_000, 20)
    for limit in 3, 5, 10:
        print(f"time_limit={limit}: {seconds_to_fit(case, time_limit=limit, effort='best'):.2f} s")
    with tempfile.TemporaryDirectory() as folder:
        case.X.assign(y=case.y).to_csv(Path(folder, "t.csv"), index=False)
        command = [sys.executable, "-m", "downslope", "fit", "t.csv", "--target", "y", "--effort", "best"]
        quiet = {"cwd": folder, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
        for wait in 6, 9, 15:
            process = subprocess.Popen(command, **quiet)
            time.sleep(wait)
            process.send_signal(signal.SIGINT)
            began = time.perf_counter()
            print(f"Ctrl-C after {wait} s: status {process.wait()} in {time.perf_counter() - began:.2f} s")
        before = os.times()
        subprocess.run([*command[:-1], "fast", "--jobs", "1"], **quiet)
        after = os.times()
        busy = sum(after[2:4]) - sum(before[2:4])
        print(f"--jobs 1: {busy / (after.elapsed - before.elapsed):.2f} cores")


def many():
    """Each fit has its own number of targets or hidden units, so each compiles a program."""
    rng = np.random.default_rng(0)
    for count in range(1, 301):
        X, y = rng.normal(size=(40 + count, 1 + count % 17)), rng.normal(size=(40 + count, 1 + count // 4))
        NetRegressor(hidden=(16 + 16 * (count % 4),), effort="fast", cv=2, steps=16).fit(X, y)
        if count % 50 == 0:
            print(
                f"{count} fits: peak {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB",
                flush=True,
            )


if __name__ == "__main__":
    for part in sys.argv[1:] or ["cluster", "limits", "many"]:
        {"cluster": cluster, "limits": limits, "many": many}[part]()
