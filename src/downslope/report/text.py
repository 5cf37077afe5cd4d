"""Numbers and users' words, cut to fit."""

import math
import unicodedata
from collections.abc import Sequence
from itertools import pairwise

PREFIXES = {1e12: "T", 1e9: "B", 1e6: "M", 1e3: "k"}


def number(value: float, digits: int = 4) -> str:
    if math.isnan(value):
        return "–"
    if 10**digits <= abs(value) + 0.5 < 1e12:
        return f"{value:,.0f}"
    return f"{value + 0:,.{digits}g}".replace("e+0", "e+").replace("e+", "e").replace("e-0", "e-")


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 'es' if noun.endswith('s') else 's'}"


def tick_labels(values: Sequence[float]) -> list[str]:
    """The shortest labels that tell the ticks apart: 0.5, 20k, 1e-6, 2024."""
    gaps = [abs(b - a) for a, b in pairwise(values)]
    gap = min(filter(None, gaps), default=max(map(abs, values), default=0) or 1)
    largest = max(map(abs, values), default=0)
    return [_tick_label(value, gap, abbreviate=1e4 <= largest < 1e15) for value in values]


def _tick_label(value: float, gap: float, abbreviate: bool) -> str:
    if abs(value) < gap / 1000:
        return "0"
    digits = min(max(math.floor(math.log10(abs(value) / gap)), 0) + 4, 16)
    size = next((size for size in PREFIXES if abs(value) >= size), None) if abbreviate else None
    label = number(value / size, digits) + PREFIXES[size] if size else number(value, digits)
    return label.replace("-", "−").replace(",", "," if abbreviate else "")  # 2024 may be a year


def width(text: str) -> float:
    """In ems, roughly. The reader's browser picks the font, so no exact answer exists."""
    return sum(map(_character_width, text))


def _character_width(character: str) -> float:
    if unicodedata.east_asian_width(character) in "WF":
        return 1.1
    if character in "mwMW%…":
        return 0.92
    return 0.34 if character in " .,:;'|!ijlftr()" else 0.72 if character.isupper() else 0.62


def label(text: object, ems: float = 22) -> str:
    """One printable line that fits the width. The middle goes, since long names often differ at the end."""
    line = "".join(c if c.isprintable() else " " for c in shortened(str(text), int(ems * 4)))
    length = len(line)
    while width(shortened(line, length)) > ems:
        length -= 1
    return shortened(line, length)


def shortened(text: str, most: int) -> str:
    if len(text) <= most:
        return text
    tail = (most - 1) // 3
    return f"{text[: most - 1 - tail]}…{text[len(text) - tail :]}"
