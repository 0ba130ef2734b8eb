"""Parse times of day and UTC offsets."""

import re
from collections.abc import Callable

import numpy as np

from ...data.calendars import DAY, HOUR, MINUTE, SECOND
from ...utils.types import IntArray
from .grid import Cells, factorize

NAT = np.iinfo(np.int64).min  # the integer value of NumPy's NaT

# These patterns keep to the syntax that Python and Arrow share.
AM_PM = "[ \u00a0\u202f]?" + r"[ap]\.? ?m\b\.?"
TIME_OF_DAY = rf"\d\d?[:h]\d\d(?::\d\d(?:[.,]\d{{3,9}}|\.\d+)?)?(?:{AM_PM})?|\d\d?{AM_PM}"
TIMESTAMP = (
    rf"(?i)^(?P<date>.*?)(?:^|[ T_,:@-]+)(?P<clock>{TIME_OF_DAY})"
    r" ?(?P<zone>(?:GMT|UTC)?[+-]\d\d?(?::?\d\d)?\b|Z\b|UTC\b|GMT\b|)"
    r"(?P<year>(?: ?[a-z]{3,4})? ?\d{4}$|)(?P<rest>.*)$"
)
ISO_8601 = r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d{1,6})?)?)?"
# (pattern, replacement) pairs that normalize uncommon timestamp formats.
TIMESTAMP_REWRITES = (
    (r"^(\d{8})[T _]?(\d\d)(\d\d)(\d\d)(Z?)$", r"\1 \2:\3:\4\5"),
    (r"^(\d{8})[T _]?(\d\d)(\d\d)(Z?)$", r"\1 \2:\3\4"),
    (r"^(\d{8}[T _]?|\d{4}-\d\d-\d\d[T ])(\d\d)$", r"\1 \2:00"),
    (r"^(\S{6,11}) (\d\d?)\.(\d\d)\.(\d\d(?:\.\d+)?(?: [AP]M)?)$", r"\1 \2:\3:\4"),
    (r"^(\S{6,10}) (\d\d?)\.(\d\d)$", r"\1 \2:\3"),
    (r"^(.*) (?:at|um|à) (\d.*)$", r"\1 \2"),
)
_TIME_FIELDS = re.compile(r"(?i)(\d\d?)(?:[:h.](\d\d)(?::(\d\d(?:[.,]\d+)?))?)?\s?(?:([ap])\.? ?m)?(?!\d)")


def parse_time_of_day(text: str) -> int:
    """Return ticks since midnight. 24:00 is the end of the day, and a range is parsed as its start."""
    fields = _TIME_FIELDS.match(text)
    if not fields:
        return NAT
    hour, minute, second = int(fields[1]), int(fields[2] or 0), float((fields[3] or "0").replace(",", "."))
    if fields[4] and hour <= 12:
        hour = hour % 12 + (12 if fields[4].lower() == "p" else 0)
    ticks = hour * HOUR + minute * MINUTE + round(second * SECOND)
    return ticks if minute < 60 and second < 61 and ticks <= DAY else NAT


def parse_utc_offset(text: str) -> int:
    if not text:
        return NAT
    fields = re.search(r"([+-])(\d\d?):?(\d\d)?$", text)
    return int(f"{fields[1]}1") * (int(fields[2]) * 60 + int(fields[3] or 0)) if fields else 0


def map_unique(cells: Cells, convert: Callable[[str], int]) -> IntArray:
    codes, uniques = factorize(cells)
    return np.array([convert(text) for text in uniques.to_pylist()], dtype=np.int64)[codes]


def add_ticks(first: IntArray, second: IntArray) -> IntArray:
    return np.where((first == NAT) | (second == NAT), NAT, first + second)
