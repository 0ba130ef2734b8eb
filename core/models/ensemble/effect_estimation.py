"""Each series' regression on holidays, annual events, the business calendar and known columns."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...data.calendars import Calendar
from ...data.seasonal_cycles import SeasonalCycle
from ...features.exog import ExogColumn
from ...utils.cancellation import check_cancelled
from ...utils.types import FloatArray
from .calendar_selection import CalendarSelector
from .config import AutoConfig
from .differencing import NeighborFilter
from .effect_columns import EffectColumns
from .effects import RegressorEffects

_MIN_OBSERVATIONS = 14
_COMMON_ZERO_FRACTION = 0.2
_IRLS_ITERATIONS = 8


class EffectEstimator:
    def __init__(
        self,
        times: pd.Index,
        calendar: Calendar,
        cycles: Sequence[SeasonalCycle],
        holidays: pd.Series[str] | None,
        config: AutoConfig,
    ) -> None:
        self._length, self._columns = len(times), EffectColumns(times, calendar, holidays)
        self._period = next((cycle.steps for cycle in reversed(cycles) if not cycle.by_date), 1)
        self._selector = None
        has_business_calendar = calendar.repeats_weekly or calendar.unit in ("week", "month", "quarter")
        if config.use_calendar_effects and has_business_calendar and isinstance(times, pd.DatetimeIndex):
            self._selector = CalendarSelector(times, calendar, self._period, holidays, config.calendar_threshold)

    def fit(self, training: FloatArray, known: Sequence[Sequence[ExogColumn]]) -> RegressorEffects:
        """`training` is by series and position, and `known` by series and column."""
        effects = RegressorEffects(np.zeros((len(training), self._length)), np.full(len(training), np.nan))
        annual_events = self._columns.build_annual_events(training)
        for row, values in enumerate(training):
            check_cancelled()
            observed = values[~np.isnan(values)]
            if len(observed) < _MIN_OBSERVATIONS or np.ptp(observed) == 0:
                continue
            scaled = values
            if observed.min() >= 0:
                # Where zeros are common, the offset keeps their logarithm close to that of the smallest positive count.
                zero_weight = min(np.mean(observed == 0) / _COMMON_ZERO_FRACTION, 1)
                effects.offsets[row] = max(0.1 * observed.mean(), zero_weight * observed[observed > 0].min())
                scaled = np.log(values + effects.offsets[row])
            columns = [*annual_events[row], *self._columns.build_columns(scaled, known[row])]
            if self._selector:
                columns.extend(self._selector.select_columns(scaled).T)
            if columns:
                effects.sizes[row] = self._fit_sizes(scaled, np.array(columns).T)
        return effects

    def _fit_sizes(self, training: FloatArray, columns: FloatArray) -> FloatArray:
        """Regress `training` on `columns`, after filtering both, and return the total effect at each position."""
        is_observed = ~np.isnan(training)
        table = np.column_stack([columns[: len(training)], training])
        ranges, row_filter = np.ptp(table[is_observed], axis=0), NeighborFilter(is_observed, self._period)
        table = row_filter.apply(table)
        is_varying = np.abs(table[:, :-1]).max(axis=0, initial=0) > 1e-9 * ranges[:-1]
        varying = np.flatnonzero(is_varying & (ranges[:-1] > 0))
        if not len(varying) or not table[:, -1].any():
            return np.zeros(len(columns))
        coefficients = _fit_adaptive_ridge(table[:, varying], table[:, -1], 0.3 * ranges[-1] / ranges[varying])
        # Not a matrix product, whose rounding would depend on how far the columns extend.
        sizes = (np.ascontiguousarray(columns[:, varying]) * coefficients).sum(axis=1)
        training_sizes = sizes[: len(training)][is_observed]
        # Limit extrapolation beyond the range of effects in the training period.
        margin = 0.5 * np.ptp(training_sizes)
        sizes = np.clip(sizes, training_sizes.min() - margin, training_sizes.max() + margin)
        return np.asarray(sizes - np.median(training_sizes))


def _fit_adaptive_ridge(x: FloatArray, y: FloatArray, prior_scales: FloatArray) -> FloatArray:
    """Fit a Huber-weighted adaptive ridge, which shrinks insignificant coefficients to zero and spares the rest."""
    weights, sums_of_squares = np.ones(len(y)), np.einsum("ij,ij->j", x, x)
    penalties = 0.1 * sums_of_squares + np.var(y) / prior_scales**2
    for _ in range(_IRLS_ITERATIONS):
        weighted = x.T * weights
        coefficients = np.linalg.solve(weighted @ x + np.diag(penalties), weighted @ y)
        residuals = y - x @ coefficients
        scale = max(1.25 * np.abs(residuals).mean(), 1e-3 * np.abs(y).mean())
        weights = 1.5 * scale / np.maximum(np.abs(residuals), 1.5 * scale)
        clipped = residuals * weights
        # Autocorrelated residuals reduce the effective sample size.
        autocorrelation = np.clip(clipped[1:] @ clipped[:-1] / (clipped @ clipped or 1), 0, 0.9)
        variance = scale**2 * (1 + autocorrelation) / (1 - autocorrelation)
        penalties = 2 * variance / (coefficients**2 + 0.1 * variance / sums_of_squares) + variance / prior_scales**2
    return np.asarray(coefficients)
