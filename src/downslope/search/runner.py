"""Running jobs against the clock, and keeping what they produce."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager
from dataclasses import dataclass, field

from downslope.descent.interrupts import stop_on_interrupt
from downslope.search.checkpoints import Checkpoints
from downslope.search.trials import Job, Trainer, Trial
from downslope.search.workers import Workers, cluster_workers, local_workers

Progress = Callable[[float, str], None]  # the fraction done, and a status

POLL_SECONDS = 0.1
PATIENCE_SECONDS = 30  # past its deadline, for a cluster's worker that is listed but says nothing


@dataclass
class Runner:
    trainer: Trainer
    workers: Workers
    stop: threading.Event
    checkpoints: Checkpoints | None
    progress: Progress | None
    planned: int = 0  # jobs in the whole search
    trials: dict[Job, Trial] = field(default_factory=dict)
    skipped: int = 0
    resumed: int = 0

    def run(
        self, status: str, jobs: Sequence[Job], deadline: Callable[[Job], float], essential: Collection[Job]
    ) -> None:
        """Start the jobs in order. One whose deadline has passed is skipped, unless it is essential."""
        new = self.trainer.packs([job for job in jobs if job not in self.trials], self.workers.accelerator)
        waiting = deque(pack for pack in new if not self._resume(pack))
        running: dict[Future[list[Trial]], list[Job]] = {}
        while waiting or running:
            while waiting and len(running) < self.workers.slots:
                pack = waiting.popleft()
                left = max(map(deadline, pack)) - time.monotonic()
                if (left > 0 and not self.stop.is_set()) or any(job in essential for job in pack):
                    running[self.workers.submit(pack, None if math.isinf(left) else left)] = pack
                else:
                    self.skipped += len(pack)
            for future in wait(running, POLL_SECONDS, FIRST_COMPLETED).done:
                pack, trials = running.pop(future), future.result()
                self.trials.update(zip(pack, trials, strict=True))
                if self.checkpoints:
                    self.checkpoints.save(pack, trials)
            if self.stop.is_set() and not self.workers.hear_stop:
                self.skipped += sum(map(len, [*waiting, *running.values()]))
                return
            if running and self._overdue(max(deadline(job) for pack in running.values() for job in pack)):
                self._abandon(running, essential)
            if self.progress:
                share = min((len(self.trials) + self.skipped) / self.planned, 1)
                self.progress(share, f"{status}: {len(self.trials)} of {self.planned} fits")

    def _overdue(self, deadline: float) -> bool:
        late = time.monotonic() - deadline
        return (
            not self.workers.hear_stop
            and late > 0
            and (late > PATIENCE_SECONDS or not self.workers.present())
        )

    def _abandon(self, running: dict[Future[list[Trial]], list[Job]], essential: Collection[Job]) -> None:
        """Give up on a cluster's packs. Those that a model cannot do without get their shortest run here."""
        for future, pack in running.items():
            future.cancel()
            if any(job in essential for job in pack):
                self.trials.update(zip(pack, self.trainer.train(pack, 0.0, self.stop), strict=True))
            else:
                self.skipped += len(pack)
        running.clear()

    def _resume(self, pack: Sequence[Job]) -> bool:
        if self.checkpoints and (trials := self.checkpoints.load(pack)):
            self.trials.update(zip(pack, trials, strict=True))
            self.resumed += len(pack)
            return True
        return False


@contextmanager
def running(
    trainer: Trainer,
    jobs: int | None,
    scheduler: str | None,
    checkpoints: Checkpoints | None = None,
    progress: Progress | None = None,
) -> Iterator[Runner]:
    """Within the block, Ctrl-C only sets the runner's `stop`."""
    with (
        stop_on_interrupt() as stop,
        cluster_workers(trainer, scheduler) if scheduler else local_workers(trainer, jobs, stop) as workers,
    ):
        yield Runner(trainer, workers, stop, checkpoints, progress)
