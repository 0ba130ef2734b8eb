"""Data for the cross-validation folds chart, and the table of folds."""

from typing import Any

import numpy as np
import pandas as pd

from ...forecasts.table import ForecastTable
from ...metrics.scores import score_folds
from ...utils.types import IntArray
from .client_serialization import pack_line, pack_times
from .coordinates import get_x_values
from .downsampling import downsample_range
from .player import build_replay_data

_FRAME_LIMIT_FACTOR = 7  # allows one frame for each of 5,000 folds with a short horizon


def build_folds_chart_data(
    forecasts: ForecastTable, model: str, baseline: str, score_name: str, cutoff: int
) -> dict[str, Any]:
    data = build_replay_data(
        forecasts, model, baseline, score_name, cumulative=False, frame_limit_factor=_FRAME_LIMIT_FACTOR
    )
    series = forecasts.history
    folds = forecasts.folds
    frame_folds = np.array(data["frames"]["fold"]) - 1
    boundaries = {"waited": folds.holdout_starts - 1, "first": folds.holdout_starts, "last": folds.holdout_ends}
    data["frames"] |= {name: pack_times(series, positions[frame_folds]) for name, positions in boundaries.items()}
    data["frames"]["learned"] = _count_training_values(forecasts)[frame_folds].tolist()
    # Zoom in if the folds cover a small part of the series, but keep the start of a sliding window visible.
    validation_length = cutoff - int(folds.origins[0])
    first = (
        int(folds.starts[0]) - validation_length // 2
        if folds.starts[-1]
        else int(folds.origins[0]) - 3 * validation_length
    )
    last = cutoff + max(validation_length, (cutoff - max(first, 0)) // 4)
    return data | {
        "overview": pack_line(series, downsample_range(series, first, last, 1_600)),
        "cutoff": float(get_x_values(series, np.array([cutoff]))[0]),
        "hasGap": bool(folds.gap),
    }


def _count_training_values(forecasts: ForecastTable) -> IntArray:
    observed_bounds = np.searchsorted(forecasts.history.observed, [forecasts.folds.starts, forecasts.folds.origins + 1])
    return np.asarray(observed_bounds[1] - observed_bounds[0])


def build_folds_table(forecasts: ForecastTable, score_name: str) -> pd.DataFrame:
    series, folds = forecasts.history, forecasts.folds
    return pd.DataFrame(
        {
            "Fold": np.arange(len(folds)) + 1,
            "Trains from": series.format_iso(folds.starts),
            "Trains to": series.format_iso(folds.origins),
            "Training values": _count_training_values(forecasts),
            "Holdout from": series.format_iso(folds.holdout_starts),
            "Holdout to": series.format_iso(folds.holdout_ends),
            **{
                f"{score_name}, {forecasts.get_title(name)}": score_folds(forecasts, name, score_name)
                for name in forecasts.models
            },
        }
    )
