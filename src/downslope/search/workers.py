"""Where jobs run: on threads here, or on a Dask cluster."""

import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass

from downslope.cores import cores, single_threaded_blas
from downslope.descent.programs import has_accelerator
from downslope.errors import InputError
from downslope.search.trials import Job, Trainer, Trial

CONNECT_SECONDS = 4


@dataclass(frozen=True)
class Workers:
    submit: Callable[[Sequence[Job], float | None], "Future[list[Trial]]"]  # a pack, and its time budget
    slots: int  # packs that run at once
    accelerator: bool
    hear_stop: bool  # whether running packs end when the stop event is set
    present: Callable[[], bool] = lambda: True  # whether any worker is left


@contextmanager
def local_workers(trainer: Trainer, jobs: int | None, stop: threading.Event) -> Iterator[Workers]:
    # A spare thread keeps the cores busy while another waits for a program to compile, or for Python's lock.
    slots = cores(jobs) + (jobs in (None, -1) and cores(jobs) > 1)
    with ThreadPoolExecutor(slots, thread_name_prefix="downslope") as pool:
        try:
            yield Workers(
                lambda pack, seconds: pool.submit(trainer.train, pack, seconds, stop),
                slots=slots,
                accelerator=has_accelerator(),
                hear_stop=True,
            )
        except BaseException:
            stop.set()  # or leaving the pool would wait for whole runs
            raise


@contextmanager
def cluster_workers(trainer: Trainer, address: str) -> Iterator[Workers]:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError(
            "Training on a cluster needs Dask. Install downslope with its `dask` extra."
        ) from error
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler`."
        ) from error
    with client:
        try:
            client.wait_for_workers(1, timeout=2 * CONNECT_SECONDS)
        except TimeoutError as error:
            raise InputError(
                f"The scheduler has no workers. Start some with `dask worker {address}`."
            ) from error
        with warnings.catch_warnings():
            # As a task's result, unlike scattered data, the trainer survives the loss of every worker.
            warnings.filterwarnings("ignore", "Sending large graph")
            shared = client.submit(_unwrap, _Opaque(trainer), pure=False)
        executor = client.get_executor(pure=False)
        try:
            yield Workers(
                lambda pack, seconds: executor.submit(_train_remotely, shared, _Opaque(pack), seconds),
                slots=max(sum(client.nthreads().values()), 1),
                accelerator=any(client.run(has_accelerator, on_error="ignore").values()),
                hear_stop=False,
                present=lambda: client.status == "running" and bool(client.nthreads()),
            )
        finally:
            executor.shutdown(wait=False)


class _Opaque:
    """Keeps Dask from taking a dataclass or tuple apart in search of tasks."""

    def __init__(self, value: object) -> None:
        self.value = value


def _unwrap(wrapped: _Opaque) -> object:
    return wrapped.value


def _train_remotely(trainer: Trainer, pack: _Opaque, seconds: float | None) -> list[Trial]:
    with single_threaded_blas():
        return trainer.train(pack.value, seconds, None)  # type: ignore[arg-type]
