"""How often `diagnose` names a fault, whether its advice helps, and what `Monitor` saves.

    python benchmarks/diagnosis.py [--seed 1000] [--problems 5] [--keep FOLDER]

The checks were tuned on seeds below 1000, and never on the recurrent family.
"""

import argparse
import pickle
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from diagnosis_networks import FAMILIES, train
from diagnosis_runs import labelled_runs, late, logged

from downslope import Monitor, diagnose

KEPT_OUT = "recurrent"
STYLES = ("every step", "every tenth step", "epoch means")
# Which way each finding moves the rate. A stall can have either cause.
DIRECTIONS = {"diverged": -1, "oscillating": -1, "too_slow": 1, "stopped_too_soon": 1}
KINDS = ("diverged", "oscillating", "too_slow", "stalled", "overfitting", "stopped_too_soon")


def kept(path, make):
    if not path.exists():
        path.write_bytes(pickle.dumps(make()))
    return pickle.loads(path.read_bytes())


def final(validation):
    return np.nan_to_num(np.median(late(validation, 0.1)), nan=np.inf)


def rerun(run, kind):
    """The final validation loss after doing what a finding of this kind advises first."""
    setup, rates = run.setup, run.setup.rates
    if kind == "stalled" and run.label == "stalled":  # the advised check finds the cause
        return final(train(run.sound)[1])
    advised = {
        "diverged": rates / 10,
        "oscillating": rates / 5,
        "too_slow": rates * 10,
        "stalled": rates / 10,
        "stopped_too_soon": rates.repeat(2),
    }
    return final(train(replace(setup, rates=advised[kind]))[1])


def helps(run, finding, log, path):
    if finding.kind == "overfitting":
        checks = round((finding.step + 1) / (log["steps"][-1] + 1) * len(run.validation))
        return run.validation[max(checks - 1, 0)] < final(run.validation)
    return kept(path, lambda: rerun(run, finding.kind)) < final(run.validation)


def stopped_at(log):
    """The share of the run that is done when a monitor says to stop, or None."""
    monitor, steps, validation = Monitor(), log["steps"], log["validation_losses"]
    for index, (step, loss) in enumerate(zip(steps, log["train_losses"], strict=True)):
        measured = validation is not None and not np.isnan(validation[index])
        monitor.log(step, loss, validation[index] if measured else None)
        if monitor.should_stop:
            return step / steps[-1]
    return None


def wasted_after(run):
    """The share of the run after which nothing was gained."""
    if run.label == "stalled" or run.how == "rate far too high":
        return 0.0
    return (np.argmin(np.nan_to_num(run.validation, nan=np.inf)) + 1) / len(run.validation)


def score(run, rng, stem):
    """Counts, over several logs of one run."""
    counts = Counter()
    for style in (*STYLES, *["stretched"] * (rng.random() < 0.1)):
        log = logged(run, style, rng)
        finding = next(iter(diagnose(**log)), None)
        kind = finding.kind if finding else "healthy"
        counts.update(logs=1, named=kind == run.label, flagged=bool(finding))
        counts["wrong way"] += DIRECTIONS.get(kind, 0) * DIRECTIONS.get(run.label, 0) < 0
        if finding and run.label != "healthy":
            counts.update(advised=1, helped=int(helps(run, finding, log, Path(f"{stem}-{kind}.pickle"))))
        stop = stopped_at(log) if style != "stretched" or run.label == "healthy" else None
        if style == "stretched":  # its opening lasts for thousands of steps, so it is counted apart
            counts.update({"stretched": 1, "stretched and stopped": int(stop is not None)})
            continue
        counts.update(watched=1, stopped=int(stop is not None))
        if run.label in ("diverged", "overfitting", "stalled"):
            wasted = 1 - wasted_after(run)
            counts.update(wasted=wasted, saved=0 if stop is None else min(1 - stop, wasted))
    return counts


def print_table(title, totals):
    print(f"\n{title}\n")
    print("| Set up as | Logs | Named | Any finding | Advice helped | Wrong way | Stopped | Waste saved |")
    print("|---" * 8 + "|")
    totals["all faults"] = sum((totals[kind] for kind in KINDS), Counter())
    for label in (*KINDS, "all faults", "healthy"):
        counts = totals[label]
        pairs = ["named", "logs"], ["flagged", "logs"], ["helped", "advised"], ["wrong way", "logs"]
        pairs += ["stopped", "watched"], ["saved", "wasted"]
        shares = (f"{counts[part] / counts[whole]:.1%}" if counts[whole] else "" for part, whole in pairs)
        print(f"| {label} | {counts['logs']} | {' | '.join(shares)} |")
    stretched, stopped = totals["healthy"]["stretched"], totals["healthy"]["stretched and stopped"]
    print(f"\nThe monitor also stopped {stopped} of {stretched} healthy logs that were stretched.")


def main(seed, problems, folder):
    totals, setups = defaultdict(lambda: defaultdict(Counter)), Counter()
    for family in FAMILIES:
        for number in range(seed, seed + problems + 3 * (family == KEPT_OUT)):
            stem, key = folder / f"{family}-{number}", [number, *family.encode()]
            runs = kept(stem.with_suffix(".pickle"), lambda f=family, k=key: list(labelled_runs(f, k)))
            setups.update(run is not None for run in runs)
            rng = np.random.default_rng(key)
            for place, run in enumerate(runs):
                if run:
                    totals[family == KEPT_OUT][run.label].update(score(run, rng, f"{stem}-{place}"))
    print(f"{setups[True]} runs. In {setups[False]} more setups, no dose brought the fault about.")
    print_table("New problems of the families that the checks were tuned on", totals[False])
    print_table(f"The {KEPT_OUT} family", totals[True])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--problems", type=int, default=5, help="of each family; each gives up to 16 runs")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the trained runs for next time")
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        main(arguments.seed, arguments.problems, folder)
