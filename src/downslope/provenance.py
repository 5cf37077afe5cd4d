"""The versions that a result was made with. The same seed repeats a run only on the same ones."""

import platform
from functools import cache
from importlib.metadata import version

LIBRARIES = ("downslope", "jax", "optax", "numpy", "pandas", "scikit-learn")


def versions() -> dict[str, str]:
    return {"python": platform.python_version(), **{name: _installed(name) for name in LIBRARIES}}


_installed = cache(version)
