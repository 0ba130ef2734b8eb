"""Input size limits. Each is checked before the work that it bounds."""

from ..utils.errors import Refusal

MAX_BYTES = 250_000_000
MAX_UNPACKED_BYTES = 500_000_000
MAX_ROWS = 5_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 60_000_000
MAX_WORKBOOK_CELLS = 12_000_000
MAX_MARKUP_CELLS = 2_000_000
MAX_STEPS = 5_000_000


def check_file_size(size: int) -> None:
    if size > MAX_BYTES:
        raise Refusal(f"The file is over the limit of {MAX_BYTES // 10**6} MB. Export fewer rows or columns.")


def check_uncompressed_size(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise Refusal(
            f"The file unpacks to {size / 10**6:,.0f} MB and the limit is {MAX_UNPACKED_BYTES // 10**6} MB. "
            "Export only the rows and columns that you need, as CSV."
        )


def check_shape(row_count: int, column_count: int, max_cells: int = MAX_CELLS) -> None:
    for count, limit, noun in (
        (row_count, MAX_ROWS, "rows"),
        (column_count, MAX_COLUMNS, "columns"),
        (row_count * column_count, max_cells, "cells"),
    ):
        if count > limit:
            raise Refusal(f"The table has {count:,} {noun} and the limit is {limit:,}. Export a smaller part of it.")
