"""Running a round of jobs against the clock, and keeping what they produce."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field

from downslope.tabular.checkpoints import Checkpoints
from downslope.tabular.study import Job, Study, Trial
from downslope.tabular.training import packs
from downslope.tabular.workers import Workers

Progress = Callable[[float, str], None]  # the fraction done, and a status

POLL_SECONDS = 0.1


@dataclass
class Rounds:
    study: Study
    workers: Workers
    checkpoints: Checkpoints | None
    stop: threading.Event
    progress: Progress
    planned: int  # jobs in all rounds
    trials: dict[Job, Trial] = field(default_factory=dict)
    pack_sizes: dict[Job, int] = field(default_factory=dict)
    skipped: int = 0
    resumed: int = 0

    def run(
        self,
        status: str,
        jobs: Sequence[Job],
        deadline: Callable[[Job], float],
        essential: Collection[Job] = (),
    ) -> None:
        """Start the jobs in order. One whose deadline has passed is skipped, unless it is essential."""
        new = packs(self.study, [job for job in jobs if job not in self.trials], self.workers.together)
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
                self._keep(pack, trials)
                if self.checkpoints:
                    self.checkpoints.save(pack, trials)
            if self.stop.is_set() and not self.workers.hear_stop:
                self.skipped += sum(map(len, [*waiting, *running.values()]))
                return
            done = len(self.trials)
            self.progress(
                min((done + self.skipped) / self.planned, 1), f"{status}: {done} of {self.planned} fits"
            )

    def _keep(self, pack: Sequence[Job], trials: Sequence[Trial]) -> None:
        self.trials.update(zip(pack, trials, strict=True))
        self.pack_sizes.update(dict.fromkeys(pack, len(pack)))

    def _resume(self, pack: Sequence[Job]) -> bool:
        if self.checkpoints and (trials := self.checkpoints.load(pack)):
            self._keep(pack, trials)
            self.resumed += len(pack)
            return True
        return False
