"""Settings for the whole process, which the command owns and the library must not touch."""

import os
import sys
import warnings
from pathlib import Path

CACHE_BYTES = 256 * 2**20


def prepare_to_train(jobs: int | None = None) -> None:
    """Cap the cores in use and keep compiled programs between runs. Works only before JAX is imported."""
    if "jax" in sys.modules:
        return
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    if jobs is not None and jobs > 0:
        for name in ("PJRT_NPROC", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
            os.environ[name] = str(jobs)
    if "JAX_COMPILATION_CACHE_DIR" not in os.environ:
        _keep_compiled_programs(
            Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "downslope"
        )


def _keep_compiled_programs(folder: Path) -> None:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        _trim(folder)
    except OSError:
        return
    os.environ["JAX_COMPILATION_CACHE_DIR"] = str(folder)
    os.environ["JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS"] = "0"
    warnings.filterwarnings("ignore", message="Error writing persistent compilation cache")
    show = warnings.showwarning

    def show_or_repair(message: Warning | str, *details: object, **more: object) -> None:
        # JAX compiles afresh when an entry is damaged, but would never replace it.
        if str(message).startswith("Error reading persistent compilation cache"):
            _trim(folder, keep_bytes=0)
        else:
            show(message, *details, **more)  # type: ignore[arg-type]

    warnings.showwarning = show_or_repair


def _trim(folder: Path, keep_bytes: int = CACHE_BYTES) -> None:
    """Delete the oldest programs until the rest fit."""
    try:
        for entry in sorted(folder.glob("*-cache"), key=lambda path: -path.stat().st_mtime):
            keep_bytes -= max(entry.stat().st_size, 1)
            if keep_bytes < 0:
                entry.unlink()
    except OSError:  # read-only, or another run is trimming it too
        return
