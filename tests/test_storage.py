"""The model file, and writing files without losing any."""

import errno
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

from downslope import InputError, storage
from downslope.files import check_outputs, replacing


class Pair(NamedTuple):
    left: np.ndarray
    right: float


@dataclass(frozen=True)
class Record:
    pairs: tuple[Pair, ...]
    labels: tuple[bool | int | float | str, ...]
    absent: np.ndarray | None = None


@pytest.fixture
def saved(tmp_path):
    record = Record((Pair(np.arange(6.0).reshape(2, 3).T, float("inf")),), (True, 1, 1.5, "1", "é\U0001f600"))
    storage.save(tmp_path / "m", "toy", record)
    return tmp_path / "m", record


def test_a_record_comes_back_whole_even_with_a_transposed_array(saved):
    path, record = saved
    loaded = storage.load(path, "toy", Record)
    np.testing.assert_array_equal(loaded.pairs[0].left, [[0, 3], [1, 4], [2, 5]])
    assert repr((loaded.pairs[0].right, loaded.labels, loaded.absent)) == repr((np.inf, record.labels, None))


def test_any_cut_or_changed_byte_is_refused(saved):
    path, _ = saved
    whole = path.read_bytes()
    flipped = [whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :] for at in range(len(whole))]
    for damaged in [whole[:length] for length in range(0, len(whole), 7)] + flipped:
        path.write_bytes(damaged)
        with pytest.raises(InputError):
            storage.load(path, "toy", Record)


def test_a_newer_format_or_another_kind_is_named(saved, monkeypatch):
    path, record = saved
    with pytest.raises(InputError, match="holds a toy model"):
        storage.load(path, "table", Record)
    with monkeypatch.context() as future:
        future.setattr(storage, "FORMAT_VERSION", storage.FORMAT_VERSION + 1)
        storage.save(path, "toy", record)
    with pytest.raises(InputError, match="newer downslope"):
        storage.load(path, "toy", Record)


def test_a_full_disk_leaves_the_earlier_file_whole(saved, monkeypatch):
    path, record = saved
    before = path.read_bytes()

    def no_space(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", no_space)
    with pytest.raises(InputError, match="No space left"):
        storage.save(path, "other", record)
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])


def test_a_kill_while_saving_leaves_the_earlier_file_whole(saved):
    path, _ = saved
    before = path.read_bytes()
    program = (
        "import os, sys\nfrom downslope.files import replacing\n"
        "with replacing(sys.argv[1]) as scratch:\n scratch.write_text('half'); os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", program, path]).returncode == 9
    assert path.read_bytes() == before


def test_a_private_file_stays_private(saved):
    path, _ = saved
    path.chmod(0o600)
    with replacing(path) as scratch:
        scratch.write_text("new")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o600)


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_an_input_is_recognised_under_another_name(saved, link):
    path, _ = saved
    link(path.with_name("alias"), path)
    with pytest.raises(InputError, match="also an input"):
        check_outputs([path.with_name("alias")], [path])
