"""Settings for the whole process, which the command owns and the library must not touch."""

import os
import sys


def prepare_to_train(jobs: int | None = None) -> None:
    """Cap the cores and the GPU memory in use. Works only before JAX is imported."""
    if "jax" in sys.modules:
        return
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    if jobs is not None and jobs > 0:
        for name in ("PJRT_NPROC", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
            os.environ[name] = str(jobs)
