"""Parse a forecast table, long or with a column per version, into one row per series, issue time and target."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...data.external_forecasts import PERIOD_END_COLUMN, YEAR_BEFORE_COLUMN
from ...utils.errors import Refusal
from ...utils.types import IntArray
from ..cells.grid import to_cells, to_labels
from ..cells.keywords import is_actual_name, is_identifier_name, is_time_name, split_words
from ..cells.predicates import is_date
from ..cells.time_of_day import NAT
from ..columns.cached_parser import ColumnParser
from ..columns.time_detection import is_time_column
from ..columns.time_parsing import parse_time_columns
from ..columns.timestamps import parse_timestamps
from ..notes import quote_list
from ..options import Reading
from ..tables.table import Table

OPTION = "--forecasts"
_QUANTILE_COLUMN = re.compile(r"(?P<model>.+)-(lo|hi|q)-\d{1,2}(\.\d+)?")
_BUILT_IN_MODEL_NAME = re.compile(r"[a-z-]+(:.*)?")
_CUTOFF_NAMES = {"cutoff", "origin", "Forecast made after"}
_CUTOFF_WORDS = {"cutoff", "origin"}
_ISSUE_WORDS = {
    "made",
    "version",
    "vintage",
    "snapshot",
    "issued",
    "created",
    "asof",
    "as",
    "run",
    "cycle",
    "published",
}
_VERSION_AFFIX = re.compile(r"(?i)\b(forecast|fcst|fc|version|plan|budget|made|as of|from|in|on)\b|\bv(?=\d)|[()_:]")
_PROPHET_COLUMNS = {"yhat": "Prophet", "yhat_lower": "Prophet-lo-80", "yhat_upper": "Prophet-hi-80"}


class ParsedForecasts(NamedTuple):
    """`rows` has `issued` and `target` as ticks, and `is_cutoff`: whether `issued` is a cutoff or an issue date.

    If the table gives them, `rows` also has `end`, the last step of a total, and the `actual` value.
    """

    rows: pd.DataFrame
    keys: pd.DataFrame  # candidate key columns
    values: pd.DataFrame
    skipped: dict[str, str]  # by column name, why it is not read as a forecast


def parse_forecasts(table: Table, reading: Reading) -> ParsedForecasts:
    """Parse `table`. `reading` describes the data file, so only its date and number formats are applied."""
    format_options = Reading(undated=True, date_order=reading.date_order, decimal=reading.decimal, year=reading.year)
    parser = ColumnParser(table, format_options)
    names = table.columns
    all_columns = [column for column, name in enumerate(names) if name not in (PERIOD_END_COLUMN, YEAR_BEFORE_COLUMN)]
    times = [
        column for column in all_columns if names[column] in ("ds", *_CUTOFF_NAMES) or is_time_column(table, column)
    ]
    # Forecasts near 2,000 look like years, so a numeric column is a time only if it is named as one.
    times = [
        column
        for column in times
        if not parser.is_numeric(column)
        or is_time_name(names[column])
        or not (_CUTOFF_WORDS | _ISSUE_WORDS | {"ds"}).isdisjoint(split_words(names[column]))
    ]
    versions = {
        column: text
        for column in all_columns
        if is_date(text := " ".join(_VERSION_AFFIX.sub(" ", names[column]).split()))
    }
    if len(times) < 2 - bool(versions):
        raise Refusal(
            "A table of forecasts needs two times for each: when it was made, and what it is for. Give it columns such "
            f"as cutoff and ds, or a column for each version, named by its date. This one has {quote_list(names)}.",
            OPTION,
        )
    if len(times) > 1:
        versions = {}  # in a long table, a column such as "Budget 2025" is one more forecast
    filled = [column for column in all_columns if column not in (*times, *versions) and table.get_sample(column)]
    others = [column for column in filled if table.has_name[column]]
    skipped = {names[column]: "has no heading" for column in filled if column not in others}
    numbers = [
        column
        for column in others
        if parser.is_numeric(column) and not _is_key(names[column], reading) and not is_identifier_name(names[column])
    ]
    keys = pd.DataFrame(
        {names[column]: to_labels(table.get_cells(column)).to_pandas() for column in others if column not in numbers},
        range(len(table)),
    )
    keys = keys.mask(keys == "").ffill()  # merged cells give a label once, at the top of its group
    ticks = {column: parse_time_columns(table, (column,), format_options).ticks for column in times}
    if len(times) == 1:
        header_ticks = parse_timestamps(to_cells(list(versions.values())), reading.date_order).ticks
        header_ticks, row_ticks = header_ticks.repeat(len(table)), np.tile(ticks[times[0]], len(header_ticks))
        values = pd.DataFrame({"Plan": np.concatenate([parser.get_numbers(column).values for column in versions])})
        # The versions may be the rows, with the target times in the header.
        is_valid = values["Plan"].notna().to_numpy() & (row_ticks != NAT) & (header_ticks != NAT)
        is_transposed = (
            not _ISSUE_WORDS.isdisjoint(split_words(names[times[0]])) or not (row_ticks > header_ticks)[is_valid].any()
        )
        rows = {
            "issued": row_ticks if is_transposed else header_ticks,
            "target": header_ticks if is_transposed else row_ticks,
            "is_cutoff": False,
        }
        skipped |= {names[column]: "is not named by a date" for column in numbers if not is_actual_name(names[column])}
        keys = pd.concat([keys] * len(versions), ignore_index=True)
        return ParsedForecasts(pd.DataFrame(rows), keys, values, skipped)

    issue_column = min(
        times,
        key=lambda column: (
            (_CUTOFF_WORDS | _ISSUE_WORDS).isdisjoint(split_words(names[column])),
            _compute_median_tick(ticks[column]),
        ),
    )
    target = next(
        column for column in sorted(times, key=lambda column: names[column] != "ds") if column != issue_column
    )
    skipped |= {names[column]: "holds times" for column in times if column not in (issue_column, target)}
    issue_name = names[issue_column]
    is_cutoff = issue_name in _CUTOFF_NAMES or not _CUTOFF_WORDS.isdisjoint(split_words(issue_name))
    index = pd.DataFrame({"issued": ticks[issue_column], "target": ticks[target], "is_cutoff": is_cutoff})
    if PERIOD_END_COLUMN in names:
        index["end"] = parse_time_columns(table, (names.index(PERIOD_END_COLUMN),), format_options).ticks
    values = pd.DataFrame(
        {_PROPHET_COLUMNS.get(names[column], names[column]): parser.get_numbers(column).values for column in numbers}
    )
    for name in [name for name in values.columns if is_actual_name(name) or name == reading.target]:
        actual = values.pop(name)
        if "actual" in index or not is_actual_name(name):
            skipped[name] = "is named like the actual values"
        else:
            index["actual"] = actual
    if {"winner", "used"} <= set(keys) and {"baseline", "forecast"} <= set(values):
        keys, is_future = keys.drop(columns=["winner", "used"]), index.get("actual", values["forecast"] * np.nan).isna()
        values, omitted = _select_panel_export_columns(values, is_future)
        skipped |= omitted
    if not values.shape[1]:
        raise Refusal(f"The table has no column of forecasts. It has {quote_list(names)}.", OPTION)
    return ParsedForecasts(index, keys, values, skipped)


def _select_panel_export_columns(values: pd.DataFrame, is_future: pd.Series) -> tuple[pd.DataFrame, dict[str, str]]:
    """Return the future rows of any added columns and then of `forecast`, and why each other column is skipped.

    In the download of All series, the other rows are a backtest, and the columns up to `baseline` are candidates.
    """
    names = list(values.columns)
    candidates = [name for name in names[: names.index("baseline") + 1] if _BUILT_IN_MODEL_NAME.fullmatch(name)]
    future = values.drop(columns=candidates).where(is_future, axis=0)
    empty = list(future.columns[future.isna().all()])
    skipped = dict.fromkeys(candidates, "was only a candidate in the download")
    skipped |= dict.fromkeys(get_model_names(future[empty]), "has no value in the download's future rows")
    ordered = sorted(future.columns.drop(empty), key=lambda name: name.partition("-")[0] == "forecast")
    return future[ordered], skipped


def _is_key(name: str, reading: Reading) -> bool:
    return name.casefold() in ("unique_id", *map(str.casefold, (*reading.by, *(column for column, _ in reading.where))))


def _compute_median_tick(ticks: IntArray) -> float:
    return float(np.median(ticks[ticks != NAT])) if (ticks != NAT).any() else np.inf


def get_model_names(values: pd.DataFrame) -> list[str]:
    return [
        name
        for name in values.columns
        if not ((bound := _QUANTILE_COLUMN.fullmatch(name)) and bound["model"] in values)
    ]


def concat_forecasts(tables: list[ParsedForecasts]) -> ParsedForecasts:
    """Concatenate `tables`. Single-model tables with different model names are treated as one forecaster."""
    models = [get_model_names(item.values) for item in tables]
    values = [item.values for item in tables]
    issue_times = [set(item.rows["issued"]) for item in tables]
    if all(len(item) == 1 for item in models) and len({*map(tuple, models)}) > 1 and not set.intersection(*issue_times):
        values = [
            item.rename(columns=lambda name, model=model: "Our forecast" + name.removeprefix(model))  # type: ignore[misc]
            for item, (model,) in zip(values, models, strict=True)
        ]
    frames = [item.rows[["issued", "target", "is_cutoff"]] for item in tables], [item.keys for item in tables], values
    rows, keys, all_values = (pd.concat(item, ignore_index=True) for item in frames)
    return ParsedForecasts(rows, keys, all_values, {name: why for item in tables for name, why in item.skipped.items()})
