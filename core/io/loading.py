"""Entry points that open a table and read one series or every series from it."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from ..utils.errors import Refusal
from ..utils.types import IntArray
from .columns.cached_parser import ColumnParser
from .columns.keys import filter_rows, format_series_key, group_rows
from .columns.targets import (
    choose_target,
    describe_skipped_columns,
    find_empty_columns,
    find_measure_columns,
    find_series_columns,
)
from .limits import MAX_BYTES, check_file_size
from .notes import quote
from .options import EACH_COLUMN, Reading
from .selection.loading import load_table
from .series.assembly import AssembledBatch, Assembler, LoadedSeries, SeriesRequest
from .series.observations import Observations
from .tables.table import Table

DataSource = pd.DataFrame | pd.Series | bytes | str | Path
_BATCH_ROWS = 100_000  # bounds the memory of intermediate arrays, and the time between cancellation checks


def read(source: DataSource, reading: Reading | None = None) -> LoadedSeries:
    reading = reading or Reading()
    return read_series(open_table(source, reading), reading)


def open_table(source: DataSource, reading: Reading) -> Table:
    return load_table(_read_file(source) if isinstance(source, str | Path) else source, reading)


def _read_file(path: str | Path) -> bytes:
    try:
        check_file_size(Path(path).stat().st_size)
        with Path(path).open("rb") as file:
            # A pipe has no size to check beforehand.
            return file.read() if Path(path).is_file() else file.read(MAX_BYTES + 1)
    except OSError as error:
        raise Refusal(f"Cannot open {quote(str(path))}: {error.strerror}.") from error


def read_series(table: Table, reading: Reading) -> LoadedSeries:
    """Read the one series that `reading` selects, ignoring `reading.by`."""
    parser = _create_parser(table, reading.model_copy(update={"by": ()}))
    measures = find_measure_columns(parser)
    target, notes = choose_target(parser, measures)
    columns = sorted({*find_series_columns(parser, measures), target}) if EACH_COLUMN in reading.by else [target]
    key = format_series_key([value.strip() for _, value in reading.where])
    request = SeriesRequest(target, filter_rows(parser), key, reading.where)
    assembler = Assembler(Observations(parser, columns), measures, [target], notes)
    result = assembler.get_series(assembler.assemble([request]), 0)
    if isinstance(result, Refusal):
        raise result
    return result


def iter_series(table: Table, reading: Reading) -> Iterator[tuple[str, LoadedSeries | Refusal]]:
    """Yield the key of every series, with the series or its refusal. A refusal of the whole table is raised."""
    assembler, batches = assemble_batches(table, reading)
    for batch in batches:
        for index, request in enumerate(batch.requests):
            yield request.key, assembler.get_series(batch, index)


def assemble_batches(table: Table, reading: Reading) -> tuple[Assembler, Iterator[AssembledBatch]]:
    """Return every series under `reading.by`, in order of first appearance, in lazily assembled batches."""
    is_wide = EACH_COLUMN in reading.by
    parser = _create_parser(table, reading)
    measures, rows = find_measure_columns(parser), filter_rows(parser)
    if is_wide:
        measures = find_series_columns(parser, measures)
    target, notes = choose_target(parser, measures[:1] if is_wide else measures)
    targets = sorted([*measures, *find_empty_columns(parser)]) if is_wide else [target]
    assembler = Assembler(
        Observations(parser, targets),
        measures,
        targets,
        describe_skipped_columns(parser, targets) if is_wide else notes,
    )
    if not is_wide:
        parser.get_numbers(target)  # an ambiguous target column is raised once, not recorded for each series
    return assembler, map(assembler.assemble, _split_batches(_iter_requests(parser, rows, targets, is_wide)))


def _create_parser(table: Table, reading: Reading) -> ColumnParser:
    if table.question:
        raise table.question.detached()
    return ColumnParser(table, reading)


def _iter_requests(parser: ColumnParser, rows: IntArray, targets: list[int], is_wide: bool) -> Iterator[SeriesRequest]:
    key_names = [parser.names[column] for column in parser.by]
    for labels, series_rows in group_rows(parser, parser.by, rows):
        where = (*parser.reading.where, *zip(key_names, labels, strict=True))
        for target in targets:
            key = format_series_key((*labels, parser.names[target]) if is_wide else labels)
            yield SeriesRequest(target, series_rows, key, where)


def _split_batches(requests: Iterator[SeriesRequest]) -> Iterator[list[SeriesRequest]]:
    batch, row_count = [], 0
    for request in requests:
        batch.append(request)
        row_count += len(request.rows)
        if row_count >= _BATCH_ROWS:
            yield batch
            batch, row_count = [], 0
    if batch:
        yield batch
