"""Assign years to dates that have none."""

import numpy as np
import pandas as pd

from ...data.calendars import get_month_number, get_month_start
from ...utils.types import BoolArray, IntArray
from ..cells.grid import factorize
from ..options import Reading
from ..tables.table import Table
from .dates import LEAP_YEAR


def assign_years(ticks: IntArray, table: Table, time: tuple[int, ...], reading: Reading) -> IntArray:
    """Move `ticks` from `LEAP_YEAR` to `reading.year`. Within a series, a jump of over six months changes the year."""
    is_yearless, ticks = get_month_number(ticks) // 12 == LEAP_YEAR - 1970, ticks.copy()
    months = get_month_number(ticks[is_yearless])
    year_offsets = pd.Series(np.cumsum(-np.round(np.diff(months, prepend=months[:1]) / 12)))
    year_offsets -= year_offsets.groupby(
        _find_series_starts(ticks[is_yearless], is_yearless, table, time, reading).cumsum()
    ).transform("min")
    shifted_months = months + 12 * (year_offsets + (reading.year or LEAP_YEAR) - LEAP_YEAR).to_numpy(np.int64)
    ticks[is_yearless] += get_month_start(shifted_months.astype(np.int64)) - get_month_start(months)
    return ticks


def _find_series_starts(
    ticks: IntArray, rows: BoolArray, table: Table, time: tuple[int, ...], reading: Reading
) -> BoolArray:
    """Mark the rows where a non-interleaved key changes, or a column that changes only when the dates restart."""
    directions, starts = np.sign(np.diff(ticks, prepend=ticks[:1])), np.zeros(len(ticks), dtype=np.bool_)
    is_reversal, keys = directions == (-1 if directions.sum() >= 0 else 1), table.get_key_columns(reading)
    for column in {*range(min(len(table.columns), 60)), *keys}.difference(time):
        codes = factorize(table.get_cells(column))[0][rows]
        changes = np.diff(codes, prepend=codes[:1]) != 0
        starts |= changes & (directions if column in keys else is_reversal)[changes].all()
    return starts
