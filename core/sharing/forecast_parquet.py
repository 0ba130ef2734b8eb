"""Parquet serialization of a `ForecastTable`. Snapshots store this format, so a change needs a migration.

There is a row per series, model, origin and time. Rows with an empty model hold the series' history, and those at an
origin also hold the start of its training window.
"""

import io
from typing import Any

import numpy as np
import pandas as pd

from ..forecasts.intervals import PredictionIntervals
from ..forecasts.table import ForecastTable, SeriesBlock
from ..forecasts.table_components import ForecastIndex, ModelColumn
from ..splitters.folds import Folds
from .series_frame import series_from_frame, series_to_frame


def forecasts_to_parquet(forecasts: ForecastTable) -> bytes:
    frames, series_metadata = [], []
    for index, (rows, columns) in enumerate(forecasts.blocks):
        (history, metadata), folds = series_to_frame(rows.history), rows.folds
        refitted = np.isin(np.arange(len(folds)), folds.refits)
        fold_columns = pd.DataFrame({"trains from": folds.starts, "refitted": refitted.astype(float)}, folds.origins)
        frames.append(history.join(fold_columns).assign(series=index, model=""))
        index_columns = {"origin": rows.history.times[rows.origin], "time": rows.history.get_times(rows.target)}
        for name, column in columns.items():
            bounds = column.intervals.bounds if column.intervals else {}
            value_columns = {"value": rows.actual, "forecast": column.values, **bounds}
            frames.append(pd.DataFrame(index_columns | value_columns).assign(series=index, model=name))
        fold_metadata = {name: getattr(folds, name) for name in ("horizon", "gap", "end", "part")}
        models = {name: _get_column_metadata(column) for name, column in columns.items()}
        series_metadata.append(metadata | {"season": rows.season, "folds": fold_metadata, "models": models})
    frame = pd.concat(frames, ignore_index=True)
    frame.attrs = {"series": series_metadata}
    return frame.to_parquet(compression="zstd", index=False)


def forecasts_from_parquet(data: bytes) -> ForecastTable:
    frame = pd.read_parquet(io.BytesIO(data))
    series_metadata, frame.attrs = frame.attrs["series"], {}
    groups, blocks = dict(list(frame.groupby(["series", "model"]))), []
    for index, metadata in enumerate(series_metadata):
        history = groups[index, ""].reset_index(drop=True)
        fold_columns = history.dropna(subset="trains from")
        origins = np.asarray(fold_columns.index, dtype=np.int64)
        starts = np.asarray(fold_columns["trains from"], dtype=np.int64)
        folds = Folds(origins, starts, refits=np.flatnonzero(fold_columns["refitted"]), **metadata["folds"])
        columns = {
            name: _restore_column(groups.get((index, name), frame[:0]), column_metadata)
            for name, column_metadata in metadata["models"].items()
        }
        rows = ForecastIndex(series_from_frame(history, metadata), folds, metadata["season"])
        blocks.append(SeriesBlock(rows, columns))
    return ForecastTable(tuple(blocks))


def _get_column_metadata(column: ModelColumn) -> dict[str, Any]:
    intervals = column.intervals and [list(column.intervals.lower), column.intervals.remark, column.intervals.failure]
    labels = [column.title, column.inline_title, column.form, column.heading, *column.remarks]
    return {"words": labels, "failures": column.failures, "ranges": intervals}


def _restore_column(group: pd.DataFrame, metadata: dict[str, Any]) -> ModelColumn:
    title, inline_title, form, heading, *remarks = metadata["words"]
    intervals = None
    if metadata["ranges"]:
        levels, remark, failure = metadata["ranges"]
        lower, upper = ({level: group[f"{side}-{level}"].to_numpy() for level in levels} for side in ("lo", "hi"))
        intervals = PredictionIntervals(lower, upper, remark, failure)
    failures = {int(fold): reason for fold, reason in metadata["failures"].items()}
    predictions = group["forecast"].to_numpy()
    return ModelColumn(predictions, title, inline_title, failures, form, tuple(remarks), heading, intervals)
