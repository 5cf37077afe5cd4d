"""Default names, pipes, signals and terminals, mostly in real processes."""

import io
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy
from ml_dtypes import bfloat16

import downslope
from downslope import cores
from downslope.cli import main

QUICK = "--hidden 16 --bins 3 --folds 2 --effort fast"
FIT = f"fit t.csv {QUICK} --steps 200 --target"
ENDLESS = f"fit t.csv {QUICK} --steps 100000000 --no-early-stopping --schedule constant --target y"
RED = "\x1b[31m"

posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and pipes")


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    x = np.random.default_rng(0).uniform(0, 9, 60).round(2)
    pd.DataFrame({f"{RED}x": x, "kind": np.resize(["a", f"{RED}Ł"], 60), "y": 2 * x, "z": -x}).to_csv(
        "t.csv", index=False
    )


def start(line, **streams):
    return subprocess.Popen([sys.executable, "-m", "downslope", *line.split()], **streams)


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir() if path.name != "t.csv"}


def test_a_default_name_sets_aside_what_it_would_replace(capsys):
    Path("t.html").write_text("mine")
    main(f"{FIT} y".split())
    first = files()
    assert first["t.earlier-1.html"] == b"mine"
    assert "kept as t.earlier-1.html" in capsys.readouterr().err

    main(f"{FIT} y".split())
    assert files().keys() == first.keys()  # the same run, but for its timings
    second = files()
    main(f"{FIT} z --no-report".split())
    assert files()["t.earlier-1.downslope"] == second["t.downslope"]
    assert downslope.load("t.downslope").predict(pd.read_csv("t.csv")).max() < 1

    before = files()
    main(f"{FIT} y --no-report --out t.downslope".split())
    assert files().keys() == before.keys()
    assert files()["t.downslope"] != before["t.downslope"]


@pytest.mark.parametrize(
    ("line", "name"), [("line t.csv --x z --y y", "t-line.html"), ("report m", "m.html")]
)
def test_other_default_names(line, name):
    main(["line", "t.csv", "--x", "z", "--y", "y", "--out", "m", "--no-report"])
    Path(name).write_text("mine")
    assert main(line.split()) == 0
    assert b"mine" in files().values()
    assert files()[name].startswith(b"<!")


@posix
def test_a_closed_pipe_does_not_lose_the_model():
    reader, writer = os.pipe()
    os.close(reader)
    assert start(f"{FIT} y --no-report", stdout=writer, stderr=writer).wait() == 0
    assert downslope.load("t.downslope").cv_score_ < 2


@posix
def test_sigterm_saves_the_model_so_far():
    with start(ENDLESS, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert b"fits" in process.stderr.readline()
        process.terminate()
        assert process.wait() == 130
    assert downslope.load("t.downslope").findings_[0].kind == "interrupted"


@pytest.mark.skipif(not Path("/proc/self/maps").exists(), reason="needs /proc")
@pytest.mark.parametrize("delay", [0, 0.05])
def test_ctrl_c_while_jax_loads(delay):
    with start(
        ENDLESS, stderr=subprocess.PIPE, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        while process.poll() is None and "jaxlib" not in Path(f"/proc/{process.pid}/maps").read_text():
            time.sleep(0.002)
        time.sleep(delay)
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
        assert b"Traceback" not in process.stderr.read()


class Screen(io.BytesIO):
    def isatty(self):
        return True


def test_control_codes_reach_files_and_pipes_but_no_terminal(capsys, monkeypatch):
    main(f"{FIT} kind --no-report".split())
    assert "\x1b" not in "".join(capsys.readouterr())
    outputs = []
    for stream in (Screen(), io.BytesIO()):
        monkeypatch.setattr("sys.stdout", io.TextIOWrapper(stream, "cp1252"))
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(Path("t.csv").read_bytes())))
        assert main(["predict", "t.downslope", "-"]) == 0
        outputs.append(stream.getvalue().decode())
    assert ("\x1b" in outputs[0], "Ł" in outputs[0]) == (False, True)
    written = Path("t.csv").read_text(encoding="utf-8").splitlines()
    assert all(map(str.startswith, outputs[1].splitlines(), written))


def test_predict_works_in_batches_and_adds_up_its_warnings(capsys, monkeypatch):
    main(f"{FIT} y --no-report".split())
    pd.concat([pd.read_csv("t.csv")] * 10).assign(kind="new").to_csv("new.csv", index=False)
    main(["predict", "t.downslope", "new.csv", "--out", "whole.csv"])
    capsys.readouterr()
    monkeypatch.setattr("downslope.reading.formats.sources.BLOCK_BYTES", 2000)
    monkeypatch.setattr("downslope.reading.formats.delimited.CHARACTERS_PER_COLUMN", 1)
    main(["predict", "t.downslope", "new.csv", "--out", "batched.csv"])
    [warning] = capsys.readouterr().err.splitlines()
    assert "600 rows have" in warning
    pd.testing.assert_frame_equal(pd.read_csv("batched.csv"), pd.read_csv("whole.csv"), atol=1e-4)

    with Path("new.csv").open("a") as file:
        file.write("1,a,2,3,4\n")
    before = files()
    assert main(["predict", "t.downslope", "new.csv", "--out", "batched.csv"]) == 2
    assert files() == before


@pytest.mark.parametrize(
    ("group", "limits"),
    [
        ("0::/pod/job", {"pod/job/memory.max": "max", "pod/memory.max": "4096"}),
        ("4:memory:/elsewhere", {"memory/memory.limit_in_bytes": "4096"}),
    ],
)
def test_memory_is_the_containers(tmp_path, monkeypatch, group, limits):
    for name, text in {"own": group, **limits}.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text + "\n")
    monkeypatch.setattr(cores, "GROUPS", tmp_path)
    monkeypatch.setattr(cores, "OWN_GROUPS", tmp_path / "own")
    assert cores.memory() == 4096


def test_a_model_saved_again_in_bfloat16_is_named_as_damaged(capsys):
    main(f"{FIT} y --no-report".split())
    with safetensors.safe_open("t.downslope", "np") as file:
        tensors, metadata = safetensors.numpy.load_file("t.downslope"), file.metadata()
    halved = {name: each.astype(bfloat16) if each.dtype == "f4" else each for name, each in tensors.items()}
    safetensors.numpy.save_file(halved, "half.downslope", metadata)
    assert main(["predict", "half.downslope", "t.csv"]) == 2
    assert "half.downslope is damaged" in capsys.readouterr().err
