"""A log's own counter as one rising count for each run, through epochs, resumptions and fresh starts."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from downslope.diagnosis.curves import Part
from downslope.diagnosis.shape import noise_of


@dataclass
class Count:
    """One run's share of a table."""

    rows: list[np.ndarray]  # in stretches, within which the counter never falls
    steps: list[np.ndarray]  # of those rows
    parts: list[Part]
    rewinds: list[float]  # the steps that it went back to


def count_runs(
    counter: np.ndarray, epochs: np.ndarray | None, rows: np.ndarray, losses: np.ndarray
) -> list[Count]:
    """`counter` and `epochs` have a value for every row of the table, and `losses` for each of `rows`."""
    falls = np.flatnonzero(np.diff(counter[rows]) < 0) + 1
    runs: list[Count] = []
    begun = 0  # the index in `losses` at which the present run began
    for first, end in pairwise([0, *falls, len(rows)]):
        own = np.arange(_opening(counter, rows, first), _opening(counter, rows, end))
        step, run = counter[rows[first]], runs[-1] if runs else None
        if run is None:
            runs.append(Count([own], [counter[own]], [], []))
            continue
        offset = run.parts[-1].offset if run.parts else 0.0
        new_epoch = epochs is not None and epochs[rows[first]] > epochs[rows[first - 1]]
        if not new_epoch and step > counter[rows[begun]]:  # back to a checkpoint: what came after it is void
            kept = [steps < step + offset for steps in run.steps]
            run.rows = [each[mask] for each, mask in zip(run.rows, kept, strict=True)]
            run.steps = [each[mask] for each, mask in zip(run.steps, kept, strict=True)]
            run.rewinds.append(step)
        elif new_epoch or _carries_on(losses[begun:first], losses[first]):
            offset += counter[rows[first - 1]] + (step == 0) * _stride(counter[rows[begun:first]])
            name = f"epoch {epochs[rows[first]]:g}" if new_epoch and epochs is not None else ""
            run.parts.append(Part(offset + step, offset, name or f"part {len(run.parts) + 2}"))
        else:
            runs.append(run := Count([], [], [], []))
            begun, offset = first, 0.0
        run.rows.append(own)
        run.steps.append(counter[own] + offset)
    return runs


def _opening(counter: np.ndarray, rows: np.ndarray, index: int) -> int:
    """The row at which a stretch opens, which a validation can do before the first training loss."""
    if index in (0, len(rows)):
        return len(counter) if index else 0
    after = rows[index - 1] + 1
    return int(after + np.argmax(counter[after : rows[index] + 1] <= counter[rows[index]]))


def _stride(steps: np.ndarray) -> float:
    return float(steps[-1] - steps[-2]) if len(steps) > 1 and steps[-1] > steps[-2] else 1.0


def _carries_on(before: np.ndarray, loss: float) -> bool:
    """A resumed run picks up near where it left off. A new one goes back up towards the start."""
    if not np.isfinite([before[0], *before[-10:], loss]).all():
        return False
    start, end = before[0], np.median(before[-1 - min(len(before) // 10, 9) :])
    noise = noise_of(before[-10:]) if len(before) >= 10 else 0.0
    return bool(abs(loss - end) < abs(loss - start) and loss - end < 0.2 * abs(start - end) + 3 * noise)


def without_ties(steps: np.ndarray) -> np.ndarray:
    """Losses that share a count, such as the batches of an epoch, are spread out up to the next one."""
    values, first, which, counts = np.unique(
        steps, return_index=True, return_inverse=True, return_counts=True
    )
    gaps = np.diff(values, append=values[-1] + _stride(values))
    return steps + (np.arange(len(steps)) - first[which]) / counts[which] * np.minimum(gaps, 1)[which]
