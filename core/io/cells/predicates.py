"""Classify one cell before the format of its column is known."""

import re
from collections.abc import Callable, Sequence

from ...utils.cancellation import check_cancelled
from .date_tokens import tokenize_date
from .keywords import MISSING_TOKENS
from .numbers import NUMBER, normalize_number
from .time_of_day import ISO_8601, TIME_OF_DAY, TIMESTAMP, TIMESTAMP_REWRITES

MAX_VALUE_LENGTH = 90
_TIME_SUFFIX = rf" ?(-|–|to) ?({TIME_OF_DAY})| ?[a-z]{{1,4}}| ?[+-]\d\d:?\d\d"
_TIME_OR_RANGE = re.compile(rf"(?i)({TIME_OF_DAY})({_TIME_SUFFIX})?|[012]\d\s-\s[012]\d|\d{{4}} ?(UTC|GMT|Z)")
# Numbers, hour ranges, and text without digits.
_NOT_A_DATE = re.compile(r"[-+]?[\d,]*\.?\d*|[\d.]*,\d*|[-+(].*|\d\d\s-\s\d\d|[A-Za-z _]*")
_ISO_8601 = re.compile(ISO_8601)
_TIMESTAMP = re.compile(TIMESTAMP)
_HAS_REWRITE = re.compile("|".join(pattern for pattern, _ in TIMESTAMP_REWRITES))


def is_missing(text: str) -> bool:
    return text.lower() in MISSING_TOKENS


def is_number(text: str) -> bool:
    return len(text) <= MAX_VALUE_LENGTH and NUMBER.fullmatch(normalize_number(text)) is not None


def is_time_of_day(text: str) -> bool:
    return _TIME_OR_RANGE.fullmatch(text) is not None


def is_date(text: str) -> bool:
    """Return whether `text` is a date that cannot also be a plain number."""
    if len(text) > MAX_VALUE_LENGTH or _NOT_A_DATE.fullmatch(text):
        return False
    if _ISO_8601.fullmatch(text):  # fast path
        return True
    for pattern, replacement in TIMESTAMP_REWRITES if _HAS_REWRITE.match(text) else ():
        text = re.sub(pattern, replacement, text)
    timestamp = _TIMESTAMP.match(text)
    date = f"{timestamp['date']} {timestamp['year']}".strip() or timestamp["rest"] if timestamp else text
    # Only a zone name or the end of a range may follow the time. Anything else is an unsplit cell.
    if (
        timestamp
        and timestamp["date"]
        and not re.fullmatch(r" ?([\[(]?[^\W\d][^,;|\t\d]*|([-–/~]|to|bis)[^;|\t]+)?", timestamp["rest"])
    ):
        return False
    return tokenize_date(date) is not None


def is_value(text: str) -> bool:
    return is_number(text) or is_date(text) or is_time_of_day(text) or re.fullmatch(r"\d+年度?", text) is not None


def is_free_text(text: str) -> bool:
    return not is_missing(text) and not is_value(text)


def is_comment_row(row: Sequence[str]) -> bool:
    """Return whether `row` starts with "#" and is not data with a label such as "#1001" or "#spring"."""
    if not row[0].startswith("#") or is_missing(row[0]):
        return False
    is_label = re.match(r"#\w*\d|# \d+$", row[0]) or (re.match(r"#\w", row[0]) and sum(map(bool, row)) > 2)
    return not (is_label and any(map(is_value, row[1:]))) or is_date(row[0][1:])


def compute_match_rate(texts: Sequence[str], predicate: Callable[[str], object]) -> float:
    """Return the fraction of non-missing `texts` that satisfy `predicate`."""
    check_cancelled()
    present = [text for text in texts if not is_missing(text)]
    return sum(bool(predicate(text)) for text in present) / max(len(present), 1)
