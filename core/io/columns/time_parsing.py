"""Parse the selected time columns, combining them if the time is split over several."""

import re
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from ...data.calendars import DAY, HOUR, MINUTE, SECOND
from ...utils.time_format import MONTH_NAMES
from ...utils.types import IntArray
from ..cells.fiscal_years import to_calendar_years
from ..cells.grid import Cells, factorize, forward_fill, is_blank, match_regex, to_cells, to_labels
from ..cells.keywords import get_time_component, parse_month_name
from ..cells.numbers import to_floats
from ..cells.time_of_day import NAT, add_ticks, map_unique, parse_time_of_day
from ..notes import AmbiguousInputError, Answer, Note, quote
from ..options import Reading
from ..tables.table import Table
from .offsets import parse_offsets
from .time_components import MAX_COMPONENT_VALUES, MONTH_RANGE, NEXT_COMPONENT, get_finest_component, infer_component
from .time_detection import is_time_column
from .timestamps import ParsedTimes, parse_timestamps
from .year_inference import assign_years

_LABEL_COMPONENTS = ("year", "quarter", "month", "week", "day", "clock")
_COMPONENT_TICKS = {"hour": HOUR, "minute": MINUTE, "second": SECOND}


def parse_time_columns(table: Table, columns: tuple[int, ...], reading: Reading) -> ParsedTimes:
    if not columns:
        return ParsedTimes(np.arange(1, len(table) + 1, dtype=np.int64), has_dates=False)

    def parse_column(cells: Cells, has_times: bool) -> ParsedTimes:
        timestamps = parse_timestamps(cells, reading.date_order, has_times, bool(reading.year))
        if not (reading.year and timestamps.has_dates):
            return timestamps
        return replace(timestamps, ticks=assign_years(timestamps.ticks, table, columns, reading))

    if len(columns) == 1:
        offsets = parse_offsets(table, columns[0], reading.date_order) if reading.rules > 2 else None
        return offsets or parse_column(table.get_cells(columns[0]), has_times=False)
    components, name = _assign_components(table, columns)
    # Calendar components are labels (FY2020, Q1, Mar), whose rules also cover integers.
    components |= {key: to_labels(cells) for key, cells in components.items() if key in _LABEL_COMPONENTS}
    if "date" in components:
        timestamps = parse_column(forward_fill(components["date"]), has_times=True)
    elif "year" in components:
        timestamps = _parse_components(components, name)
    else:
        timestamps = parse_column(
            _join_month_and_day(forward_fill(components["month"]), components["day"]), has_times=True
        )
    ticks = timestamps.ticks
    if "day of year" in components:
        ticks = add_ticks(ticks, _scale_to_ticks(components["day of year"], DAY, 366))
        ticks = np.where(ticks == NAT, NAT, ticks - DAY)
    if "clock" in components:
        ticks = add_ticks(np.where(ticks == NAT, NAT, ticks // DAY * DAY), _parse_times_of_day(components["clock"]))
    for component, unit_ticks in _COMPONENT_TICKS.items():
        if component in components:
            ticks = add_ticks(
                ticks, _scale_to_ticks(components[component], unit_ticks, MAX_COMPONENT_VALUES[component])
            )
    return replace(timestamps, ticks=ticks)


def _assign_components(table: Table, columns: tuple[int, ...]) -> tuple[dict[str, Cells], str]:
    """Return the cells of each time component, and the name of the year or date column."""
    names = {column: table.columns[column] for column in columns}
    first = next(
        (column for column in columns if get_time_component(names[column]) == "year" or is_time_column(table, column)),
        columns[0],
    )
    previous = get_finest_component(table, first)
    components = {"date" if previous == "date" else "year": table.get_cells(first)}
    rank = {component: index for index, component in enumerate(MAX_COMPONENT_VALUES)}
    rest = [column for column in columns if column != first]
    if all(get_time_component(names[column]) for column in rest) and len(
        {get_time_component(names[column]) for column in rest}
    ) == len(rest):
        rest.sort(key=lambda column: rank.get(get_time_component(names[column]) or "", 0))
    for column in rest:
        component = infer_component(table, column, previous) or NEXT_COMPONENT.get(previous)
        if (
            component is None
            or component in components
            or ("date" in components and component not in ("clock", *_COMPONENT_TICKS))
        ):
            raise AmbiguousInputError(
                f"{quote(names[column])} is not a part of the time in {quote(names[first])}.",
                "--time",
                (Answer(f"Use {names[first]} alone", {"time": (names[first],)}),),
            )
        components[previous := component] = table.get_cells(column)
    if (
        get_time_component(names[first]) == "month"
        and {"year", "day"} <= components.keys()
        and not is_time_column(table, first)
    ):
        components["month"] = components.pop("year")
    return components, names[first]


def _parse_components(components: dict[str, Cells], name: str) -> ParsedTimes:
    components, notes = components | {"year": forward_fill(components["year"])}, tuple[Note, ...]()
    if "month" in components:
        months = pc.replace_substring_regex(components["month"], MONTH_RANGE, r"\1")
        components["month"] = forward_fill(months) if "day" in components else months
    if (periods := components.get("month", components.get("week"))) is not None:
        components["year"], notes = to_calendar_years(components["year"], periods, name, "month" not in components)
    timestamps = parse_timestamps(_join_date(components), "ymd")
    return replace(timestamps, notes=notes + timestamps.notes)


def _join_date(components: dict[str, Cells]) -> Cells:
    pieces = [components["year"]]
    if "month" in components and "day" in components:
        pieces += [components["month"], components["day"]]
    elif "day" in components:
        pieces.append(components["day"])
    elif component := next((component for component in ("month", "week", "quarter") if component in components), None):
        marker = "" if component == "month" else component[0]
        # A row with a year and no month is the year's summary.
        pieces.append(
            pc.if_else(
                is_blank(components[component]), "?x", pc.binary_join_element_wise(marker, components[component], "")
            )
        )
    return pc.binary_join_element_wise(*(pc.replace_substring_regex(piece, r"\.0$", "") for piece in pieces), "-")


def _join_month_and_day(months: Cells, days: Cells) -> Cells:
    """Join months and days, with the month as a name so that the order is unambiguous."""
    codes, texts = factorize(months)
    numbers = (int(text) if text.isdecimal() else parse_month_name(text) for text in texts.to_pylist())
    names = to_cells([MONTH_NAMES[number - 1] if number and number <= 12 else "?" for number in numbers])
    return pc.binary_join_element_wise(names.take(codes), days, " ")


def _parse_times_of_day(cells: Cells) -> IntArray:
    """Parse times of day, zero-padding digits to the longest: in a column with 2330, 30 is 00:30."""
    width = (
        6 if match_regex(cells.unique(), r"^\d{5}").any() else 4 if match_regex(cells.unique(), r"^\d{3}").any() else 2
    )

    def convert(text: str) -> int:
        digits = re.fullmatch(r"(\d+)(\.0| ?(UTC|GMT|Z))?", text)
        return parse_time_of_day(":".join(re.findall("..", digits[1].zfill(width))) if digits else text)

    return map_unique(cells, convert)


def _scale_to_ticks(cells: Cells, unit_ticks: int, max_value: int) -> IntArray:
    values = to_floats(cells)
    is_valid = (values >= 0) & (values <= max_value)
    return np.where(is_valid, (np.where(is_valid, values, 0) * unit_ticks).astype(np.int64), NAT)
