"""Sharing out the processor's cores."""

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from numbers import Integral

from threadpoolctl import ThreadpoolController

from downslope.errors import InputError

_controller = cache(ThreadpoolController)
_lock = threading.Lock()
_limit = ExitStack()
_holders = 0


def cores(jobs: int | None) -> int:
    """How many threads `jobs` asks for. None and -1 are every core, and -2 all but one, as in joblib."""
    if jobs is not None and (not isinstance(jobs, Integral) or jobs == 0):
        raise InputError(f"jobs must be a number of cores, or -1 for all of them, not {jobs!r}.")
    available = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return available if jobs is None else jobs if jobs > 0 else max(available + 1 + jobs, 1)


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Our threads fill the cores already. The limit is process-wide, so the last one out lifts it."""
    global _holders
    with _lock:
        if not _holders:
            _limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _limit.close()
