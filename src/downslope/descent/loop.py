"""The descent loop."""

import math
import threading
import time
from collections.abc import Callable, Sequence

from downslope.descent.interrupts import stop_on_interrupt
from downslope.descent.pack import Pack
from downslope.descent.problem import Outcome, Problem, Run
from downslope.descent.supervisor import Clock, Supervisor


def descend(
    problem: Problem,
    runs: Sequence[Run],
    seconds: float | None = None,
    stop: threading.Event | None = None,
    on_chunk: Callable[[Sequence[Supervisor]], None] | None = None,
) -> list[Outcome]:
    """Train a pack of runs until each has stopped, and return each one's best weights and history.

    `seconds` counts from this call, compilation included, and hurries the schedules so that they end in
    time. Ctrl-C, or setting `stop`, ends every run as "interrupted"; neither raises.
    """
    deadline = time.monotonic() + (math.inf if seconds is None else seconds)
    with stop_on_interrupt() as interrupted:
        pack = Pack(problem, runs)
        members = [
            Supervisor(problem, run, pack.layout, start) for run, start in zip(runs, pack.starts, strict=True)
        ]
        began, clock, taken = time.monotonic(), Clock(), 0

        while any(member.stop_reason is None for member in members):
            rates, averaging = map(list, zip(*(member.plan(clock) for member in members), strict=True))
            for index, (state, trace) in enumerate(pack.advance(rates, averaging)):
                if trace.count and (earlier := members[index].review(state, trace, rates[index])):
                    pack.restore(index, earlier)
            if on_chunk:
                on_chunk(members)

            taken += max(map(len, rates))
            progress = (time.monotonic() - began) / max(deadline - began, 1e-9)
            clock = Clock(progress, progress / taken)
            cancelled = interrupted.is_set() or (stop is not None and stop.is_set())
            if cancelled or progress >= 1:
                for member in members:
                    member.stop("interrupted" if cancelled else "time_limit")
    return [member.outcome() for member in members]
