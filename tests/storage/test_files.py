"""Writing files without losing any."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest

from downslope import InputError
from downslope.files import check_outputs, replacing


@pytest.fixture
def path(tmp_path):
    (tmp_path / "m").write_text("an earlier model")
    return tmp_path / "m"


def test_a_full_disk_leaves_the_earlier_file_whole(path, monkeypatch):
    before = path.read_bytes()

    def no_space(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", no_space)
    with pytest.raises(InputError, match="No space left"), replacing(path) as scratch:
        scratch.write_text("new")
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])


def test_a_kill_while_saving_leaves_the_earlier_file_whole(path):
    before = path.read_bytes()
    program = (
        "import os, sys\nfrom downslope.files import replacing\n"
        "with replacing(sys.argv[1]) as scratch:\n scratch.write_text('half'); os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", program, path]).returncode == 9
    assert path.read_bytes() == before


def test_a_private_file_stays_private(path):
    path.chmod(0o600)
    with replacing(path) as scratch:
        scratch.write_text("new")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o600)


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_an_input_is_recognised_under_another_name(path, link):
    link(path.with_name("alias"), path)
    with pytest.raises(InputError, match="also an input"):
        check_outputs([path.with_name("alias")], [path])
