"""Read every series of a table into a panel."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
import pandas as pd

from ..data.panel import Panel, PanelArrays, SeriesMetadata
from ..utils.errors import Refusal
from .columns.keys import BLANK_LABEL
from .external_forecasts.matching import attach_forecasts
from .grouped_arrays import Segments
from .loading import assemble_batches, read_series
from .notes import AmbiguousInputError, quote_list
from .options import EACH_COLUMN, Reading
from .series.total_series import TotalSeries, find_total_series
from .tables.table import Table


@dataclass(frozen=True, eq=False)
class LoadedPanel:
    panel: Panel
    notes: tuple[tuple[str, ...], ...]  # for each series
    unreadable: dict[str, str]  # series key -> refusal message
    time: tuple[str, ...] = ()  # the time columns
    forecast_summary: str = ""  # summary of the external forecast rows used and skipped
    keys_without_forecasts: tuple[str, ...] = ()  # the series that `with_forecasts` removed

    def with_forecasts(self, tables: Sequence[Table], reading: Reading) -> LoadedPanel:
        """Return the series that have external forecasts in `tables`, with those forecasts attached."""
        if not tables:
            return self
        # Forecasts are often a file's shortest time series, so they are taken from its first table.
        tables = [table.skipped_first or table for table in tables]
        series, summary = attach_forecasts(list(self.panel), tables, reading)
        kept = [index for index, item in enumerate(series) if item.external_forecasts]
        summary += f" It has none for {len(series) - len(kept):,} of the series." * (len(kept) < len(series))
        panel = Panel.from_series([series[index] for index in kept], self.panel.keys.iloc[kept])
        notes = tuple(self.notes[index] for index in kept)
        removed_keys = tuple(sorted(item.key for item in series if not item.external_forecasts))
        return LoadedPanel(panel, notes, self.unreadable, self.time, summary, removed_keys)


def read_panel(table: Table, reading: Reading) -> LoadedPanel:
    """Read every series under `reading.by` or, without it, the one series that `reading` selects."""
    if not reading.by:
        loaded = read_series(table, reading)
        return LoadedPanel(
            Panel.from_series([loaded.series]), (tuple(note.text for note in loaded.notes),), {}, loaded.time
        )
    reading = remove_series_filter(reading)
    assembler, batches = assemble_batches(table, reading)
    parts: list[PanelArrays] = []
    notes: list[tuple[str, ...]] = []
    errors: dict[str, Refusal] = {}
    for batch in batches:
        parts.append(batch.arrays)
        for index, request in enumerate(batch.requests):
            if index in batch.errors:
                errors[request.key] = batch.errors[index]
            else:
                notes.append(tuple([note.text for note in batch.notes[index]]))
    if not notes:
        raise next(iter(errors.values()))
    arrays = PanelArrays.concatenate(parts)
    keys, segments = _build_keys(arrays.metadata, reading), Segments(np.diff(arrays.indptr))
    if reading.rules > 2:
        totals = find_total_series(arrays.values, arrays.ticks, segments, keys)
        total_notes, is_kept = _describe_totals(totals, [item.key for item in arrays.metadata]), ~totals.is_total
        notes = [(*total_notes, *texts) for texts in compress(notes, is_kept)]
        if not is_kept.all():
            arrays, keys = arrays.select(is_kept), keys[is_kept].reset_index(drop=True)
    panel = Panel.from_arrays(arrays, keys)
    return LoadedPanel(panel, tuple(notes), {key: str(error) for key, error in errors.items()}, assembler.time_names)


def _describe_totals(totals: TotalSeries, names: Sequence[str]) -> list[str]:
    total_names = list(compress(names, totals.is_total))
    texts = [
        f"Left out {quote_list(total_names, 5)}: totals of other series, which would count twice." * bool(total_names),
        totals.describe_differences(names, is_total=True),
        totals.describe_differences(names, is_total=False),
    ]
    return list(filter(None, texts))


def _build_keys(metadata: Sequence[SeriesMetadata], reading: Reading) -> pd.DataFrame:
    """Return the `reading.by` columns by series. In a wide table, the last is the name of the value column."""
    is_wide, filter_count = EACH_COLUMN in reading.by, len(reading.where)
    names = [column for column, _ in metadata[0].where[filter_count:]] + [EACH_COLUMN] * is_wide
    rows = [
        [label or BLANK_LABEL for _, label in item.where[filter_count:]] + [item.name] * is_wide for item in metadata
    ]
    return pd.DataFrame(rows, columns=names)


def remove_series_filter(reading: Reading) -> Reading:
    """Return `reading` without the options that select one of the series under `reading.by`."""
    where = tuple(pair for pair in reading.where if pair[0] not in reading.by)
    return reading.model_copy(update={"where": where} | ({"target": None} if EACH_COLUMN in reading.by else {}))


def suggest_key_columns(table: Table, reading: Reading) -> tuple[str, ...]:
    """Return the key columns of a long-format table, or () for any other table."""
    if reading.by or reading.where:
        return reading.by or tuple(column for column, _ in reading.where)
    try:
        read_series(table, reading)
    except AmbiguousInputError as error:
        selection = Reading.model_validate(dict(error.answers[0].changes) if error.answers else {})
        return tuple(column for column, _ in selection.where)
    return ()
