import io

import numpy as np
import openpyxl
import pandas as pd
import pytest

from core.io import AmbiguousInputError, Reading, load_table, read, read_panel, read_series


def make_long_frame(values_by_item, frequency="D", start="2024-01-01", name="units"):
    """Return a row for each value that is not None or NaN."""
    frames = (
        pd.DataFrame({"date": pd.date_range(start, periods=len(values), freq=frequency), "item": item, name: values})
        for item, values in values_by_item.items()
    )
    return pd.concat(frames, ignore_index=True).astype({name: float}).dropna()


def make_wide_frame(columns, frequency="MS", start="2020-01-01"):
    frame = pd.DataFrame(columns)
    return frame.assign(date=pd.date_range(start, periods=len(frame), freq=frequency))[["date", *columns]]


def read_frame_panel(frame, by=("item",), **options):
    reading = Reading(by=by, **options)
    return read_panel(load_table(frame.to_csv(index=False).encode(), reading), reading)


def read_values(frame, by=("item",), **options):
    """Return each series' values, with None for NaN, having checked that it is the same when it is read alone."""
    table, panel = (
        load_table(frame.to_csv(index=False).encode(), Reading()),
        read_frame_panel(frame, by, **options).panel,
    )
    for series in panel:
        target = {"target": series.name} if "*" in by else {}
        alone = read_series(table, Reading(where=series.where, by=by if target else (), **options | target)).series
        assert alone.has_same_times(series)
        np.testing.assert_array_equal(alone.values, series.values)
    return {series.key: [None if np.isnan(value) else value for value in series.values] for series in panel}


def make_workbook(sheets):
    """Return an xlsx file with a sheet for each name and list of rows."""
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def read_points(data, **options):
    """Return the observed values by ISO time."""
    series = read(data.encode() if isinstance(data, str) else data, Reading(**options)).series
    return dict(zip(series.format_iso(series.observed), series.values[series.observed].tolist(), strict=True))


def get_answers(data, match, **options):
    """Return the options that each answer sets, by label, having checked the question."""
    with pytest.raises(AmbiguousInputError, match=match) as error:
        read_points(data, **options)
    return {answer.label: answer.changes for answer in error.value.answers}
