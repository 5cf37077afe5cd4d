from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest

import downslope
from downslope.descent.settings import Settings
from downslope.diagnosis import Curves, Diagnosis, diagnose_curves
from downslope.report import write_report
from downslope.sequences.alphabets import Characters, Sound
from downslope.sequences.record import Clip, FittedSequence, Shape

SCRIPT, DOLLARS, CJK, LONG = "<script>x</script>", r"$\oops^$", "温度 🌡", "a very long name " * 30


class Document(HTMLParser):
    """A page as a browser would take it apart."""

    def __init__(self, html):
        super().__init__()
        self.size, self.tags, self.texts, self.chart_texts, self.style = len(html.encode()), [], [], [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        inside = self.tags[-1][0] if self.tags else ""
        if inside == "style":
            self.style += data
        else:
            (self.chart_texts if inside == "text" else self.texts).append(data.strip())

    def all(self, tag):
        return [attributes for name, attributes in self.tags if name == tag]

    @property
    def text(self):
        return " ".join(filter(None, self.texts))

    @property
    def charts(self):
        return [figure["id"] for figure in self.all("figure") if "id" in figure]


@pytest.fixture
def parse():
    return Document


@pytest.fixture
def page_of(tmp_path):
    def draw(record):
        write_report(record, tmp_path / "page.html")
        return Document((tmp_path / "page.html").read_text(encoding="utf-8"))

    return draw


@pytest.fixture(scope="session")
def awkward():
    return SCRIPT, DOLLARS, CJK, LONG


@pytest.fixture(scope="session")
def mixed():
    """A number, a category and a date, all awkwardly named."""
    rng = np.random.default_rng(0)
    days, level = rng.integers(0, 900, 200), rng.integers(0, 3, 200)
    table = pd.DataFrame(
        {
            SCRIPT: rng.normal(size=200),
            DOLLARS: np.array([CJK, DOLLARS, "_low"])[level],
            LONG: pd.Timestamp("2021-01-01") + pd.to_timedelta(days, "D"),
        }
    )
    return table, (table[SCRIPT] ** 2 + level + days / 300).rename(CJK)


@pytest.fixture(scope="session")
def regressor(mixed):
    return downslope.NetRegressor(hidden=[(2,), (16,)], cv=3, steps=200).fit(*mixed)


@pytest.fixture(scope="session")
def rings():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform(-1, 1, (300, 2)), columns=[DOLLARS, CJK])
    ring = np.digitize(np.hypot(*table.to_numpy().T) + rng.normal(0, 0.1, 300), [0.6, 0.95])
    return table, pd.Series(np.array([SCRIPT, DOLLARS, "_low"])[ring], name=LONG)


@pytest.fixture(scope="session")
def classifier(rings):
    return downslope.NetClassifier(hidden=(16,), cv=3, steps=200).fit(*rings)


@pytest.fixture(scope="session")
def line():
    x = pd.Series(np.arange(20.0), name=DOLLARS)
    y = (3 + 2 * x + np.random.default_rng(0).normal(size=20)).rename(SCRIPT)
    return downslope.fit_line(x, y, until=60, learning_rate=0.01, steps=500)


def sequence(history, alphabet, **sample):
    return FittedSequence(
        alphabet=alphabet,
        weights={"all": np.zeros(10, np.float32)},
        lead_in=np.zeros(4, np.uint8),
        sources=(SCRIPT,),
        notes=(CJK,),
        training_symbols=9000,
        held_out_symbols=1000,
        validation_loss=1.5,
        baseline_loss=2.5,
        history=history,
        range_test=None,
        findings=(),
        shape=Shape(hidden=8, batch=4, window=16, dropout=0.0),
        settings=Settings(0.01, 100),
        seed=0,
        time_limit=None,
        seconds=1.0,
        earlier_steps=0,
        versions={},
        **sample,
    )


@pytest.fixture(scope="session")
def records(regressor, classifier, line):
    steps = np.arange(100)
    curves = Curves.of_arrays(np.exp(-steps / 20), np.exp(-steps / 20) + (steps / 90) ** 2, None, None)
    tone = Clip(np.sin(2 * np.pi * 1000 * np.arange(8000) / 8000).astype(np.float32), 8000)
    return {
        "regression": regressor.record_,
        "classification": classifier.record_,
        "line": line.record,
        "text": sequence(regressor.history_, Characters("ab"), sample_text=f"</pre>{SCRIPT}"),
        "sound": sequence(regressor.history_, Sound(8000, 256), sample_clip=tone),
        "diagnosis": Diagnosis(curves, tuple(diagnose_curves(curves)), SCRIPT),
    }
