"""Numbers as people write them: with either decimal mark, grouped digits, a currency or a unit."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from downslope.reading.options import DecimalMark
from downslope.reading.schema.labels import StoredNumber

CLOCK = "h:mm"  # the unit of times of day and durations, which are read as hours
LARGEST_EXACT = 2**53  # floats hold every whole number below this

_FULL_WIDTH = str.maketrans("０１２３４５６７８９．，－＋％", "0123456789.,-+%")
_CURRENCY = r"(?:[A-Z]{0,2}\$|[€£¥₹₩₽₺₪฿₫₦₱]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|Rs\.?|kr\.?)"
_NUMBER = re.compile(
    rf"""'?(?P<open>\()?(?P<sign>[-+−–])?\s?(?P<currency>{_CURRENCY})?\s*(?P<inner>[-+−–(])?
    (?P<digits>\d{{1,3}}(?:[\s'’]\d{{3}})+(?:[.,]\d*)?|[.,]?\d[\d.,]*)(?P<exponent>[eE][-+]?\d+)?
    (?P<minus>-(?![^\W\d]))?\s*
    (?P<unit>{_CURRENCY}|[%‰]|(?:°\s?|[^\W\d_])[^\s()]{{0,15}}(?:\ [a-z.]{{1,6}})?|°)?
    (?P<close>\))?""",
    re.VERBOSE,
)
_DIGITS = {
    ".": re.compile(r"(?:\d*|[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d*)?"),
    ",": re.compile(r"(?:\d*|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d*)?"),
}
_CLOCK = re.compile(
    r"(-)?(\d{1,4})(?::([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?|\.([0-5]\d)\.([0-5]\d))\s*(?:([ap])\.?m\.?)?",
    re.IGNORECASE,
)
_MULTIPLIER = re.compile(r"(?i:k|mn|bn|mio\.?|million|billion|thousand|lakh|crore)|[MB%‰]")
_ORDINALS = {"st", "nd", "rd", "th"}


class Written(NamedTuple):
    """A number taken apart, before its decimal mark is known."""

    sign: str
    digits: str
    exponent: str
    unit: str

    def value(self, decimal: DecimalMark) -> float:
        if not _DIGITS[decimal].fullmatch(self.digits):
            return math.nan
        digits = self.digits.replace("," if decimal == "." else ".", "").replace(",", ".")
        return float(self.sign + digits + self.exponent)


def take_apart(text: str) -> Written | None:
    if not (match := _NUMBER.fullmatch(text if text.isascii() else text.translate(_FULL_WIDTH))):
        return None
    opened, sign, currency, inner, digits, exponent, minus, unit, closed = match.groups("")
    if bool(opened or inner == "(") != bool(closed) or (sign and inner) or unit in _ORDINALS:
        return None
    if unit and re.search(r"(?<!m)\d|\d.", unit):
        return None  # a code, such as 4F2A; m2 and m3 are units
    negative = closed or minus or (sign or inner) not in ("", "+")
    return Written("-" if negative else "", re.sub(r"[\s'’]", "", digits), exponent, currency + unit)


def hours_of(text: str) -> float:
    if not (match := _CLOCK.fullmatch(text)):
        return math.nan
    hour = int(match[2]) % 12 + 12 * (match[7] in "pP") if match[7] else int(match[2])
    seconds = float((match[4] or match[6] or "0").replace(",", "."))
    return (hour + int(match[3] or match[5]) / 60 + seconds / 3600) * (-1 if match[1] else 1)


def unit_of(text: str) -> str | None:
    """The cell's unit: empty for a bare number, and None if it holds no number."""
    if (written := take_apart(text)) and any(digits.fullmatch(written.digits) for digits in _DIGITS.values()):
        return written.unit
    return None if math.isnan(hours_of(text)) else CLOCK


def common_unit(units: Iterable[str]) -> str:
    """The unit of most cells. A currency on a few, beside bare numbers, is the currency of all."""
    ranked = [unit for unit, _ in Counter(units).most_common(2)]
    return ranked[-1] if ranked[0] == "" and is_currency(ranked[-1]) else ranked[0]


def is_currency(unit: str) -> bool:
    return re.fullmatch(_CURRENCY, unit) is not None


def decimal_evidence(texts: Iterable[str], enough: int = 50) -> tuple[DecimalMark | None, str | None]:
    """The mark that these cells prove, or else a cell that could be read with either."""
    votes: Counter[DecimalMark] = Counter()
    doubtful = None
    for text in texts:
        if ("," not in text and "." not in text) or isinstance(text, StoredNumber):
            continue
        if not (written := take_apart(text)):
            continue
        with_point, with_comma = written.value("."), written.value(",")
        if math.isnan(with_point) != math.isnan(with_comma):
            votes["," if math.isnan(with_point) else "."] += 1
        elif written.unit in ("$", "£", "¥") and text.lstrip("(-")[0] == written.unit and "," in text:
            votes["."] += 1
        elif not math.isnan(with_point) and with_point != with_comma:
            doubtful = doubtful or text
        if votes.total() >= enough:
            break
    return (votes.most_common(1)[0][0], None) if votes else (None, doubtful)


def parse_numbers(texts: Sequence[str], decimal: DecimalMark, unit: str) -> np.ndarray:
    """Each text's value, or NaN if it holds no finite number in this unit."""
    bare_allowed = not _MULTIPLIER.fullmatch(re.sub(_CURRENCY, "", unit))
    values = np.array([_parse(text, decimal, unit, bare_allowed) for text in texts], dtype=float)
    values[np.isinf(values)] = np.nan
    return values


def _parse(text: str, decimal: DecimalMark, unit: str, bare_allowed: bool) -> float:
    if isinstance(text, StoredNumber) or text == "0":
        return float(text)
    if unit == CLOCK:
        return hours_of(text)
    if bare_allowed and "_" not in text and (decimal == "." or "." not in text):
        try:
            return float(text if decimal == "." else text.replace(",", "."))
        except ValueError:
            pass
    written = take_apart(text)
    if written and (written.unit.rstrip(".") == unit.rstrip(".") or (bare_allowed and not written.unit)):
        return written.value(decimal)
    return math.nan


class Marks:
    """The marks for missing that a user declared. A number matches in any spelling: -200 is -200,0."""

    def __init__(self, marks: Iterable[str]) -> None:
        self.declared = tuple(dict.fromkeys(marks))
        self._texts = {mark.casefold() for mark in self.declared}
        plain = [mark for mark in self.declared if re.fullmatch(r"[-+]?\d+([.,]\d*)?([eE][-+]?\d+)?", mark)]
        self.numbers = [float(mark.replace(",", ".")) for mark in plain]

    def __bool__(self) -> bool:
        return bool(self.declared)

    def __contains__(self, text: str) -> bool:
        return text.casefold() in self._texts

    def blank(self, values: np.ndarray) -> np.ndarray:
        if self.numbers and (marked := np.isin(values, self.numbers)).any():
            return np.where(marked, np.nan, values)
        return values
