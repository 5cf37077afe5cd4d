"""What a page holds, apart from how it is rendered. Every string is plain text, never markup."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes

from downslope.findings import Finding


@dataclass(frozen=True)
class Chart:
    name: str  # its key in `figures`
    title: str
    caption: str  # how to read it
    draw: Callable[[Axes], object]


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    caption: str = ""
    words: Collection[int] = (0,)  # the columns that hold words; the others are aligned as numbers
    marked: Collection[int] = ()  # the rows to emphasise
    folded: bool = False  # shown on a click


@dataclass(frozen=True)
class Facts:
    title: str
    facts: Mapping[str, str]


@dataclass(frozen=True)
class Notes:
    title: str
    lines: Sequence[str]


@dataclass(frozen=True)
class Excerpt:
    title: str
    text: str


@dataclass(frozen=True)
class Recording:
    title: str
    caption: str
    samples: np.ndarray  # mono, from -1 to 1
    rate: int  # samples per second


Block = Chart | Table | Facts | Notes | Excerpt | Recording


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block | None]  # None stands for a block that does not apply
    introduction: str = ""


@dataclass(frozen=True)
class Headline:
    """One of the few numbers at the top of a page."""

    label: str
    value: str
    note: str = ""


@dataclass(frozen=True)
class Page:
    title: str
    subtitle: str
    verdict: Sequence[str]  # paragraphs
    sections: Sequence[Section]
    headlines: Sequence[Headline] = ()
    findings: Sequence[Finding] = ()

    @property
    def charts(self) -> list[Chart]:
        return [block for section in self.sections for block in section.blocks if isinstance(block, Chart)]

    def chart(self, name: str) -> Chart:
        return {chart.name: chart for chart in self.charts}[name]
