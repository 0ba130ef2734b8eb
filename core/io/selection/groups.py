"""Group the tables that continue each other in time, and rank the groups."""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pyarrow as pa

from ...utils.number_format import format_count
from ..cells.grid import Cells, Grid, to_labels
from ..cells.keywords import is_forecast_name, parse_month_name, split_words
from ..frequency.completeness import measure_completeness
from ..limits import check_shape
from ..notes import Note
from ..tables.table import Table
from .candidates import YEAR_IN_NAME, Candidate

type Group = list[Candidate]
_MAX_OVERLAP_RATE = 0.2  # of a table's times, such as the week that spans two years
_MAX_SUMMARY_LENGTH = 5  # times
_DOMINANCE_RATIO = 2


def group_candidates(candidates: list[Candidate], ignore_names: bool) -> list[Group]:
    """Return the groups in file order, each in time order."""
    groups: list[Group] = []
    for candidate in candidates:
        for group in groups:
            is_alike = (ignore_names or _have_like_names(group[0], candidate)) and _have_like_columns(
                group[0], candidate
            )
            if is_alike and not any(_have_overlap(member, candidate) for member in group):
                group.append(candidate)
                break
        else:
            groups.append([candidate])
    return [sorted(group, key=lambda member: int(member.ticks[0])) for group in groups]


def shortlist_groups(groups: list[Group]) -> list[Group]:
    """Return the groups that may be the file's time series: one, unless that is unclear."""
    # Stacked tables over the same times are like the columns of one table, of which the first is the default.
    unique_groups: dict[tuple[object, ...], Group] = {}
    for group in groups:
        unique_groups.setdefault(tuple((item.sheet, item.ticks.tobytes()) for item in group), group)
    if len(groups := [*unique_groups.values()]) < 2:
        return groups
    scores = [
        measure_completeness(np.concatenate([item.ticks for item in group]), group[0].has_dates) for group in groups
    ]
    longest = max(score.time_count for score in scores)
    longest_complete = max((score.time_count for score in scores if score.is_complete), default=0)
    indices = [
        index
        for index, score in enumerate(scores)
        if (score.is_complete or score.time_count >= longest_complete)
        and (score.time_count > _MAX_SUMMARY_LENGTH or _DOMINANCE_RATIO * score.time_count > longest)
    ]
    first, *others = (scores[index] for index in indices)
    is_dominant = first.is_complete and all(first.time_count >= _DOMINANCE_RATIO * other.time_count for other in others)
    return [groups[index] for index in (indices[:1] if is_dominant else indices)]


def join_tables(group: Group) -> Table:
    """Concatenate the tables by column name. A column that a table lacks is blank in its rows."""
    if len(group) == 1:
        return group[0].table
    tables, keys = [item.table for item in group], [_get_column_keys(item.table) for item in group]
    headers: dict[str, tuple[str, bool]] = {}
    for table, table_keys in zip(tables, keys, strict=True):
        for key, name, has_name in zip(table_keys, table.columns, table.has_name, strict=True):
            previous = headers.setdefault(key, (name, has_name))[0]
            if previous != name:
                headers[key] = (" ".join(YEAR_IN_NAME.sub("", previous).split()) or "Value", has_name)
    check_shape(sum(map(len, tables)), len(headers))
    cells_by_key = [
        dict(zip(table_keys, table.grid.columns, strict=True)) for table, table_keys in zip(tables, keys, strict=True)
    ]

    def join_column(key: str) -> Cells:
        parts = zip(tables, cells_by_key, strict=True)
        return pa.concat_arrays(
            [to_labels(cells[key]) if key in cells else pa.repeat("", len(table)) for table, cells in parts]
        )

    names, are_named = zip(*headers.values(), strict=True)
    grid = Grid(tuple(map(join_column, headers)), np.concatenate([table.grid.lines for table in tables]))
    return replace(
        tables[0], columns=names, grid=grid, has_name=are_named, notes=_merge_notes(tables), _samples={}, _is_plain={}
    )


def _merge_notes(tables: list[Table]) -> tuple[Note, ...]:
    """Return one note of each kind, which its first and last words identify."""
    kinds: dict[tuple[str, str], list[Note]] = defaultdict(list)
    for note in (note for table in tables for note in table.notes):
        kinds[note.text.split()[0], re.sub(r"\d|“.*”", "", note.text).split()[-1]].append(note)
    # An override that names a line would apply to every table.
    return tuple(
        Note(first.text + f" Likewise in {format_count(len(others), 'other table')}." * bool(others), first.rows)
        for first, *others in kinds.values()
    )


def _get_column_keys(table: Table) -> list[str]:
    """Return the names without case and, if they stay unique, without years."""
    keys = [" ".join(YEAR_IN_NAME.sub("", name).casefold().split()) for name in table.columns]
    return keys if len(set(keys)) == len(keys) else list(table.columns)


def _have_like_columns(first: Candidate, second: Candidate) -> bool:
    """Return whether the tables have the same time columns, and the measures of one are mostly in the other."""
    times, measures = [], []
    for item in (first, second):
        keys = _get_column_keys(item.table)
        times.append([keys[column] for column in item.time])
        measures.append({keys[column] for column in item.measures})
    return times[0] == times[1] and 2 * len(measures[0] & measures[1]) > min(map(len, measures))


def _have_like_names(first: Candidate, second: Candidate) -> bool:
    """Return whether the names differ only in their periods, or in a remark on one, as in "2024 YTD"."""
    names = [item.sheet.raw.sheet for item in (first, second)]
    if first.sheet is second.sheet:
        return is_forecast_name("".join(first.table.titles[-1:])) == is_forecast_name("".join(second.table.titles[-1:]))
    words, other_words = (
        {word for word in split_words(re.sub(r"\d", " ", name)) if not parse_month_name(word)} for name in names
    )
    has_remark = all(map(YEAR_IN_NAME.search, names)) and (words < other_words or words > other_words)
    return words == other_words or (has_remark and not is_forecast_name(" ".join(words ^ other_words)))


def _have_overlap(first: Candidate, second: Candidate) -> bool:
    return any(
        ((ticks >= others[0]) & (ticks <= others[-1])).mean() > _MAX_OVERLAP_RATE
        for ticks, others in ((first.ticks, second.ticks), (second.ticks, first.ticks))
    )
