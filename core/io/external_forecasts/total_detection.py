"""Recognize a table whose rows are totals of several steps, which must not be scored against single steps."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...data.series import Series
from ...utils.number_format import format_count, format_number
from ...utils.types import IntArray
from .parsing import ParsedForecasts, get_model_names
from .step_bounds import get_step_bounds

_MIN_TOTAL_RATIO = 1.5  # of a total's magnitude to a step's; a total of two steps has about 2
_MIN_RECENT_STEPS = 7
_MAX_ADJACENT_DISTANCE = 1.5  # in steps, because months differ in length
_ADVICE = "Models are compared step by step, so bring a row for each step, as in Hindcast's download of the forecast."


class _SeriesRows(NamedTuple):
    series: Series
    rows: pd.DataFrame  # `ParsedForecasts.rows`, with the first model's `forecast` and the target's `position`
    ends: IntArray  # the exclusive end of each step of `series`


def describe_total_table(forecasts: ParsedForecasts, series: Sequence[Series], series_indices: IntArray) -> str:
    """Return why `forecasts` is taken for a table of totals, or "" if it is not."""
    rows = forecasts.rows.assign(forecast=forecasts.values[get_model_names(forecasts.values)[0]], series=series_indices)
    rows = rows[(series_indices >= 0) & rows["forecast"].notna()].sort_values(["series", "target"])
    if rows.empty:
        return ""
    starts, ends = get_step_bounds(series[rows["series"].iloc[0]])
    max_distance = _MAX_ADJACENT_DISTANCE * (ends[-1] - starts[-1])

    def has_adjacent_targets(*keys: str) -> bool:
        return bool(rows.groupby(list(keys))["target"].diff().between(1, max_distance).any())

    if "end" in rows:
        groups = list(_split_by_series(rows, series))
        if any((group["end"] >= ends[group["position"]]).any() for _, group, ends in groups):
            return " ".join(filter(None, ["It holds totals of several steps.", _compare_totals(groups), _ADVICE]))
        return ""
    # Totals from consecutive origins start at adjacent steps, so only their own actual values can identify them.
    has_actuals = "actual" in rows and bool(rows["actual"].notna().all())
    if has_adjacent_targets("series", "issued") or (not has_actuals and has_adjacent_targets("series")):
        return ""
    ratio = _compute_size_ratio(list(_split_by_series(rows, series)), has_actuals)
    if ratio < _MIN_TOTAL_RATIO:
        return ""
    return f"It seems to hold totals of several steps: its values are {format_number(ratio)} times a step's. {_ADVICE}"


def _split_by_series(rows: pd.DataFrame, series: Sequence[Series]) -> Iterator[_SeriesRows]:
    """Yield the rows whose target lies within the data."""
    for _, group in rows.groupby("series"):
        starts, ends = get_step_bounds(item := series[group["series"].iloc[0]])
        group = group[group["target"].between(starts[0], ends[-1] - 1)]
        yield _SeriesRows(item, group.assign(position=starts.searchsorted(group["target"], "right") - 1), ends)


def _compute_size_ratio(groups: Sequence[_SeriesRows], has_actuals: bool) -> float:
    """Return the magnitude of the table's values relative to that of one step, or 0 if it is unknown.

    A forecast may be far above its actual value, so it is also compared with the steps before it.
    """
    table_size, step_sizes = 0.0, np.zeros(3)
    for series, rows, _ in groups:
        magnitudes, positions, season = np.abs(series.filled), rows["position"].to_numpy(), series.calendar.season
        sums, recent = np.append(0, magnitudes.cumsum()), np.maximum(positions - max(season, _MIN_RECENT_STEPS), 0)
        recent_means = (sums[positions] - sums[recent]) / np.maximum(positions - recent, 1)
        table_size += rows["actual" if has_actuals else "forecast"].abs().sum()
        step_sizes += np.sum([magnitudes[positions], magnitudes[np.maximum(positions - season, 0)], recent_means], 1)
    step_size = float(step_sizes[0] if has_actuals else step_sizes.max())
    return table_size / step_size if step_size else 0


def _compare_totals(groups: Sequence[_SeriesRows]) -> str:
    """Compare the totals whose steps are all observed with the actual sums or, if those are closer, the means."""
    terms = []
    for series, rows, ends in groups:
        stops = ends.searchsorted(rows["end"], "right") + 1
        terms += [
            (forecast, series.values[start:stop].sum(), stop - start)
            for forecast, start, stop in zip(rows["forecast"], rows["position"], stops, strict=True)
            if start < stop <= len(series) and not np.isnan(series.values[start:stop]).any()
        ]
    if not terms:
        return ""
    forecasts, sums, sizes = np.array(terms).T
    actual = min(sums, sums / sizes, key=lambda values: float(np.abs(forecasts - values).sum()))
    if not actual.any():
        return ""
    miss = np.abs(forecasts - actual).sum() / np.abs(actual).sum()
    return f"Over the {format_count(len(terms), 'total')} that the data now covers, it missed by {miss:.1%}."
