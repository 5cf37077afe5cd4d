"""Dates in any common order. Each is respelled the ISO way, and pandas does the rest."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pandas as pd

from downslope.reading.options import DateOrder

ENOUGH_EVIDENCE = 50  # cells
CENTURY_PIVOT = 69  # as in POSIX: 68 is 2068, and 69 is 1969

_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {
    spelling: str(number)
    for number, name in enumerate(_MONTH_NAMES.split(), start=1)
    for spelling in (name, name[:3], name[:4])
}
_TIME = (
    r"(?:(?:t|,?\s+(?:at\s)?|:)(?P<hour>\d\d?)(?P<rest>(?:[:.]\d\d){1,2}(?:[.,]\d+)?)\s*(?:(?P<half>[ap])\.?m\.?)?"
    r"\s*(?:z|utc|gmt)?(?P<zone>[-+]\d\d(?::?\d\d)?)?)?"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+)?"
_DAY, _NAME, _YEAR = r"(?P<d>\d\d?)(?:st|nd|rd|th|\.)?", r"(?P<m>[a-z]{3,9})\.?", r"(?P<y>\d{4}|\d\d)"
_IN_DOUBT = re.compile(rf"{_WEEKDAY}(?P<a>\d\d?)(?P<mark>[-/.]) ?(?P<b>\d\d?)(?P=mark) ?{_YEAR}{_TIME}")
_PLAIN = [
    re.compile(_WEEKDAY + pattern + _TIME)
    for pattern in (
        r"(?P<y>\d{4})(?P<mark>[-/.])(?P<m>\d\d?|[a-z]{3})(?P=mark)(?P<d>\d\d?)",
        rf"{_DAY}[-/ ]?{_NAME}[-/, ]*{_YEAR}",
        rf"{_NAME}[-/ ]{_DAY}[-/, ]+{_YEAR}",
        r"(?P<y>(?:1[6-9]|2[01])\d\d)[-/](?P<m>\d\d)",
        r"(?P<m>\d\d?)[-/](?P<y>(?:19|20)\d\d)",
        rf"{_NAME}[-/, ]+(?P<y>\d{{4}})",
    )
]
ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def is_date(text: str) -> bool:
    return bool(_respell(text, "dmy") or _respell(text, "mdy"))


def order_evidence(texts: Sequence[str], expected: DateOrder | None) -> tuple[DateOrder | None, str | None]:
    """The order that these cells prove, or else a cell that could be read in more than one."""
    votes: Counter[DateOrder] = Counter()
    doubtful = None
    for match in _in_doubt(texts):
        first, second = int(match["a"]), int(match["b"])
        if max(first, second) > 12:
            votes["ymd" if first > 31 else "dmy" if first > 12 else "mdy"] += 1
        elif first != second:
            doubtful = doubtful or match[0]
        if votes.total() >= ENOUGH_EVIDENCE:
            break
    spread = list(_in_doubt(texts[:: len(texts) // 200 + 1]))
    if spread and all(
        len(each["y"]) == 2 and int(each["y"]) <= 31 and int(each["b"]) <= 12 for each in spread
    ):
        # 24-01-05 can start with its year. Years repeat more than days do.
        if votes["ymd"]:
            return "ymd", None
        if expected == "ymd" or len({each["y"] for each in spread}) > 2 * len({each["a"] for each in spread}):
            return None, spread[0][0]
    return (votes.most_common(1)[0][0], None) if votes else (None, doubtful)


def _in_doubt(texts: Iterable[str]) -> Iterator[re.Match[str]]:
    return filter(None, (_IN_DOUBT.fullmatch(text.lower()) for text in texts if not text[:4].isdecimal()))


def parse_dates(texts: Sequence[str], order: DateOrder) -> np.ndarray:
    """Each text as datetime64[us], or NaT. A time with a zone is moved to UTC."""
    dates = from_iso([text if ISO_DATE.match(text) else "" for text in texts])
    if others := [position for position in np.flatnonzero(np.isnat(dates)).tolist() if texts[position]]:
        dates[others] = from_iso([_respell(texts[position], order) for position in others])
    return dates


def from_iso(texts: Sequence[str] | pd.api.extensions.ExtensionArray) -> np.ndarray:
    cells = np.asarray(texts, dtype=object)
    dates = pd.to_datetime(cells, format="ISO8601", errors="coerce", utc=True, cache=False)
    return dates.tz_localize(None).to_numpy().astype("datetime64[us]")


def _respell(text: str, order: DateOrder) -> str:
    """The date in ISO 8601, or an empty string."""
    text = text.lower()
    if match := _IN_DOUBT.fullmatch(text):
        order = "dmy" if order == "ymd" and len(match["y"]) == 4 else order
        parts = dict(zip(order, match.group("a", "b", "y"), strict=True))
    elif match := next(filter(None, (pattern.fullmatch(text) for pattern in _PLAIN)), None):
        parts = match.groupdict()
    else:
        return ""
    year, month, day = parts["y"], _MONTHS.get(parts["m"], parts["m"]), int(parts.get("d", 1))
    if len(year) == 1 or not (month.isdecimal() and 1 <= int(month) <= 12 and 1 <= day <= 31):
        return ""
    century = "" if len(year) == 4 else "20" if int(year) < CENTURY_PIVOT else "19"
    return f"{century}{year}-{int(month):02}-{day:02}{_time(match)}"


def _time(match: re.Match[str]) -> str:
    if not match["hour"]:
        return ""
    hour = int(match["hour"]) % 12 + 12 * (match["half"] == "p") if match["half"] else int(match["hour"])
    rest = match["rest"][:6].replace(".", ":") + match["rest"][6:].replace(",", ".")
    return f"T{hour:02}{rest}{match['zone'] or ''}"
