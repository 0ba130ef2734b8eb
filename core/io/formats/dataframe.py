"""Convert a DataFrame to a grid. Numeric, temporal and categorical columns keep their types."""

from datetime import datetime

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from ...utils.errors import Refusal
from ...utils.types import FloatArray
from ..cells.grid import Cells, Grid, RawTable, factorize, to_cells
from ..cells.keywords import split_words
from ..limits import check_shape
from ..notes import Note, quote

_NUMERIC_OBJECTS = ("floating", "mixed-integer-float", "decimal")
_MAX_EXACT_EXPONENT = 22  # of a power of ten in float64


def read_frame(data: pd.DataFrame | pd.Series) -> RawTable:
    if not isinstance(data, pd.DataFrame | pd.Series):
        raise Refusal(f"Give a DataFrame, a Series or a path, not {type(data).__name__}.")
    frame = data.to_frame("y" if data.name is None else data.name) if isinstance(data, pd.Series) else data
    if frame.empty:
        raise Refusal("The table is empty.")
    check_shape(*frame.shape)
    # Index levels become columns, unless they are row counters or duplicate a column.
    columns = [
        ("" if level.name is None else str(level.name), level.to_series())
        for level in map(frame.index.get_level_values, range(frame.index.nlevels))
        if (not _is_row_counter(level) if level.name is None else level.name not in frame.columns)
    ]
    columns += [
        (" ".join(map(str, name)) if isinstance(name, tuple) else str(name), column) for name, column in frame.items()
    ]
    lines = np.arange(1, len(frame) + 1, dtype=np.int64)
    notes = (
        Note(f"Read the durations in {quote(name)} as seconds, or as times of day.")
        for name, column in columns
        if column.dtype.kind == "m"
    )
    grid = Grid(tuple(_convert_column(*column) for column in columns), lines)
    return RawTable(grid, tuple(notes), names=tuple(name for name, _ in columns))


def _is_row_counter(index: pd.Index) -> bool:
    return index.dtype.kind in "iu" and not (index.is_unique and index.min() >= 1_800 and index.max() <= 2_200)


def _convert_column(name: str, column: pd.Series) -> Cells:
    if isinstance(column.dtype, pd.CategoricalDtype):
        categories = _convert_column(name, pd.Series(column.cat.categories))
        return _take_categories(categories, column.cat.codes.to_numpy())
    if column.dtype == object:
        column = _infer_object_type(column)
    if isinstance(column.dtype, pd.IntervalDtype):
        column = pd.Series(pd.Index(column).left)
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    if column.dtype.kind == "m":
        column = _convert_durations(name, column)
    if column.dtype.kind == "b":
        return _take_categories(to_cells(["False", "True"]), column.astype("Int8").to_numpy(np.int8, na_value=-1))
    if column.dtype.kind == "f":
        values = column.to_numpy(np.float64, na_value=np.nan, copy=True)
        is_single = getattr(column.dtype, "itemsize", None) == 4
        return pa.array(_widen_float32(values) if is_single else values, from_pandas=True)
    is_typed = column.dtype.kind in "iuM"
    array = pa.array(column.copy() if is_typed else column.astype("str"), from_pandas=True)
    array = array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
    return array if is_typed else to_cells(array.cast(pa.string()))


def _infer_object_type(column: pd.Series) -> pd.Series:
    """Convert an object column to a native dtype if all its values have one."""
    kind = pd.api.types.infer_dtype(column)
    if kind in _NUMERIC_OBJECTS:
        return pd.Series(column.to_numpy(np.float64, na_value=np.nan))
    if kind == "date" and not any(isinstance(cell, datetime) for cell in column.dropna()):
        return column.astype(pd.ArrowDtype(pa.date32()))
    if kind in ("integer", "boolean", "datetime", "period"):
        return column.convert_dtypes()
    return column if kind == "string" else column.map(lambda cell: cell.hex() if isinstance(cell, bytes) else cell)


def _take_categories(categories: Cells, codes: NDArray[np.integer]) -> Cells:
    """Return the category of each code, or an empty cell for -1. Text stays dictionary-encoded."""
    if pa.types.is_dictionary(categories.type):
        categories = categories.dictionary_decode()
    if not pa.types.is_string(categories.type):
        return categories.take(pa.array(codes, mask=codes < 0))
    # Trimming can make two categories equal.
    new_codes, uniques = factorize(pa.concat_arrays([categories, to_cells([""])]))
    return pa.DictionaryArray.from_arrays(new_codes.astype(np.int32)[codes], uniques)


def _widen_float32(values: FloatArray) -> FloatArray:
    """Return the shortest decimal that rounds to each float32, so that -99.99 still equals the sentinel -99.99."""
    result = values.copy()
    pending = np.flatnonzero(np.isfinite(values) & (values != 0))
    for digit_count in range(6, 10):
        exact = values[pending]
        exponents = digit_count - 1 - np.floor(np.log10(np.abs(exact)))
        scales = 10.0 ** np.abs(exponents).clip(max=_MAX_EXACT_EXPONENT)
        rounded = np.where(exponents < 0, (exact / scales).round() * scales, (exact * scales).round() / scales)
        round_trips = rounded.astype(np.float32) == exact
        result[pending[round_trips]] = rounded[round_trips]
        pending = pending[~round_trips]
    return result


def _convert_durations(name: str, column: pd.Series) -> pd.Series:
    """Convert to seconds, or to times of day if `name` denotes one."""
    seconds: pd.Series = column.dt.total_seconds()
    if split_words(name) in (["time"], ["hour"], ["time", "of", "day"]) and seconds.dropna().between(0, 86_399).all():
        return pd.Series(pd.to_datetime(seconds, unit="s").dt.strftime("%H:%M:%S"))
    return seconds
