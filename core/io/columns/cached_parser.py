"""Parse and cache each column of a table once, for all the series that are read from it."""

import re
from dataclasses import replace
from functools import cached_property, reduce

import numpy as np

from ...data.calendars import DAY
from ...utils.errors import Refusal, catch_refusal
from ...utils.number_format import format_count
from ...utils.types import FloatArray, IntArray, cached_readonly
from ..cells.grid import combine_codes, factorize, forward_fill, is_blank, to_text
from ..cells.keywords import is_date_name, is_identifier_name, is_transaction_name
from ..cells.numbers import ParsedNumbers, parse_numbers, to_floats
from ..cells.predicates import compute_match_rate, is_missing, is_number, is_time_of_day
from ..cells.time_of_day import NAT
from ..notes import Answer, Note, quote, quote_list
from ..options import Reading
from ..tables.table import Table
from .decimal_marks import DecimalMarkResolver
from .spellings import has_irregular_spaces, merge_spellings, normalize_label, normalize_spaces
from .status import StatusColumn, find_status_columns, is_breakdown
from .time_detection import find_time_columns, is_time_column
from .time_parsing import parse_time_columns
from .timestamps import COMPACT_DATE, SERIAL_EPOCH, ParsedTimes, parse_timestamps

_LONG_NUMBER = re.compile(r"[0-9]{5,18}(\.[0-9]*)?$")
_DIGIT_DATE = re.compile(rf"{COMPACT_DATE}(\.0)?")
_MAX_LAG = 90 * DAY  # between a row's time and another date of that row


class ColumnParser:
    def __init__(self, table: Table, reading: Reading) -> None:
        self.table, self.reading, self.names = table, reading, table.columns
        requested = tuple(dict.fromkeys(table.find_column(name, "--time") for name in reading.time))
        self.time = () if reading.undated else requested or find_time_columns(table, reading)
        self.by, self.keys = table.get_by_columns(reading), table.get_key_columns(reading)
        self._decimal_marks = DecimalMarkResolver(table, self.time)
        self.has_identifier_name = [*map(is_identifier_name, self.names)]
        self._numeric: dict[int, bool] = {}
        self._floats: dict[int, FloatArray] = {}
        self._numbers: dict[int, ParsedNumbers] = {}
        self._labels: dict[int, tuple[IntArray, list[str]]] = {}

    @cached_readonly
    def timestamps(self) -> ParsedTimes:
        return parse_time_columns(self.table, self.time, self.reading)

    @cached_property
    def data_columns(self) -> list[int]:
        """Return the non-empty columns that are neither times nor selected keys."""
        unused = (column for column in range(len(self.names)) if column not in self.time and column not in self.keys)
        return [column for column in unused if self.table.get_sample(column) and not self._is_time_like(column)]

    @cached_readonly
    def sorted_rows(self) -> IntArray:
        """All rows sorted by key and then by time, which does not depend on the order of the file."""
        keys = (self.get_labels(column) for column in sorted(self.keys, reverse=True))
        ranks = (np.argsort(np.argsort(labels))[codes] for codes, labels in keys)
        return np.lexsort((self.timestamps.ticks, *ranks))

    @cached_property
    def transaction_columns(self) -> list[int]:
        return [
            column for column, name in enumerate(self.names) if column not in self.time and is_transaction_name(name)
        ]

    @cached_property
    def has_unique_transaction_ids(self) -> bool:
        """Return whether each row has a unique transaction ID. A count of orders is not an ID."""
        ids = (
            column
            for column in self.transaction_columns
            if self.has_identifier_name[column] or not self.is_numeric(column)
        )
        return any(len(self.get_labels(column)[1]) == len(self.table) for column in ids)

    def is_numeric(self, column: int) -> bool:
        if column not in self._numeric:
            self._numeric[column] = self._is_mostly_numeric(column)
        return self._numeric[column]

    def _is_mostly_numeric(self, column: int) -> bool:
        if self.table.has_plain_numbers(column) and not self.reading.missing:
            return True
        texts = [text for text in self.table.get_sample(column) if text not in self.reading.missing]
        if all(map(is_missing, texts)):
            texts = [
                text
                for text in to_text(self.table.get_cells(column).unique()[:200]).to_pylist()
                if text not in self.reading.missing
            ]
        if compute_match_rate(texts[:: len(texts) // 20 + 1], is_number) >= 0.5:
            return True
        # A single missing-value phrase may be more frequent than the numbers.
        return len(set(texts)) > 4 and compute_match_rate([*set(texts)], is_number) >= 0.75

    def is_row_counter(self, column: int) -> bool:
        is_unnamed_first = column == 0 and len(self.names) > 1 and not self.table.has_name[0]
        if not (is_unnamed_first or (column == 0 and len(self.names) > 2) or self.has_identifier_name[column]):
            return False
        differences = np.diff(np.sort(to_floats(self.table.get_cells(column))))
        return bool(
            len(differences)
            and (
                (differences == 1).all()
                or (is_unnamed_first and (differences >= 1).all() and not (differences % 1).any())
            )
        )

    def get_numbers(self, column: int) -> ParsedNumbers:
        if column not in self._numbers:
            cells, floats, sample = (
                self.table.get_cells(column),
                self._get_floats(column),
                self.table.get_sample(column),
            )
            numbers = parse_numbers(
                cells, floats, sample, self.reading.decimal, self._decimal_marks.break_tie, self.reading.missing
            )
            for status in self._status_columns:
                if column in status.measures:
                    numbers = self._mask_invalid_readings(numbers, column, status)
            self._numbers[column] = numbers
        return self._numbers[column]

    @cached_property
    def _status_columns(self) -> list[StatusColumn]:
        if self.reading.rules == 2 or self.transaction_columns:
            return []
        return find_status_columns(self.table, self.data_columns, [*map(self.is_numeric, self.data_columns)])

    def _mask_invalid_readings(self, numbers: ParsedNumbers, column: int, status: StatusColumn) -> ParsedNumbers:
        keep = self.reading.keep
        codes = [code for code in status.find_invalid_codes(numbers.values) if status.labels[code][:40] not in keep]
        is_invalid = np.isin(status.codes, codes)
        rows = np.flatnonzero(is_invalid & ~np.isnan(numbers.values))
        if not len(rows) or is_breakdown(is_invalid, self._get_cell_ids(column, status.column)):
            return numbers
        labels = [status.labels[code] for code in codes]
        note = Note(
            f"Read {format_count(len(rows), 'value')} of {quote(self.names[column])} as missing, "
            f"where {quote(status.name)} is {quote_list(labels)}.",
            self.format_rows(rows),
            (Answer("They are real values", {"keep": (*keep, *(label[:40] for label in labels))}),),
        )
        values, is_masked = np.where(is_invalid, np.nan, numbers.values), is_invalid | numbers.is_masked
        return replace(numbers, values=values, is_masked=is_masked, notes=(*numbers.notes, note))

    def _get_cell_ids(self, measure: int, status: int) -> IntArray:
        """Return a code for each row's time and labels. Integers before `measure` may be labels too."""
        labels = [
            column
            for column in self.data_columns[:60]
            if not self.is_numeric(column)
            or (column < measure and all(map(str.isdigit, self.table.get_sample(column))))
        ]
        columns = {*labels, *self.keys, *self.time} - {status}
        row_ids = np.zeros(len(self.table), np.int64) if self.time else np.arange(len(self.table))
        return reduce(combine_codes, (self.get_labels(column)[0] for column in columns), row_ids)

    def _get_floats(self, column: int) -> FloatArray:
        if column not in self._floats:
            block, cells = self.table.get_block(column)
            self._floats.update(zip(block, to_floats(cells).reshape(len(block), -1), strict=True))
        return self._floats[column]

    def get_labels(self, column: int) -> tuple[IntArray, list[str]]:
        """Return each row's code and the column's unique values."""
        if column not in self._labels:
            cells = self.table.get_cells(column)
            is_empty, precedes_time = is_blank(cells), column < min(self.time, default=0)
            # A pivot table writes each label once, at the top of its group.
            if precedes_time and not is_empty[0] and is_empty.mean() >= 0.5 and (is_empty[1:] | is_empty[:-1]).all():
                cells = forward_fill(cells)
            codes, uniques = factorize(cells)
            labels, spellings = to_text(uniques).to_pylist(), self.reading.spellings
            if spellings == "merge":
                codes, labels = merge_spellings(codes, labels, normalize_label)
            elif not spellings and self.reading.rules > 2 and has_irregular_spaces(labels):
                codes, labels = merge_spellings(codes, labels, normalize_spaces)
            self._labels[column] = codes, labels
        return self._labels[column]

    def format_time(self, row: int) -> str:
        """Return the time of `row` as written in the file."""
        return " ".join(self.table.format_cell(row, column) for column in self.time).strip()

    def format_rows(self, rows: IntArray) -> tuple[str, ...]:
        """Format the first of `rows` for a note. A panel shows only the text of its notes, so it gets none."""
        return () if self.reading.by else self.table.grid.format_rows(rows)

    def _holds_numeric_dates(self, column: int) -> bool:
        """Return whether the numbers are dates (20240312), or serial dates or Unix times close to each row's time."""
        texts = self.table.get_sample(column)
        if not (
            _LONG_NUMBER.match(middle := texts[len(texts) // 2]) and len(texts) >= 3 and (bounds := self._time_bounds)
        ):
            return False
        if _DIGIT_DATE.fullmatch(middle) and compute_match_rate(texts, _DIGIT_DATE.fullmatch) >= 0.8:
            return True
        if not any(low <= float(middle) <= high for low, high in bounds):
            return False
        parsed, ticks = catch_refusal(parse_timestamps, self.table.get_cells(column), None), self.timestamps.ticks
        if isinstance(parsed, Refusal) or not parsed.has_dates:
            return False
        is_valid = (parsed.ticks != NAT) & (ticks != NAT)
        own, others = parsed.ticks[is_valid], ticks[is_valid]
        # The lag between the two varies far less than the times do.
        return len(own) >= 3 and bool(np.std(own - others) < np.std(others) / 2)

    @cached_property
    def _time_bounds(self) -> list[tuple[float, float]]:
        """The range of the times, with a margin, as serial dates and as Unix seconds and milliseconds."""
        timestamps = catch_refusal(lambda: self.timestamps)
        if (
            isinstance(timestamps, Refusal)
            or not timestamps.has_dates
            or not len(ticks := timestamps.ticks[timestamps.ticks != NAT])
        ):
            return []
        low, high = (int(ticks.min()) - _MAX_LAG) / DAY, (int(ticks.max()) + _MAX_LAG) / DAY
        return [
            (low + SERIAL_EPOCH, high + SERIAL_EPOCH),
            *((low * scale, high * scale) for scale in (86_400, 86_400_000)),
        ]

    def _is_time_like(self, column: int) -> bool:
        texts, name = self.table.get_sample(column), self.names[column]
        has_time_name = self.has_identifier_name[column] or is_date_name(name)
        if (has_time_name or not self.is_numeric(column)) and is_time_column(self.table, column):
            return True
        if self.time and self._holds_numeric_dates(column):
            return True
        is_decimal_year = len(texts[0]) > 5 and any(
            sample[:1] == [texts[0][:4]] and sample == [text[:4] for text in texts]
            for sample in map(self.table.get_sample, self.time)
        )
        return is_decimal_year or (
            not self.table.has_plain_numbers(column) and compute_match_rate(texts[:10], is_time_of_day) >= 0.8
        )
