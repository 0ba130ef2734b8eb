"""Parse a column's unique dates, with one order of day, month and year for all of them."""

import re
from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import pandas as pd

from ...data.calendars import DAY, get_month_number, get_month_start, to_ticks, to_times
from ...utils.time_format import format_time
from ...utils.types import IntArray
from ..cells.date_normalization import to_common_era
from ..cells.date_tokens import FIELD_ORDERS, YEARLESS_SHAPES, DateTokens, is_year_or_year_range, tokenize_date
from ..cells.time_of_day import NAT
from ..frequency.inference import infer_frequency
from ..notes import AmbiguousInputError, Answer, Note, make_era_note, quote
from ..options import DateOrder

DATE_ORDERS: dict[DateOrder, str] = {"dmy": "day/month/year", "mdy": "month/day/year", "ymd": "year/month/day"}
_PERIOD_MONTHS = {"d": 0, "w": 0, "m": 1, "q": 3, "h": 6, "y": 12}  # by the finest field present
LEAP_YEAR = 2000
MAX_TWO_DIGIT_YEAR = 2045  # two-digit years that would end later belong to the previous century


@dataclass(frozen=True, eq=False)
class ParsedDates:
    ticks: IntArray
    period_months: IntArray  # 12 for a year, 3 for a quarter, 1 for a month, 0 for a day or week
    notes: tuple[Note, ...] = ()


def parse_dates(texts: list[str], order: DateOrder | None, has_times: bool, yearless: bool = False) -> ParsedDates:
    """Parse `texts`, which are in order of first appearance.

    `has_times` means that each date has several times of day. `yearless` dates are assigned to `LEAP_YEAR`.
    """
    tokenized = [tokenize_date(text) if len(text) < 90 else None for text in texts]
    if yearless:
        tokenized = [
            DateTokens(f"{tokens.shape}Y", (*tokens.numbers, str(LEAP_YEAR)))
            if tokens and tokens.shape in YEARLESS_SHAPES
            else tokens
            for tokens in tokenized
        ]
    dates = _parse_in_best_order(texts, _disambiguate_shapes(tokenized), order, has_times)
    known = np.flatnonzero(dates.ticks != NAT)
    if not len(known):
        return dates
    example, years = texts[known[0]], to_times(dates.ticks[known]).year
    if 1300 < years.min() <= years.max() < 1500 and (dates.period_months[known] < 12).all():
        raise AmbiguousInputError(
            f"Dates such as {quote(example)} seem to be of the Persian or Hijri era. Convert them or number the rows.",
            "--undated",
            (Answer("Number the rows", {"undated": True}),),
        )
    note = make_era_note(example, years[0])
    return replace(dates, notes=dates.notes + (note,) * (to_common_era(example) != example))


def _parse_in_best_order(
    texts: list[str], tokenized: list[DateTokens | None], order: DateOrder | None, has_times: bool
) -> ParsedDates:
    ambiguous_rows = [
        row for row, tokens in enumerate(tokenized) if tokens and len(set(FIELD_ORDERS[tokens.shape])) > 1
    ]
    if order is None:
        _require_years(texts, tokenized)
    if not ambiguous_rows:
        return _parse_in_order(tokenized, "ymd")
    candidates: dict[DateOrder, ParsedDates] = {}
    for candidate in (order,) if order else DATE_ORDERS:
        dates = _parse_in_order(tokenized, candidate)
        if not any(np.array_equal(dates.ticks, other.ticks) for other in candidates.values()):
            candidates[candidate] = dates
    parsed_counts = {name: int((dates.ticks != NAT).sum()) for name, dates in candidates.items()}
    best_orders = [name for name in candidates if parsed_counts[name] == max(parsed_counts.values())]
    coverage = {name: _compute_coverage(candidates[name], has_times) for name in best_orders}
    best, *alternatives = sorted(best_orders, key=coverage.__getitem__, reverse=True)
    answers = {
        name: Answer(DATE_ORDERS[name].capitalize(), {"date_order": name}, _format_preview(candidates[name]))
        for name in best_orders
    }
    # A leading two-digit year is rare, so it is chosen only with high coverage.
    tied_orders = [
        name for name in alternatives if name != "ymd" and (coverage[best] < 0.5 or coverage[name] > coverage[best] / 2)
    ]
    if best == "ymd" and len(tied_orders) == 1 and coverage[best] < 0.5:
        best, alternatives, tied_orders = tied_orders[0], ["ymd"], []
    if tied_orders:
        example = next(
            row for row in ambiguous_rows if candidates[best].ticks[row] != candidates[tied_orders[0]].ticks[row]
        )
        tied = [name for name in best_orders if name in (best, *tied_orders)]
        raise AmbiguousInputError(
            f"Are dates such as {quote(texts[example])} {' or '.join(DATE_ORDERS[name] for name in tied)}?",
            f"--date-order {' or '.join(tied)}",
            tuple(answers.values()),
        )
    chosen = candidates[best]
    if all(tokens is None or tokens.shape not in ("nnY", "nnn") for tokens in tokenized) and not alternatives:
        return chosen
    note = Note(f"Read dates as {DATE_ORDERS[best]}.", overrides=tuple(answers[name] for name in alternatives))
    return ParsedDates(chosen.ticks, chosen.period_months, (*chosen.notes, note))


def _disambiguate_shapes(tokenized: list[DateTokens | None]) -> list[DateTokens | None]:
    """Reclassify (year, number) tokens as quarters, weeks, days or year ranges if the column rules out months."""
    normalized = [
        DateTokens("Yn", (tokens.numbers[0][:4], tokens.numbers[0][4:])) if tokens and tokens.shape == "K" else tokens
        for tokens in tokenized
    ]
    weeks = [int(tokens.numbers[1]) for tokens in normalized if tokens and tokens.shape == "YWn"]
    if len(weeks) > 8 and set(weeks) == {1, 2, 3, 4}:  # KW is a week in German and a quarter in Dutch
        return [
            DateTokens("YQn", tokens.numbers) if tokens and tokens.shape == "YWn" else tokens for tokens in tokenized
        ]
    roman = {
        tokens.numbers[tokens.shape.index("R")] for tokens in normalized if tokens and tokens.shape in ("YR", "RY")
    }
    if roman and roman <= {"1", "2", "3", "4"}:
        kind = "H" if roman == {"1", "2"} and len(tokenized) > 2 else "Q"
        return [
            tokens
            and DateTokens({"YR": f"Y{kind}n", "RY": f"{kind}nY"}.get(tokens.shape, tokens.shape), tokens.numbers)
            for tokens in tokenized
        ]
    normalized = [
        DateTokens("Yn", tokens.numbers[::-1]) if tokens and tokens.shape == "nY" else tokens for tokens in normalized
    ]
    pairs = [tokens for tokens in normalized if tokens and tokens.shape == "Yn"]
    if not pairs:
        return tokenized
    if len(tokenized) > 1 and all(is_year_or_year_range(tokens) for tokens in tokenized if tokens):
        return [tokens and DateTokens("Y", tokens.numbers[:1]) for tokens in tokenized]
    suffixes = {tokens.numbers[1] for tokens in pairs}
    # Week numbers would reach 52 before the prefix changed.
    prefixes = {tokens.numbers[0] for tokens in pairs}
    if (
        len(prefixes) > 1
        and 27 < max(map(int, suffixes)) <= 31
        and all(1 <= int(prefix[2:]) <= 12 for prefix in prefixes)
    ):
        return [
            DateTokens("Ynn", tuple(re.findall("..", tokens.numbers[0]))) if tokens and tokens.shape == "K" else tokens
            for tokens in tokenized
        ]
    if suffixes == {"1", "2", "3", "4"} and len(pairs) > 4:
        shape = "YQn"
    elif sum(int(suffix) > 13 for suffix in suffixes) > 2 and 16 < max(map(int, suffixes)) <= 53:
        shape = "YWn"
    else:
        return tokenized
    return [DateTokens(shape, tokens.numbers) if tokens and tokens.shape == "Yn" else tokens for tokens in normalized]


def _require_years(texts: list[str], tokenized: list[DateTokens | None]) -> None:
    """Raise if dates such as "Jan 15" lack a year. The number is a year only if the month changes more often."""
    pairs = np.array(
        [list(map(int, tokens.numbers)) for tokens in tokenized if tokens and tokens.shape in YEARLESS_SHAPES]
    )
    if len(pairs) < max(2, sum(tokens is not None for tokens in tokenized) / 2) or pairs.max() > 31:
        return
    first = next(tokens for tokens in tokenized if tokens and tokens.shape in YEARLESS_SHAPES)
    slow_field = int(np.count_nonzero(np.diff(pairs, axis=0), axis=0).argmin())
    month_is_slow = {"Mn": slow_field == 0, "nM": slow_field == 1}.get(first.shape, pairs[:, 1 - slow_field].max() > 12)
    if month_is_slow or (first.shape == "nn" and np.ptp(pairs[:, slow_field]) == 0):
        years = (Answer(f"They start in {year}", {"year": year}) for year in range(date.today().year, 0, -1)[:4])
        raise AmbiguousInputError(
            f"Dates such as {quote(texts[tokenized.index(first)])} seem to have no year. Say in which they start.",
            "--year, or --undated",
            (
                *years,
                Answer("Number the rows", {"undated": True}),
                Answer("They are months and years", {"date_order": "mdy"}),
            ),
        )


def _parse_in_order(tokenized: list[DateTokens | None], order: DateOrder) -> ParsedDates:
    fields = [_get_fields(tokens, order) if tokens else {} for tokens in tokenized]
    years = _expand_years({field["y"] for field in fields if field})
    days, weeks, period_months = [], [], []
    for field in fields:
        year = years.get(field.get("y", ""), 0)
        month_count = next(months for part, months in _PERIOD_MONTHS.items() if part in field or part == "y")
        number = int(field.get("m") or field.get("q") or field.get("h") or 1)
        is_valid = 1000 <= year < 3000
        month = (number - 1) * max(month_count, 1) + 1
        days.append(f"{year}-{month}-{field.get('d', 1)}" if is_valid and "w" not in field else None)
        weeks.append(f"{year}-{field['w']}-{field.get('d', 1)}" if is_valid and "w" in field else None)
        period_months.append(month_count)
    ticks = to_ticks(pd.to_datetime(pd.Index(days, dtype=object), format="%Y-%m-%d", errors="coerce"))
    if any(weeks):
        ticks = np.maximum(ticks, to_ticks(pd.to_datetime(pd.Index(weeks), format="%G-%V-%u", errors="coerce")))
    two_digit_years = sorted(year for text, year in years.items() if len(text) <= 2)
    notes = (
        (Note(f"Read two-digit years as {two_digit_years[0]} to {two_digit_years[-1]}."),)
        if two_digit_years and two_digit_years[0] < 2000
        else ()
    )
    return ParsedDates(ticks, np.array(period_months, dtype=np.int64), notes)


def _get_fields(tokens: DateTokens, order: DateOrder) -> dict[str, str]:
    roles = FIELD_ORDERS[tokens.shape][list(DATE_ORDERS).index(order)]
    numbers = tokens.numbers
    if tokens.shape in "CK":
        digits = iter(numbers[0])
        numbers = tuple("".join(next(digits) for _ in range(4 if role == "y" else 2)) for role in roles)
    return dict(zip(roles, numbers, strict=False))


def _expand_years(texts: set[str]) -> dict[str, int]:
    """Map year strings to years, choosing the century of two-digit years so that they are contiguous."""
    years = {text: int(text) for text in texts}
    two_digit_years = sorted({int(text) for text in texts if len(text) <= 2})
    if two_digit_years:
        gaps = np.diff(two_digit_years, append=two_digit_years[0] + 100)
        last = two_digit_years[int(gaps.argmax())] if gaps.max() > 1 else MAX_TWO_DIGIT_YEAR % 100 - 20
        end = 2000 + last if 2000 + last <= MAX_TWO_DIGIT_YEAR else 1900 + last
        years |= {text: end - (last - int(text)) % 100 for text in texts if len(text) <= 2}
    return years


def _compute_coverage(dates: ParsedDates, has_times: bool) -> float:
    """Return the fraction of calendar steps that `dates` cover. A wrong date order gives a low value."""
    ticks = np.unique(dates.ticks[dates.ticks != NAT])
    if len(ticks) < 2:
        return 0.0
    frequency = infer_frequency(ticks, "full")
    if frequency.calendar.unit == "step" or (has_times and frequency.calendar.unit != "day"):
        return float(len(ticks) * DAY / (ticks[-1] - ticks[0] + DAY))
    coverage = len(ticks) / len(frequency.ticks)
    # Yearly data rarely has mid-month timestamps.
    mid_month = 0 < (ticks[0] - get_month_start(get_month_number(ticks[:1]))[0]) // DAY < 29
    return coverage / 4 if frequency.calendar.unit == "year" and mid_month else coverage


def _format_preview(dates: ParsedDates) -> str:
    ticks = np.unique(dates.ticks[dates.ticks != NAT])
    if not len(ticks):
        return ""
    calendar = infer_frequency(ticks, None).calendar
    first = ", ".join(map(format_time, to_times(ticks[:3])))
    return f"{first}, … {'irregular' if calendar.unit == 'step' else calendar.description}"
