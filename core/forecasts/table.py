"""`ForecastTable`, from which every score, chart and export is derived."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from ..data.external_forecasts import is_external
from ..data.series import Series
from ..splitters.folds import Folds
from ..utils.errors import INTERNAL_ERROR, InternalError, Refusal
from ..utils.time_format import Timestamps, format_iso_concatenated
from ..utils.types import BoolArray, FloatArray, cached_readonly
from .intervals import Bounds, PredictionIntervals
from .table_components import ForecastIndex, ModelColumn


class SeriesBlock(NamedTuple):
    """One series' rows of the table."""

    rows: ForecastIndex
    columns: Mapping[str, ModelColumn]


def _concatenate(parts: list[Any]) -> Any:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def _mask_missing(columns: Mapping[str, ModelColumn], name: str, others: list[str]) -> ModelColumn:
    is_missing = np.any([np.isnan(columns[other].values) for other in others], axis=0)
    return replace(columns[name], values=np.where(is_missing, np.nan, columns[name].values))


def _concatenated_property[T](column: Callable[[ForecastIndex], T]) -> cached_readonly[T]:
    return cached_readonly(lambda table: _concatenate([column(block.rows) for block in table.blocks]))


def _collect_times(segments: list[tuple[ForecastIndex, slice]], positions: str, iso: bool) -> Any:
    """Return the times of the `origin` or `target` positions, as datetimes or as ISO 8601 text."""
    parts: list[Timestamps] = []
    for position, (rows, segment) in enumerate(segments):
        previous = segments[position - 1] if position else None
        # Looking times up is slow, most of all beyond the end, and aligned series usually have the same ones.
        is_repeat = (
            previous
            and previous[0].target is rows.target
            and previous[1] == segment
            and rows.history.has_same_times(previous[0].history)
        )
        parts.append(parts[-1] if is_repeat else rows.history.get_timestamps(getattr(rows, positions)[segment]))
    return format_iso_concatenated(parts) if iso else _concatenate([part.times for part in parts])


@dataclass(frozen=True, eq=False)
class ForecastTable:
    """A row per series, origin and target, and a column per model. It holds plain values, and no model."""

    blocks: tuple[SeriesBlock, ...]

    fold = _concatenated_property(lambda rows: rows.fold)
    steps_ahead = _concatenated_property(lambda rows: rows.steps_ahead)
    origin = _concatenated_property(lambda rows: rows.origin)
    target = _concatenated_property(lambda rows: rows.target)
    actual = _concatenated_property(lambda rows: rows.actual)
    mase_scale = _concatenated_property(lambda rows: rows.mase_scale)
    _tolerance = _concatenated_property(lambda rows: rows.tolerance)

    @staticmethod
    def from_series(rows: ForecastIndex, columns: Mapping[str, ModelColumn]) -> ForecastTable:
        return ForecastTable((SeriesBlock(rows, columns),))

    @staticmethod
    def concatenate(tables: Iterable[ForecastTable]) -> ForecastTable:
        """Stack tables that have the same models."""
        return ForecastTable(tuple(block for table in tables for block in table.blocks))

    def split_by_series(self) -> Iterator[ForecastTable]:
        """Yield a table for each series."""
        return (ForecastTable((block,)) for block in self.blocks)

    def select_models(self, *models: str) -> ForecastTable:
        return ForecastTable(
            tuple(SeriesBlock(rows, {name: columns[name] for name in models}) for rows, columns in self.blocks)
        )

    def align_models(self, *models: str) -> ForecastTable:
        """Return `models`, masked to the rows that all of this table's valid models forecast."""
        dropped = [name for name in self.valid_models if name not in models]
        return ForecastTable(
            tuple(
                SeriesBlock(rows, {name: _mask_missing(columns, name, dropped) for name in models})
                for rows, columns in self.blocks
            )
        )

    def with_quantiles(self, levels: Sequence[float], probabilities: Sequence[float]) -> ForecastTable:
        """Return the intervals at `levels` and the quantiles at `probabilities`, for each model that has intervals."""

        def convert_column(column: ModelColumn) -> ModelColumn:
            if not (intervals := column.intervals) or not intervals.distribution:
                return column
            return replace(column, intervals=intervals.with_distribution(intervals.distribution, levels, probabilities))

        return ForecastTable(
            tuple(
                SeriesBlock(rows, {name: convert_column(column) for name, column in columns.items()})
                for rows, columns in self.blocks
            )
        )

    @property
    def models(self) -> list[str]:
        return list(self.blocks[0].columns)

    def get_title(self, model: str) -> str:
        return self.blocks[0].columns[model].title

    def get_inline_title(self, model: str) -> str:
        return self.blocks[0].columns[model].inline_title

    def get_predictions(self, model: str) -> FloatArray:
        return np.asarray(_concatenate([block.columns[model].values for block in self.blocks]))

    def get_errors(self, model: str) -> FloatArray:
        """Return forecast minus actual. Rounding error counts as zero, so that it is never reported as a finding."""
        error = self.get_predictions(model) - self.actual
        return np.where(np.abs(error) <= self._tolerance, 0, error)

    def get_intervals(self, model: str) -> PredictionIntervals | None:
        """Return None if no series has any. A series that lacks a level has NaN bounds for it."""
        parts = [block.columns[model].intervals for block in self.blocks]
        if len(parts) == 1 or not any(parts):
            return parts[0]

        def join_bounds(field: str) -> dict[float, FloatArray]:
            by_series: list[Bounds] = [getattr(part, field) if part else {} for part in parts]
            return {
                key: np.concatenate(
                    [
                        bounds[key] if key in bounds else np.full(len(rows.fold), np.nan)
                        for bounds, (rows, _) in zip(by_series, self.blocks, strict=True)
                    ]
                )
                for key in sorted({key for bounds in by_series for key in bounds})
            }

        return PredictionIntervals(join_bounds("lower"), join_bounds("upper"), quantiles=join_bounds("quantiles"))

    @property
    def external_models(self) -> list[str]:
        """The valid models whose forecasts were made elsewhere."""
        return [name for name in self.valid_models if is_external(name)]

    @cached_property
    def valid_models(self) -> tuple[str, ...]:
        """The models that can be compared. One that failed in most folds would leave too few points for the rest."""
        limit = sum(len(rows.folds) for rows, _ in self.blocks) / 2
        return tuple(
            name for name in self.models if sum(len(columns[name].failures) for _, columns in self.blocks) <= limit
        )

    @cached_readonly
    def scored_mask(self) -> BoolArray:
        """The rows that every valid model forecast: the only ones scored."""
        mask = np.ones(len(self.fold), dtype=bool)
        for name in self.valid_models:
            mask &= ~np.isnan(self.get_predictions(name))
        return mask

    def table(self, ranges: bool = False, iso: bool = False, part: slice = slice(None)) -> pd.DataFrame:
        """Return rows `part` in the Nixtla libraries' form: unique_id, cutoff (the origin), ds, y, then each model."""
        segments = list(self._iter_segments(part))
        names = pa.array([rows.history.key or rows.history.name for rows, _ in segments], pa.large_string())
        series_indices = np.arange(len(segments)).repeat([len(rows.fold[segment]) for rows, segment in segments])
        columns = {
            "unique_id": pd.array(names.take(series_indices), dtype="str"),
            "cutoff": _collect_times(segments, "origin", iso),
            "ds": _collect_times(segments, "target", iso),
            "y": self.actual[part].copy(),
        }
        external = {name: self.blocks[0].columns[name].heading for name in self.models}
        # An external table's column keeps its name, unless that is taken.
        headings = {
            name: text if text and text not in (*external, *columns) else name for name, text in external.items()
        }
        columns |= {heading: self.get_predictions(name)[part].copy() for name, heading in headings.items()}
        for name, heading in headings.items():
            if ranges and (intervals := self.get_intervals(name)):
                columns |= {f"{heading}-{bound}": values[part].copy() for bound, values in intervals.bounds.items()}
        frame, required = pd.DataFrame(columns, copy=False), [headings[name] for name in external if external[name]]
        return frame.dropna(how="all", subset=required, ignore_index=True) if required else frame

    def _iter_segments(self, part: slice) -> Iterator[tuple[ForecastIndex, slice]]:
        """Yield each series' index, with the slice of its rows that lies in `part` of the table."""
        (first, end, _), start = part.indices(len(self.fold)), 0
        for rows, _ in self.blocks:
            stop = start + len(rows.fold)
            if start <= end and stop >= first:
                yield rows, slice(max(first - start, 0), min(stop, end) - start)
            start = stop

    # The rest is for a table of one series.

    @property
    def rows(self) -> ForecastIndex:
        if len(self.blocks) != 1:
            raise Refusal(f"This needs one series, and the table has {len(self.blocks):,}. Use split_by_series().")
        return self.blocks[0].rows

    @property
    def history(self) -> Series:
        return self.rows.history

    @property
    def folds(self) -> Folds:
        return self.rows.folds

    @property
    def columns(self) -> Mapping[str, ModelColumn]:
        return self.blocks[0].columns

    def describe_failure(self, model: str) -> str:
        """Return which folds the model failed in and why, or an empty string."""
        failures, intervals = self.columns[model].failures, self.get_intervals(model)
        if not failures:
            reason = intervals.failure if intervals else ""
            return reason and f"failed while its ranges were worked out. {reason}"
        failed = sorted(failures)
        if len(failed) == len(self.folds):
            return f"could not be fitted. {failures[failed[-1]]}"
        listed = ", ".join(str(fold + 1) for fold in failed[:5]) + ("…" if len(failed) > 5 else "")
        return f"failed in {len(failed):,} of {len(self.folds):,} folds ({listed}). {failures[failed[0]]}"

    def describe_failures(self, *models: str) -> list[str]:
        return [
            f"{self.get_title(name)} {text}" for name in models or self.models if (text := self.describe_failure(name))
        ]

    def require(self, *models: str) -> ForecastTable:
        """Refuse, with the reasons, unless one of these models (by default, any) can be scored."""
        if not len(self.folds):
            steps, span = self.history.calendar.format_steps, "horizon and gap" if self.folds.gap else "horizon"
            fixes = f"a shorter {span.replace('and', 'or')}, " if self.folds.steps > 1 else ""
            trained = steps(self.folds.end + self.folds.gap)
            raise Refusal(
                f"There is no room for a fold: the training part has {trained}, and the {span} of one "
                f"would take {self.folds.steps:,}, leaving too little to learn from. "
                f"Use {fixes}a later cutoff or more data."
            )
        if not set(models or self.models) & set(self.valid_models):
            reasons = " ".join(self.describe_failures(*models))
            raise InternalError(reasons) if INTERNAL_ERROR in reasons else Refusal(reasons)
        if not self.scored_mask.any():
            raise Refusal("No holdout has a value that every model forecast. Use a longer horizon or a shorter stride.")
        return self
