"""Read a workbook's sheets into grids of cells."""

import datetime
import io
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from ...utils.cancellation import check_cancelled
from ...utils.errors import Refusal
from ..cells.grid import Grid, RawTable, to_cells
from ..limits import MAX_WORKBOOK_CELLS, check_shape, check_uncompressed_size
from .percent_format import find_percent_values
from .sheets import select_sheets

_CORRUPTION_ERRORS = (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, OverflowError)
_EPOCH = datetime.datetime(1899, 12, 31)
_NON_EMPTY_CELL = re.compile(rb"""<(?:\w+:)?c\s[^>]*?\br=["']([A-Z]{1,3})(\d{1,9})["'][^>]*(?<!/)>""")


def iter_sheets(data: bytes, requested: str | None) -> Iterator[RawTable]:
    """Yield the `requested` sheets, or else the visible ones."""
    try:
        if is_xlsx := data.startswith(b"PK"):
            _check_size(data)
        percent_values = find_percent_values(data) if is_xlsx else frozenset()
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as workbook:
            sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
            if not (names := tuple(sheet.name for sheet in sheets)):
                raise Refusal("The workbook has no sheet with cells in it.")
            visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
            for name in visible or names if requested is None else select_sheets(names, requested):
                yield RawTable(_read_grid(workbook, name), sheet=name, sheets=names, percent_values=percent_values)
    except BaseException as error:
        # A fault inside the library is a PanicException, which is no Exception and cannot be imported.
        if not isinstance(error, _CORRUPTION_ERRORS) and type(error).__name__ != "PanicException":
            raise
        raise Refusal("The workbook is damaged or locked by a password. Save it again as xlsx or CSV.") from error


def _check_size(data: bytes) -> None:
    """Check the dimensions before loading: a sheet is loaded densely, so one distant cell could exhaust memory."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise Refusal("The file is an archive but not an xlsx workbook. Unpack it, or save it as xlsx or CSV.")
        check_uncompressed_size(sum(member.file_size for member in archive.infolist()))
        for member in archive.infolist():
            rows = columns = 0
            with archive.open(member) as stream:
                tail = b""
                while block := stream.read(4_000_000):
                    check_cancelled()
                    if cells := _NON_EMPTY_CELL.findall(tail + block):
                        letters, numbers = zip(*cells, strict=True)
                        rows = max(rows, *map(int, set(numbers)))
                        columns = max(columns, *map(_parse_column_letters, set(letters)))
                        check_shape(rows, columns, MAX_WORKBOOK_CELLS)
                    tail = block[-500:]


def _parse_column_letters(letters: bytes) -> int:
    return sum((letter - 64) * 26**index for index, letter in enumerate(reversed(letters)))


def _read_grid(workbook: CalamineWorkbook, name: str) -> Grid:
    sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
    check_cancelled()
    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    columns = tuple(to_cells(_format_column(column)) for column in zip(*rows, strict=True))
    return Grid(columns, np.arange(1, len(rows) + 1, dtype=np.int64))


def _format_column(cells: Sequence[object]) -> list[str]:
    texts = [repr(cell).removesuffix(".0") if isinstance(cell, float) else _format_cell(cell) for cell in cells]
    if set(map(type, cells)) <= {str, float}:
        return texts
    times = {index: elapsed for index, cell in enumerate(cells) if (elapsed := _to_timedelta(cell)) is not None}
    if not times:
        return texts
    milliseconds = np.array(list(times.values()), dtype="timedelta64[ms]").astype(np.int64)
    # Times are stored as fractions of a day, which leaves them a little off the second.
    rounded, gaps = (milliseconds + 500) // 1000 * 1000, np.diff(np.unique(milliseconds))
    if len(gaps) < 2 or np.median(gaps) >= 10_000 or np.abs(rounded - milliseconds).max() <= 5:
        milliseconds = rounded
    timestamps = np.datetime_as_string(
        np.datetime64(_EPOCH, "ms") + milliseconds.astype("timedelta64[ms]"),
        "ms" if (milliseconds % 1000).any() else "s",
    )
    # Among times of day, the library gives 24:00 as the first of January 1900.
    are_times_of_day = (
        any(isinstance(cells[index], datetime.time) for index in times) and np.median(milliseconds) < 86_400_000
    )
    dates_only = not (milliseconds % 86_400_000).any()
    for index, millisecond, timestamp in zip(times, milliseconds.tolist(), timestamps.tolist(), strict=True):
        if isinstance(cells[index], datetime.time | datetime.timedelta) or (
            are_times_of_day and millisecond <= 86_400_000
        ):
            texts[index] = f"{millisecond // 3_600_000:02}{timestamp.partition('T')[2][2:]}"
        else:
            texts[index] = timestamp.partition("T")[0] if dates_only else timestamp.replace("T", " ")
    return texts


def _format_cell(cell: object) -> str:
    return cell.value if isinstance(cell, CellError) else str(cell)


def _to_timedelta(cell: object) -> datetime.timedelta | None:
    if isinstance(cell, datetime.time):
        cell = datetime.datetime.combine(_EPOCH, cell)
    if isinstance(cell, datetime.date):
        return cell - (_EPOCH if isinstance(cell, datetime.datetime) else _EPOCH.date())
    return cell if isinstance(cell, datetime.timedelta) else None
