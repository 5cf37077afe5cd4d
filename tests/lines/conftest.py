import json

import numpy as np
import pytest

from downslope.cli import main


@pytest.fixture
def weeks():
    return np.arange(1.0, 15.0)


@pytest.fixture
def tapes():
    return np.array([13, 15, 21, 18, 21, 22, 21, 24, 22, 25, 26, 28, 25, 29.0])


@pytest.fixture
def line_json(tmp_path, capsys):
    """Run `downslope line` on some text, and return its JSON."""

    def run(text, *options):
        (tmp_path / "data.csv").write_text(text)
        assert main(["line", str(tmp_path / "data.csv"), "--json", "--no-report", *options]) == 0
        return json.loads(capsys.readouterr().out)

    return run
