"""Data for the walk-forward animation. Frames and points are downsampled; scores use every fold."""

from typing import Any

import numpy as np

from ...forecasts.intervals import PredictionIntervals
from ...forecasts.table import ForecastTable
from ...metrics.scores import METRICS, format_score, get_metric_label, score_folds
from ...utils.text import capitalize_first
from ...utils.types import IntArray
from .client_serialization import (
    get_displayed_levels,
    get_open_intervals,
    get_time_precision,
    pack_intervals,
    pack_line,
    pack_times,
    pack_values,
)
from .downsampling import downsample_minmax, downsample_range, sample_evenly

_MAX_FRAMES = 800
_MAX_FORECAST_POINTS = 8_000
_MAX_HISTORY_POINTS = 24_000
_MAX_POINTS_PER_VIEW = 400


def build_player_data(forecasts: ForecastTable, model: str, baseline: str, score_name: str) -> dict[str, Any]:
    return build_replay_data(forecasts, model, baseline, score_name, cumulative=True, frame_limit_factor=1)


def build_replay_data(
    forecasts: ForecastTable, model: str, baseline: str, score_name: str, cumulative: bool, frame_limit_factor: int
) -> dict[str, Any]:
    """Build the animation frames. Each is scored on its own fold or, if `cumulative`, on all folds up to it."""
    series, folds, intervals = forecasts.history, forecasts.folds, forecasts.get_intervals(model)
    steps_before = max(3 * folds.steps, min(2 * forecasts.rows.season, 120), 30)
    steps_after = folds.steps + max(steps_before // 8, 2)
    frame_folds, history = _select_frames_and_history(forecasts, steps_before, steps_after, frame_limit_factor)
    start_rows, end_rows = np.searchsorted(forecasts.fold, [frame_folds, frame_folds + 1])
    errors = forecasts.get_predictions(model) - forecasts.actual
    rows_by_frame = [
        start + downsample_minmax(errors[start:stop], _MAX_POINTS_PER_VIEW)
        for start, stop in zip(start_rows, end_rows, strict=True)
    ]
    rows, origins = np.concatenate(rows_by_frame), folds.origins[frame_folds]

    scores = {
        role: score_folds(forecasts, name, score_name, cumulative)[frame_folds]
        for role, name in (("forecast", model), ("baseline", baseline))
    }
    return {
        "name": series.name,
        "precision": get_time_precision(series),
        "open": get_open_intervals(series),
        "titles": {
            "forecast": forecasts.get_title(model),
            "baseline": f"Baseline: {forecasts.get_inline_title(baseline)}",
        },
        "scoreName": capitalize_first(get_metric_label(score_name)),
        "scoreAbout": METRICS[score_name].description,
        "folds": len(folds),
        "overview": pack_line(series, downsample_minmax(series.values, 1_200)),
        "history": pack_line(series, history),
        "points": {
            "x": pack_times(series, forecasts.target[rows]),
            "actual": pack_values(forecasts.actual[rows]),
            "forecast": pack_values(forecasts.get_predictions(model)[rows]),
            "baseline": pack_values(forecasts.get_predictions(baseline)[rows]),
            **pack_intervals(intervals, rows),
        },
        "frames": {
            "fold": (frame_folds + 1).tolist(),
            "edges": np.cumsum([0, *map(len, rows_by_frame)]).tolist(),
            "start": pack_times(series, folds.starts[frame_folds]),
            "origin": pack_times(series, origins),
            "left": pack_times(series, np.maximum(origins - steps_before, 0)),
            "right": pack_times(series, origins + steps_after),
            "coverage": _compute_cumulative_coverage(forecasts, intervals, end_rows),
            "scores": {role: [format_score(score_name, value) for value in values] for role, values in scores.items()},
            "running": {role: pack_values(values) for role, values in scores.items() if cumulative},
        },
    }


def _compute_cumulative_coverage(
    forecasts: ForecastTable, intervals: PredictionIntervals | None, end_rows: IntArray
) -> list[list[int]]:
    """Compute, per frame and level, the percentage of actual values up to that frame within the interval."""
    if intervals is None or not intervals.has_bounds.any():
        return []
    masks = [
        intervals.has_bounds,
        *(intervals.contains(forecasts.actual, level) for level in get_displayed_levels(intervals)),
    ]
    totals = np.array([np.append(0, np.cumsum(mask))[end_rows] for mask in masks]).T.tolist()
    return [
        [round(100 * covered / total) for covered in covered_counts] if total else []
        for total, *covered_counts in totals
    ]


def _select_frames_and_history(
    forecasts: ForecastTable, steps_before: int, steps_after: int, frame_limit_factor: int
) -> tuple[IntArray, IntArray]:
    """Return the folds that get a frame, and the series positions needed to draw their views."""
    series, origins = forecasts.history, forecasts.folds.origins
    max_frames = frame_limit_factor * min(
        _MAX_FRAMES, _MAX_FORECAST_POINTS // min(forecasts.folds.horizon, _MAX_POINTS_PER_VIEW)
    )
    first, last = int(origins[0]) - steps_before, int(origins[-1]) + steps_after
    point_count = int((last - first) * min(1, _MAX_POINTS_PER_VIEW / (steps_before + steps_after))) + 1
    if point_count <= _MAX_HISTORY_POINTS:
        return sample_evenly(len(origins), max_frames), downsample_range(series, first, last, point_count)
    frame_folds = sample_evenly(
        len(origins), min(max_frames, _MAX_HISTORY_POINTS // min(steps_before + steps_after, _MAX_POINTS_PER_VIEW))
    )
    views = [
        downsample_range(series, origin - steps_before, origin + steps_after, _MAX_POINTS_PER_VIEW)
        for origin in origins[frame_folds]
    ]
    return frame_folds, np.unique(np.concatenate(views))
