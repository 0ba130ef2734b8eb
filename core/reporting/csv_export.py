"""CSV for spreadsheets and other programs."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..data.series import Series
from ..forecasts.table import ForecastTable
from ..utils.errors import Refusal
from ..utils.time_format import format_iso_concatenated

MAX_DOWNLOAD_ROWS = 3_000_000
_ROWS_PER_CHUNK = 50_000
_FORMULA_PATTERN = re.compile(r"\s*[=@]|[\t\r]|\s*[+-](?![\d.]*$)")


def escape_formula(text: str) -> str:
    """Return text that a spreadsheet will not run as a formula."""
    return f"'{text}" if _FORMULA_PATTERN.match(text) else text


def to_csv(table: pd.DataFrame, header: bool = True) -> str:
    """Write CSV with full precision. pandas' writer is slower, and Arrow's quotes all text."""
    rows = pc.binary_join_element_wise(
        *(_format_column(column) for _, column in table.items()), ",", null_handling="replace"
    )
    lines = [",".join(_quote_cell(str(name)) for name in table)] * header + rows.to_pylist()
    return "\n".join([*lines, ""])


def _quote_cell(text: str) -> str:
    text = escape_formula(text)
    return '"{}"'.format(text.replace('"', '""')) if re.search(r'[",\r\n]', text) else text


def _format_column(column: pd.Series) -> pa.Array:
    if column.dtype.kind == "f":
        values = column.to_numpy(np.float64, na_value=np.nan)
        texts = pc.cast(pa.array(values, from_pandas=True), pa.string())
        # Match Python's repr where Arrow's differs.
        is_integer, is_large = (values == np.round(values)) & (np.abs(values) < 1e10), np.abs(values) >= 1e10
        texts = pc.if_else(is_integer, pc.binary_join_element_wise(texts, ".0", ""), texts)
        return pc.replace_with_mask(texts, is_large, pa.array(map(repr, values[is_large].tolist()), pa.string()))
    texts = pa.array(column.astype("str"), pa.string())
    texts = texts.combine_chunks() if isinstance(texts, pa.ChunkedArray) else texts
    needs_quoting = pc.match_substring_regex(texts, r'^[^0-9A-Za-z]|[",\r\n]').fill_null(False)
    if column.dtype.kind in "iu" or not pc.any(needs_quoting).as_py():
        return texts
    distinct = texts.dictionary_encode()
    return pa.array(map(_quote_cell, distinct.dictionary.to_pylist()), pa.string()).take(distinct.indices)


def build_series_frame(series: Sequence[Series], with_keys: bool) -> pd.DataFrame:
    times = format_iso_concatenated(item.get_timestamps(item.observed) for item in series)
    frame = pd.DataFrame({"ds": times, "y": np.concatenate([item.values[item.observed] for item in series])})
    if with_keys:
        keys = pd.Index([item.key for item in series]).repeat([len(item.observed) for item in series])
        frame.insert(0, "unique_id", keys)
    return frame


def build_export_frame(forecasts: ForecastTable, part: slice = slice(None)) -> pd.DataFrame:
    """Return rows `part` with ISO times and any intervals. Future rows have no `y`."""
    if (count := len(forecasts.fold[part])) > MAX_DOWNLOAD_ROWS:
        raise Refusal(
            f"These are {count:,} rows, and a download holds at most {MAX_DOWNLOAD_ROWS:,}. The command line writes "
            "any number: give it this recipe."
        )
    frame = forecasts.table(ranges=True, iso=True, part=part)
    return frame.drop(columns="y") if forecasts.blocks[0].rows.folds.part == "future" else frame


def iter_export_frames(forecasts: ForecastTable) -> Iterator[pd.DataFrame]:
    """Yield the whole table in chunks, to bound memory."""
    for start in range(0, max(len(forecasts.fold), 1), _ROWS_PER_CHUNK):
        yield build_export_frame(forecasts, slice(start, start + _ROWS_PER_CHUNK))
