"""`fit_line` beside statsmodels' OLS: correct digits on NIST's reference sets, and time on a large table.

    python benchmarks/lines.py digits FOLDER
    python benchmarks/lines.py speed [--rows 1000000] [--columns 10]

FOLDER holds a CSV for each set, and certified.json, which gives each set's file, target, predictors,
degree, intercept, coefficients and standard_errors.
"""

import argparse
import json
import subprocess
import sys
import time
import warnings
from pathlib import Path

import numpy as np

MOST_DIGITS = 15
REPEATS = 5


def by_downslope(x, y, degree=1, intercept=True):
    from downslope import fit_line

    line = fit_line(x, y, degree=degree, intercept=intercept)
    return np.append([line.intercept][:intercept], line.coefficients), line.standard_errors


def by_statsmodels(x, y, degree=1, intercept=True):
    from statsmodels.regression.linear_model import OLS

    powers = [x, *(x**power for power in range(2, degree + 1))]
    result = OLS(y, np.column_stack([np.ones(len(y))][:intercept] + powers)).fit()
    return result.params, result.bse


FITS = {"downslope": by_downslope, "statsmodels": by_statsmodels}


def correct_digits(found, certified):
    """Of the worst value: the log relative error, or the log absolute error where the truth is 0."""
    errors = np.abs(found - np.array(certified)) / np.where(certified, np.abs(certified), 1)
    return max(0.0, -np.log10(max(errors.max(), 10.0**-MOST_DIGITS)))


def digits(folder):
    print("| Set | Coefficients | Standard errors | statsmodels' coefficients |\n|---|---|---|---|")
    for name, known in json.loads((folder / "certified.json").read_text()).items():
        table = np.genfromtxt(folder / known["file"], delimiter=",", names=True)
        x = np.column_stack([table[column] for column in known["predictors"]])
        problem = x, table[known["target"]], known["degree"], known["intercept"]
        coefficients, errors = by_downslope(*problem)
        with warnings.catch_warnings(action="ignore"):
            peer, _ = by_statsmodels(*problem)
        pairs = (coefficients, "coefficients"), (errors, "standard_errors"), (peer, "coefficients")
        print(f"| {name} |", *(f"{correct_digits(found, known[key]):.1f} |" for found, key in pairs))


def time_here(library, rows, columns):
    """Print (wall, CPU) seconds for the first call, which imports and compiles, and for each later one."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(rows, columns))
    y = x @ rng.normal(size=columns) + rng.normal(size=rows)
    times = []
    for _ in range(1 + REPEATS):
        wall, cpu = time.perf_counter(), time.process_time()
        FITS[library](x, y)
        times.append((time.perf_counter() - wall, time.process_time() - cpu))
    print(json.dumps(times))


def speed(rows, columns):
    print("| Library | Cold, s | Cold, CPU s | Warm, s | Warm, CPU s |\n|---|---|---|---|---|")
    for library in FITS:
        command = [
            sys.executable,
            __file__,
            "speed",
            f"--rows={rows}",
            f"--columns={columns}",
            f"--only={library}",
        ]
        times = np.array([json.loads(subprocess.check_output(command)) for _ in range(3)])
        cold, warm = np.median(times[:, 0], axis=0), np.median(times[:, 1:], axis=(0, 1))
        print(f"| {library} |", *(f"{seconds:.2f} |" for seconds in (*cold, *warm)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("digits").add_argument("folder", type=Path)
    timing = commands.add_parser("speed")
    timing.add_argument("--rows", type=int, default=1_000_000)
    timing.add_argument("--columns", type=int, default=10)
    timing.add_argument("--only", choices=FITS, help="time one library in this process")
    arguments = parser.parse_args()
    if arguments.command == "digits":
        digits(arguments.folder)
    elif arguments.only:
        time_here(arguments.only, arguments.rows, arguments.columns)
    else:
        speed(arguments.rows, arguments.columns)
