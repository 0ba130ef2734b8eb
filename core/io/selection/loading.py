"""Load bytes or a DataFrame as one table."""

from collections.abc import Iterable
from dataclasses import replace

import pandas as pd

from ...utils.errors import Refusal, catch_refusal
from ...utils.number_format import format_count
from ...utils.text import join_words
from ..cells.grid import RawTable
from ..formats.dataframe import read_frame
from ..formats.delimited import read_text
from ..formats.sheets import SHEET_SEPARATOR
from ..limits import MAX_WORKBOOK_CELLS, check_file_size
from ..notes import AmbiguousInputError, Answer, Note, quote, quote_list
from ..options import Reading
from ..tables.table import Table
from .candidates import Sheet, find_candidates
from .groups import Group, group_candidates, join_tables, shortlist_groups
lazy from ..formats.parquet import read_parquet
lazy from ..formats.workbooks import iter_sheets

_MIN_NUMBER_COUNT = 10  # in a sheet that is not a cover or notes


def load_table(data: bytes | pd.DataFrame | pd.Series, reading: Reading) -> Table:
    """Return the table that `reading` names, or else the file's time series, or else its first table of numbers."""
    sheets = _load_sheets(_read_raw_tables(data, reading) if isinstance(data, bytes) else [read_frame(data)], reading)
    default = _find_default_sheet(sheets)
    if reading.table:
        sheets = [default]
        if reading.table > default.table_count:
            count = format_count(default.table_count, "table")
            raise Refusal(f"There is no table {reading.table}: the file holds {count}.", "--table")
    number = reading.table or default.first_number
    if len(default.raw.sheets) < 2 and default.table_count == 1:
        return default.build_table(number)
    groups = _find_groups(sheets, reading) if reading.rules > 2 else []
    if len(groups) != 1:
        first = catch_refusal(default.build_table, number)
        if isinstance(first, Refusal):
            raise _make_choice_error(groups) if groups else first
        question = _make_choice_error(groups) if groups else None
        return replace(first, notes=(*_describe_choice([(default, number)]), *first.notes), question=question)
    table, parts = join_tables(groups[0]), [(candidate.sheet, candidate.number) for candidate in groups[0]]
    skipped = None if (default, number) in parts else catch_refusal(default.build_table, number)
    return replace(
        table,
        notes=(*_describe_choice(parts), *table.notes),
        skipped_first=None if isinstance(skipped, Refusal) else skipped,
    )


def _read_raw_tables(data: bytes, reading: Reading) -> Iterable[RawTable]:
    check_file_size(len(data))
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return iter_sheets(data, reading.sheet)
    if data.startswith(b"PAR1") and b"\0" in data:
        return [read_parquet(data)]
    if data.startswith((b"\x1f\x8b", b"%PDF")):
        raise Refusal("The file is compressed, or a PDF. Unpack it, or export the data as CSV, xlsx or Parquet.")
    return read_text(data, reading)


def _load_sheets(raw_tables: Iterable[RawTable], reading: Reading) -> list[Sheet]:
    sheets, cell_count = list[Sheet](), 0
    for raw in raw_tables:
        sheets.append(Sheet(raw, reading))
        if reading.rules == 2 and sheets[-1].count_numbers() >= _MIN_NUMBER_COUNT:
            break
        cell_count += len(raw.grid) * len(raw.grid.columns)
        if len(sheets) > 1 and cell_count > MAX_WORKBOOK_CELLS:
            raise AmbiguousInputError(
                f"The sheets have over {MAX_WORKBOOK_CELLS:,} cells in all, which is the limit. Choose one.",
                "--sheet",
                tuple(Answer(name, {"sheet": name}) for name in raw.sheets),
            )
    return sheets


def _find_default_sheet(sheets: list[Sheet]) -> Sheet:
    """Return the first sheet with a table of numbers, skipping cover sheets and notes."""
    return max(sheets, key=lambda sheet: min(sheet.count_numbers(), _MIN_NUMBER_COUNT)) if sheets[1:] else sheets[0]


def _find_groups(sheets: list[Sheet], reading: Reading) -> list[Group]:
    """Return the groups of tables that may be the time series: none if no table has times, several if unclear."""
    is_listed = reading.sheet is not None and len(sheets) > 1
    groups = group_candidates(find_candidates(sheets), is_listed)
    if reading.table:
        return [group for group in groups if any(item.number == reading.table for item in group)]
    if is_listed and not (groups := [group for group in groups if len({item.sheet for item in group}) == len(sheets)]):
        names = quote_list([sheet.raw.sheet for sheet in sheets])
        raise Refusal(f"The sheets {names} cannot be joined: they need like columns and different times.", "--sheet")
    return shortlist_groups(groups)


def _make_choice_error(groups: list[Group]) -> AmbiguousInputError:
    noun = "sheet" if len({item.sheet for group in groups for item in group}) > 1 else "table"
    message = f"The file holds {len(groups)} time series, in different {noun}s. Choose one."
    return AmbiguousInputError(message, f"--{noun}", tuple(map(_make_answer, groups)))


def _make_answer(group: Group) -> Answer:
    first, names = group[0], list(dict.fromkeys(item.sheet.raw.sheet for item in group))
    labels, changes = [], dict[str, object]()
    if len(all_names := first.sheet.raw.sheets) > 1:
        labels.append(names[0] if len(names) == 1 else f"{names[0]} to {names[-1]}")
        changes["sheet"] = SHEET_SEPARATOR.join(
            names if len(names) <= 20 else (str(all_names.index(name) + 1) for name in names)
        )
    if len(names) == 1 and first.sheet.table_count > 1:
        labels.append(f"Table {first.number}")
        changes["table"] = first.number
    preview = f"{quote_list(first.table.columns, 3)}; {format_count(sum(len(item.table) for item in group), 'row')}"
    return Answer(", ".join(labels), changes, preview)


def _describe_choice(parts: list[tuple[Sheet, int]]) -> list[Note]:
    """Describe the `parts` that were read, each a sheet and the number of a table in it."""
    notes, (sheet, number) = [], parts[0]
    names, all_names = list(dict.fromkeys(item.raw.sheet for item, _ in parts)), sheet.raw.sheets
    if len(all_names) > 1:
        text = f"Read the sheet {quote(names[0])}, one of {len(all_names)}."
        if len(names) > 1:
            skipped = [name for name in all_names if name not in names]
            text = (
                f"Joined the sheets {quote_list(names, 5)} into one table."
                + f" Left out {quote_list(skipped, 5)}." * bool(skipped)
            )
        notes.append(
            Note(text, overrides=tuple(Answer(name, {"sheet": name}) for name in all_names if [name] != names))
        )
    if len(names) == 1 and sheet.table_count > 1:
        numbers = [number for _, number in parts]
        answers = tuple(
            Answer(
                f"Table {other}",
                {"table": other} | ({"sheet": names[0]} if all_names else {}),
                sheet.format_preview(other),
            )
            for other in range(1, sheet.table_count + 1)
            if other not in numbers
        )
        action = f"Joined tables {join_words([*map(str, sorted(numbers))])}" if numbers[1:] else f"Read table {number}"
        notes.append(Note(f"The file holds {sheet.table_count} tables. {action}.", overrides=answers))
    return notes
