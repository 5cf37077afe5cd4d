"""Which spellings are the same label, and which mean that a cell is empty."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence

BLANK, UNSEEN = -2, -1

# Exact spellings, because Na is sodium and Nan is a name.
NO_LABEL = frozenset(
    ["", "?", "-", "--", "–", "—", "NA", "N/A", "n/a", "N.A.", "n.a.", "na", "NaN", "nan", "NULL", "null"]
) | {"<NA>", "NaT", "\\N", "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"}
# Among numbers or dates, these words can mean nothing else either.
NO_VALUE = frozenset(mark.lower() for mark in NO_LABEL) | {
    *("none", "nil", "missing", "unknown", "(blank)", "(null)", "not available", "no data", "n.a", "n.d."),
    *(".", "..", "...", "…", "---", "??", "???", "−", "-nan", "#na"),
}

_GENOTYPE = re.compile(r"(?:([a-z])\1+){1,4}")
_ANSWERS = {"y", "n", "m", "f", "t", "yes", "no", "ok", "true", "false"}
_RARE_SPELLING = 0.2


class StoredNumber(str):
    """The text of a cell that held a real number, so that no decimal mark is in doubt."""


def tidy(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(text.split()))


def fold(text: str) -> str:
    """What is left when spacing, case, letter width and a closing full stop are set aside."""
    return unicodedata.normalize("NFKC", tidy(text)).casefold().removesuffix(".")


def choose_levels(counts: Mapping[str, int]) -> tuple[str, ...]:
    """One spelling for each label, the commonest, from how often each text occurs.

    Spellings that differ in case are one label on evidence: one is rare, or the column is careless of case.
    """
    groups: dict[str, Counter[str]] = defaultdict(Counter)
    marks = marks_among(counts)
    for text, count in counts.items():
        if text not in marks:
            groups[fold(text)][tidy(text)] += count
    cases = {key: {spelling.removesuffix(".") for spelling in group} for key, group in groups.items()}
    varied = {key for key in groups if len(cases[key]) > 1}
    words = [key for key in varied if len(key) > 2 and not _is_symbol(cases[key])]
    careless = len(words) > 1 or any(len(cases[key]) > 2 for key in words) or varied & _ANSWERS
    levels: list[str] = []
    for key, group in groups.items():
        common = [spelling for spelling in group if group[spelling] >= max(_RARE_SPELLING * group.total(), 2)]
        apart = key in varied and (_is_symbol(cases[key]) or (len(common) > 1 and not careless))
        levels += group if apart else [max(sorted(group), key=group.__getitem__)]
    return tuple(sorted(levels))


def marks_among(texts: Collection[str]) -> frozenset[str]:
    """The marks for missing, less those that the other labels give a meaning: NA beside EU, - beside +."""
    marks = NO_LABEL - {"-", "--"} if "+" in texts else NO_LABEL
    if "NA" in texts:
        others = [text for text in texts if text not in NO_LABEL]
        if len(others) > 1 and all(len(text) == 2 and text.isalpha() and text.isupper() for text in others):
            return marks - {"NA"}
    return marks


def _is_symbol(spellings: Collection[str]) -> bool:
    """In genotypes such as Aa, and short names with a capital inside such as mW, case has a meaning."""
    return any(
        _GENOTYPE.fullmatch(each.lower())
        or (len(each) < 5 and each not in (each.lower(), each.upper(), each.title()))
        for each in spellings
    )


class LevelIndex:
    """Finds a text among a category's levels."""

    def __init__(self, levels: Sequence[str]) -> None:
        self.exact = {level: code for code, level in enumerate(levels)}
        self._loose: dict[str | float, int] = {}
        for code, level in enumerate(levels):
            for key in {level if _is_symbol([level]) else fold(level), _as_number(level)} - {None}:
                self._loose[key] = UNSEEN if key in self._loose else code  # type: ignore[index]

    def code(self, text: str) -> int:
        """The level's position, or BLANK, or UNSEEN."""
        if text in self.exact:
            return self.exact[text]
        if tidy(text) in self.exact:
            return self.exact[tidy(text)]
        if text in NO_LABEL:
            return BLANK
        # Other programs turn the code 007 into the number 7, and 1 into 1.0.
        number = _as_number(text) if isinstance(text, StoredNumber) or text.endswith(".0") else None
        return self._loose.get(fold(text) if number is None else number, UNSEEN)


def _as_number(text: str) -> float | None:
    return float(text) if re.fullmatch(r"-?\d{1,15}(\.\d+)?", text) else None
