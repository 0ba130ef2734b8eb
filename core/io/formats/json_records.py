"""Read the arrays of records in JSON or JSON Lines. Each array is a sheet, named by its path."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

import pandas as pd

from ...utils.cancellation import check_cancelled
from ...utils.errors import Refusal
from ..cells.grid import RawTable
from ..limits import MAX_WORKBOOK_CELLS, check_shape
from .dataframe import read_frame
from .sheets import select_sheets

type _Record = dict[str, Any]
_WHITESPACE = re.compile(r"\s*")
_MAX_ARRAYS = 100
_MAX_WRAPPER_LENGTH = 20  # a longer array is data, and is not searched for others


def read_json(text: str, requested: str | None) -> list[RawTable]:
    if (value_count := text.count(",")) > MAX_WORKBOOK_CELLS:
        raise Refusal(f"The JSON has {value_count:,} values and the limit is {MAX_WORKBOOK_CELLS:,}. Export it as CSV.")
    try:
        documents = [*_iter_documents(text)]
        arrays = dict(islice(_iter_arrays(documents[0] if len(documents) == 1 else documents, ()), _MAX_ARRAYS))
        if not arrays:
            raise Refusal('The JSON has no array of records, such as [{"date": "2024-03-31", "sales": 5}].')
        names = tuple(arrays)
        selected = names if requested is None else select_sheets(names, requested)
        return [replace(_read_records(arrays[name]), sheet=name, sheets=names) for name in selected]
    except json.JSONDecodeError as error:
        raise Refusal(f"The JSON is invalid at line {error.lineno}, column {error.colno}: {error.msg}.") from error
    except (RecursionError, UnicodeError) as error:
        raise Refusal("The JSON is nested too deeply, or has an invalid character. Export the data as CSV.") from error


def _iter_documents(text: str) -> Iterator[object]:
    # An integer too long for int64 is an identifier.
    decoder, index = json.JSONDecoder(parse_int=lambda digits: int(digits) if len(digits) < 19 else digits), 0
    while (gap := _WHITESPACE.match(text, index)) and gap.end() < len(text):
        check_cancelled()
        document, index = decoder.raw_decode(text, gap.end())
        yield document


def _iter_arrays(value: object, path: tuple[str, ...]) -> Iterator[tuple[str, list[_Record]]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _iter_arrays(item, (*path, key))
    elif isinstance(value, list):
        if any(value) and all(isinstance(item, dict) for item in value):
            yield ".".join(path).encode(errors="replace").decode()[:200] or "records", value
        for index, item in enumerate(value if len(value) <= _MAX_WRAPPER_LENGTH else ()):
            yield from _iter_arrays(item, (*path, str(index)))


def _read_records(records: list[_Record]) -> RawTable:
    rows = [dict(_iter_fields(record, "")) for record in records]
    names = list(dict.fromkeys(name for row in rows for name in row))
    check_shape(len(rows), len(names), MAX_WORKBOOK_CELLS)
    return read_frame(
        pd.DataFrame(
            {name.encode(errors="replace").decode(): [row.get(name) for row in rows] for name in names or [""]},
            dtype=object,
        )
    )


def _iter_fields(record: _Record, prefix: str) -> Iterator[tuple[str, object]]:
    """Yield the scalars of `record`, and those of nested objects under dotted names."""
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _iter_fields(value, f"{prefix}{key}.")
        elif not isinstance(value, list):
            yield prefix + key, value
