"""The command's compile cache can only ever cost time."""

import os
import subprocess
import sys

PROGRAM = """
from downslope.cli.process import prepare_to_train
prepare_to_train()
import jax, numpy
print(jax.jit(lambda x: x * 3)(numpy.float32(2)))
"""


def compute(cache):
    environment = {**os.environ, "XDG_CACHE_HOME": str(cache)}
    environment.pop("JAX_COMPILATION_CACHE_DIR", None)
    done = subprocess.run([sys.executable, "-c", PROGRAM], env=environment, capture_output=True, text=True)
    return done.stdout, done.stderr


def test_a_damaged_entry_is_replaced_in_silence(tmp_path):
    assert compute(tmp_path) == ("6.0\n", "")
    (entry,) = (tmp_path / "downslope").iterdir()
    entry.write_bytes(b"cut")
    assert compute(tmp_path) == ("6.0\n", "")
    assert entry.stat().st_size > 100


def test_a_cache_that_cannot_be_made_is_done_without(tmp_path):
    (tmp_path / "file").touch()
    assert compute(tmp_path / "file") == ("6.0\n", "")
