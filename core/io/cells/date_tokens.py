"""Tokenize one date string, without deciding the order of day, month and year."""

import re
from itertools import pairwise
from typing import NamedTuple

from .date_normalization import normalize_date
from .keywords import FOOTNOTE, fold_text, parse_month_name

STOP_WORDS = frozenset({"st", "nd", "rd", "th", "er", "o", "de", "del", "of", "fy", "cy", "to", "bis", "г", "r", "p"})
STOP_WORDS |= {"e", "eme", "period", "periode"} | {
    fold_text(word) for word in (*"年月日년월일", "月份", "年第", "年度")
}
# Words around a date that do not change it.
ANNOTATIONS = re.compile(
    rf"(?i)^(w/[ce]|(week|month|quarter|year) (of|(end|start|beginn|commenc)(ing|ed)))|{FOOTNOTE}|(?<=\d{{4}})[ef]$"
)
_NOT_A_DATE = re.compile(r"^# ?\d+$|[;|\t%$€£]|\d,\d{1,3}\b|\d{4},\d|^\d\d?[., ]\d\d?( ?[a-z])?$")
_TOKEN = re.compile(r"[0-9]+|[^\W\d_]+")
MARKERS = {
    **dict.fromkeys(("q", "qtr", "quarter", "quartal", "trimestre", "trim", "kwartał", "кв", "квартал", "t", "k"), "Q"),
    **dict.fromkeys(("w", "wk", "week", "kw"), "W"),
    **dict.fromkeys(("h", "s"), "H"),
    **dict.fromkeys(("m", "mm", "d"), ""),
}
ROMAN = {
    text: str(number)
    for number, text in enumerate(["i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii"], 1)
}

# A shape has a letter for each part: Y four digits, n one or two, M a month's name, R a Roman numeral, C eight digits,
# K six, and Q, W or H for the marker of a quarter, week or half-year. It maps to the roles of its numbers when read day
# first, month first and year first.
FIELD_ORDERS = {
    "nnY": ("dmy", "mdy", ""),
    "nnn": ("dmy", "mdy", "ymd"),
    "nMn": ("dmy", "dmy", "ymd"),
    "nn": ("my", "my", "ym"),
    "C": ("dmy", "mdy", "ymd"),
    "K": ("my", "my", "ym"),
} | {
    shape: (roles, roles, roles)
    for roles, shapes in {
        "ymd": "Ynn YMn YRn",
        "dmy": "nMY nRY",
        "mdy": "MnY Mnn",
        "ym": "Yn YM nM YR",
        "my": "nY MY Mn RY",
        "y": "Y",
        "yq": "YQn YnQ YQR YRQ YRW",
        "qy": "QnY nQY Qnn nQn QRY RQY RWY",
        "yh": "YHn",
        "hy": "HnY",
        "yw": "YWn",
        "ywd": "YWnn",
        "wy": "WnY",
    }.items()
    for shape in shapes.split()
}
YEARLESS_SHAPES = ("Mn", "nM", "nn")
WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")


class DateTokens(NamedTuple):
    shape: str
    numbers: tuple[str, ...]


def tokenize_date(text: str) -> DateTokens | None:
    text = normalize_date(text)
    if _NOT_A_DATE.search(text):
        return None
    tokens = [token for token in _TOKEN.findall(fold_text(ANNOTATIONS.sub("", text))) if token not in STOP_WORDS]
    if not 1 <= len(tokens) <= 8 or not any(token[0].isdigit() for token in tokens):
        return None
    if len(tokens) == 2 and are_consecutive_years(*tokens) and int(tokens[1]) > 12:
        return DateTokens("Y", (tokens[0],))
    if len(tokens) == 4 and not MARKERS.keys().isdisjoint(tokens):  # 2015/16 Q1
        tokens = [token for last, token in pairwise(["", *tokens]) if not are_consecutive_years(last, token)]
    half = len(tokens) // 2
    if len(tokens) in (3, 5) and len(tokens[-1]) == 4 and tokens[-1].isdecimal():
        # "Dec 30 - Jan 5, 2025" and "Jan-Mar 2025" give their year only once.
        months = [parse_month_name(token) for token in tokens[:-1] if token.isalpha()]
        if len(months) == 2 and months[0] and months[1]:
            return _classify_tokens([*tokens[:half], str(int(tokens[-1]) - (months[0] > months[1]))])
    first, last = (_classify_tokens(tokens[:half]), _classify_tokens(tokens[half:])) if half >= 2 else (None, None)
    if first and last and first.shape == last.shape and (half > 2 or "Y" in first.shape):
        return first  # a range is parsed as its start
    if len(tokens) == 4:
        # A fourth word is the day of the week.
        for weekday, rest in ((tokens[0], tokens[1:]), (tokens[-1], tokens[:-1])):
            if weekday.isalpha() and (parts := _classify_tokens(rest)) and "d" in FIELD_ORDERS[parts.shape][0]:
                return parts
    # A word before a yearless day and month is also a weekday.
    yearless = _classify_tokens(tokens[1:]) if len(tokens) == 3 and tokens[0][:3] in WEEKDAYS else None
    return yearless if yearless and yearless.shape in YEARLESS_SHAPES else _classify_tokens(tokens)


def is_year_or_year_range(parts: DateTokens) -> bool:
    return parts.shape == "Y" or (parts.shape == "Yn" and are_consecutive_years(*parts.numbers))


def are_consecutive_years(first: str, second: str) -> bool:
    """Return whether the strings form a year range such as 2019/20 or 2019-2020."""
    return len(first) == 4 and first.isdigit() and second in (str(int(first) + 1), str(int(first) + 1)[2:])


def _classify_tokens(tokens: list[str]) -> DateTokens | None:
    shape = ""
    numbers: list[str] = []
    for token in tokens:
        if token.isascii() and token.isdigit():
            shape += {1: "n", 2: "n", 4: "Y", 6: "K", 8: "C"}.get(len(token), "?")
            numbers.append(token)
        elif token in MARKERS:
            shape += MARKERS[token]
        elif token in ROMAN:
            shape += "R"
            numbers.append(ROMAN[token])
        elif month := parse_month_name(token):
            shape += "M"
            numbers.append(str(month))
        else:
            return None
    if shape == "nQn" and len(numbers[0]) == 2:
        numbers.reverse()  # 20Q1, unlike 1Q20
    return DateTokens(shape, tuple(numbers)) if shape in FIELD_ORDERS else None
