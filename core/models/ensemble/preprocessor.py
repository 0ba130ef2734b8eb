"""A block's transform, effects and features as of one fit, which serve its origins until the next fit."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...data.calendars import DAY, Calendar, to_ticks
from ...data.seasonal_cycles import SeasonalCycle
from ...features.exog import ExogColumn, encode_exog_column
from ...features.public_holidays import get_holidays_for_times
from ...utils.cancellation import check_cancelled
from ...utils.types import BoolArray, FloatArray, IntArray
from .asinh_transformer import AsinhTransformer
from .blocks import SeriesBlock
from .config import AutoConfig
from .effect_estimation import EffectEstimator
from .feature_builder import FeatureBuilder, Regressors
from .learners import LEARNER_COUNT, GlobalLearners, TrainingSet, build_training_sets
from .pairs import Pairs

_MAX_HISTORY_LENGTH = 30_000
_CHUNK_PAIRS = 30_000


class PreprocessorSettings(NamedTuple):
    cycles: tuple[SeasonalCycle, ...]
    known: tuple[str, ...]
    holidays: str | None
    window: int | None
    config: AutoConfig


def get_training_positions(values: FloatArray, training_end: int, window: int | None) -> IntArray:
    """Return the observed positions of one series that a fit may train on."""
    start = max(training_end - _MAX_HISTORY_LENGTH, 0)
    positions = start + np.flatnonzero(~np.isnan(values[start : training_end + 1]))
    return positions[-window:] if window else positions


class BlockPreprocessor:
    """It holds no reference to its block, so that a worker can return it without the series."""

    def __init__(self, block: SeriesBlock, fit_index: int, last_origin: int, settings: PreprocessorSettings) -> None:
        """Fit on the positions up to the cutoff of `fit_index`, and build features up to `last_origin`."""
        cycles, config, training_end = settings.cycles, settings.config, block.get_training_end(fit_index)
        self._start = start = max(training_end - _MAX_HISTORY_LENGTH, 0)
        self._steps, self._values = block.folds.steps, block.values[:, start : last_origin + 1]
        times = block.longest.get_times(np.arange(start, last_origin + self._steps + 1))
        self._training = np.full((len(block), training_end + 1 - start), np.nan)
        for row, values in enumerate(block.values):
            positions = get_training_positions(values, training_end, settings.window)
            self._training[row, positions - start] = values[positions]

        known = [_encode_known_columns(block, row, settings.known, start, len(times)) for row in range(len(block))]
        holidays = get_holidays_for_times(settings.holidays, times) if settings.holidays else None
        calendar = block.longest.calendar
        self._effects = EffectEstimator(times, calendar, cycles, holidays, config).fit(self._training, known)
        known_values = np.reshape([[column.values for column in row] for row in known], (len(block), -1, len(times)))
        calendar_features = _build_calendar_features(times, calendar, holidays)
        regressors = Regressors(times, calendar_features, known_values.swapaxes(0, 1), self._effects)
        check_cancelled()
        self._transformer = AsinhTransformer(np.zeros((len(block), 1)))
        if config.use_asinh:
            self._transformer = AsinhTransformer.fit(self._training, cycles[0].steps if cycles else 1)
        is_multiplicative = ~(self._values[:, : self._training.shape[1]] < 0).any(axis=1)
        self._builder = FeatureBuilder(self._values, cycles, regressors, self._transformer, is_multiplicative, config)

    def sample_training_sets(self, seeds: Sequence[int], rows_per_value: float, steps: int) -> dict[int, TrainingSet]:
        """Draw targets with a density that rises linearly with time, each from 1 to `steps` steps ahead."""
        builder, samples = self._builder, []
        for row, seed in enumerate(seeds):
            rng, positions = np.random.default_rng(seed), np.flatnonzero(~np.isnan(self._training[row]))
            row_count = round(rows_per_value * len(positions))
            quantiles = np.sqrt((np.arange(row_count) + rng.uniform(size=row_count)) / max(row_count, 1))
            targets = positions[(quantiles * len(positions)).astype(np.int64)]
            origins = targets - rng.integers(1, steps + 1, row_count)
            first_origin = np.argmax(~np.isnan(self._values[row])) + builder.level_window
            is_valid = (origins >= first_origin) & (builder.scale[row, np.maximum(origins, 0)] > 0)
            if is_valid.any():
                samples.append(np.array([np.full(row_count, row), origins, targets])[:, is_valid])
        if not samples:
            return {}
        pairs, boundaries = Pairs(*np.hstack(samples)), np.cumsum([0, *(sample.shape[1] for sample in samples)])
        actuals, transformer = self._values[pairs.rows, pairs.targets], self._transformer.select_rows(pairs.rows)
        training_sets = build_training_sets(builder.build_matrix(pairs), actuals, transformer, boundaries)
        return dict(zip(pairs.rows[boundaries[:-1]].tolist(), training_sets, strict=True))

    def forecast(self, origins: IntArray, learners: GlobalLearners | None) -> FloatArray:
        """Return every member's forecasts, by member, series, origin and step."""
        chunks, rows = [], np.arange(len(self._values))[:, None, None]
        chunk_count = min(len(rows) * len(origins) * self._steps // _CHUNK_PAIRS + 1, len(origins))
        for chunk in np.array_split(origins[:, None] - self._start, chunk_count):
            check_cancelled()
            pairs = Pairs(rows, chunk, chunk + np.arange(1, self._steps + 1))
            matrix, learned = self._builder.build_matrix(pairs), np.full((LEARNER_COUNT, *pairs.shape), np.nan)
            if learners:
                learned = learners.predict(matrix, self._transformer.select_rows(rows))
            chunks.append(np.concatenate([matrix.local_forecasts, learned]))
        return np.concatenate(chunks, axis=2)

    def get_closure_and_shift_masks(self, origins: IntArray) -> BoolArray:
        """Return two masks by series and origin: a regressor accounts for a closure; the level has lately shifted."""
        return np.array(
            [mask[:, origins - self._start] for mask in (self._effects.is_closed, self._builder.is_shifted)]
        )


def _encode_known_columns(
    block: SeriesBlock, row: int, names: Sequence[str], start: int, length: int
) -> list[ExogColumn]:
    """Return `length` values of each column from position `start` of the block, with NaN before the series starts."""
    padding, columns = int(block.starts[row]), []
    for name in names:
        values, labels = encode_exog_column(block.tasks[row].series, name, max(start + length - padding, 0))
        columns.append(ExogColumn(np.append(np.full(padding, np.nan), values)[start : start + length], labels))
    return columns


def _build_calendar_features(times: pd.Index, calendar: Calendar, holidays: pd.Series[str] | None) -> FloatArray:
    """Return rows for the weekday, the time of day, the day of the month, and a holiday at lags -1, 0 and 1."""
    if not calendar.repeats_weekly or not isinstance(times, pd.DatetimeIndex):
        return np.empty((0, len(times)))
    days, time_of_day = np.divmod(to_ticks(times), DAY)
    features = [times.day_of_week, time_of_day / DAY, times.day]
    if holidays is not None:
        features += [np.isin(days + lag, to_ticks(holidays.index) // DAY) for lag in (-1, 0, 1)]
    return np.array(features, dtype=np.float64)
