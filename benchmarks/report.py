"""Time the report beside the fit that it explains, as a command and in Python.

python benchmarks/report.py FOLDER [TABLE...]

FOLDER holds the tables as CSV files, and an index.csv with each one's name and target.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

import pandas as pd

import downslope

TABLES = ("auto_mpg", "titanic", "wine_white", "california")
REPEATS = 3


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def measure(table: Path, target: str, scratch: Path) -> dict[str, float]:
    model, page = scratch / "model.downslope", scratch / "report.html"

    def fit(*flags: object) -> None:
        command = [
            sys.executable,
            "-m",
            "downslope",
            "fit",
            table,
            "--target",
            target,
            "--out",
            model,
            *flags,
        ]
        subprocess.run(list(map(str, command)), check=True, capture_output=True)

    fit("--no-report")  # fills the cache of compiled programs, which leaves the report its largest share
    pairs = [
        (seconds(partial(fit, "--no-report")), seconds(partial(fit, "--report", page)))
        for _ in range(REPEATS)
    ]
    without, with_report = map(median, zip(*pairs, strict=True))
    draw = partial(downslope.load(model).report, page)
    draw()  # imports matplotlib
    return {
        "fit (s)": without,
        "with report (s)": with_report,
        "added (%)": 100 * (with_report / without - 1),
        "drawing alone (s)": median(seconds(draw) for _ in range(REPEATS)),
        "page (kB)": page.stat().st_size / 1000,
    }


def main(folder: Path, names: list[str]) -> None:
    targets = pd.read_csv(folder / "index.csv", index_col="name")["target"]
    with tempfile.TemporaryDirectory() as scratch:
        results = {name: measure(folder / f"{name}.csv", targets[name], Path(scratch)) for name in names}
    print(f"Wall time, median of {REPEATS}")
    print(pd.DataFrame(results).T.round(2).to_string())


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), sys.argv[2:] or list(TABLES))
