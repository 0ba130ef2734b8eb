"""The ARIMA model, with stepwise order selection after Hyndman and Khandakar (2008)."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
lazy from statsmodels.tsa.seasonal import STL

from ..data.series import Series
from ..splitters.folds import Folds
from ..utils.errors import Refusal
from ..utils.types import FloatArray
from .arima_estimation import ArimaFit, ArimaOrder
from .base import FitProgress, ModelContext, ModelSpec, Predictions
from .information_criteria import compute_aicc
from .refitting import refit_with_warm_start, require_min_length

_MAX_SELECTION_LENGTH = 2_000
_MAX_ORDERS = (30, 2, 30, 3, 2, 3)
_MAX_SEASONAL_ARMA_PERIOD = 60


@dataclass(frozen=True)
class Arima:
    order: ArimaOrder | None
    season: int

    def forecast(self, series: Series, folds: Folds, progress: FitProgress) -> Predictions:
        return refit_with_warm_start(series, folds, progress, self.season, self.order or self.select_and_fit)

    def select_and_fit(self, values: FloatArray) -> ArimaFit:
        return self.select_order(values).fit(values)

    def select_order(self, values: FloatArray) -> ArimaOrder:
        """Select d and D by statistical tests, then the other orders by a stepwise search that minimizes the AICc."""
        require_min_length(values, 3)
        values, season = values[-max(_MAX_SELECTION_LENGTH, 4 * self.season) :], self.season
        seasonal_d = int(_is_strongly_seasonal(values, season))
        d = _estimate_difference_order(values[season:] - values[:-season] if seasonal_d else values, 2 - seasonal_d)
        base_order = ArimaOrder(0, d, 0, 0, seasonal_d, 0, season, constant=d + seasonal_d <= 1)
        max_seasonal_order = int(1 < season <= _MAX_SEASONAL_ARMA_PERIOD and len(values) >= 3 * season)
        aicc_by_order: dict[ArimaOrder, float] = {}

        def evaluate_order(order: ArimaOrder) -> float:
            if order not in aicc_by_order:
                aicc_by_order[order] = np.inf
                with suppress(Refusal):
                    fit = order.fit(values, tolerance=0.05)
                    # Reject near-unit roots, which fit well and forecast poorly.
                    if np.abs(fit.parameters).max(initial=0) < 0.995:
                        sample_size = len(values) - len(order.difference_polynomial) + 1
                        aicc_by_order[order] = compute_aicc(
                            fit.sse, sample_size, order.coefficient_count + order.constant
                        )
            return aicc_by_order[order]

        best_order = min(
            base_order,
            replace(base_order, p=1, seasonal_p=max_seasonal_order),
            replace(base_order, q=1, seasonal_q=max_seasonal_order),
            key=evaluate_order,
        )
        while True:
            for neighbor in _generate_neighbors(best_order, max_seasonal_order):
                if evaluate_order(neighbor) < evaluate_order(best_order):
                    best_order = neighbor
                    break
            else:
                return best_order


def _generate_neighbors(order: ArimaOrder, max_seasonal_order: int) -> Iterator[ArimaOrder]:
    for name, max_order in (("seasonal_q", max_seasonal_order), ("seasonal_p", max_seasonal_order), ("p", 4), ("q", 4)):
        for value in (getattr(order, name) - 1, getattr(order, name) + 1):
            if 0 <= value <= max_order:
                yield replace(order, **{name: value})
    if order.d + order.seasonal_d == 1:
        yield replace(order, constant=not order.constant)


def _is_strongly_seasonal(values: FloatArray, season: int) -> bool:
    if season == 1 or len(values) <= 2 * season or np.ptp(values) == 0:
        return False
    jump = season // 5 + 1
    decomposition = STL(
        values - values[0], season, seasonal=11, seasonal_deg=0, trend_jump=jump, low_pass_jump=jump
    ).fit(2)
    detrended_variance = np.var(decomposition.resid + decomposition.seasonal)
    return bool(detrended_variance > 1e-12 * np.var(values) and np.var(decomposition.resid) < 0.36 * detrended_variance)


def compute_kpss_statistic(values: FloatArray, lag_count: int) -> float:
    """Compute the KPSS test statistic for level stationarity.

    statsmodels' `kpss` warns about its p-value, and suppressing a warning would affect every thread.
    """
    centered = values - values.mean()
    covariances = sum(
        2 * (1 - lag / (lag_count + 1)) * (centered[lag:] @ centered[:-lag]) for lag in range(1, lag_count + 1)
    )
    return float(np.sum(centered.cumsum() ** 2) / len(values) / (centered @ centered + covariances))


def _estimate_difference_order(values: FloatArray, max_order: int) -> int:
    """Return the number of differences, up to `max_order`, after which KPSS accepts stationarity at the 5% level."""
    for order in range(max_order):
        if len(values) < 4 or np.ptp(values) <= 1e-12 * np.abs(values).max():
            return order
        if compute_kpss_statistic(values, int(3 * np.sqrt(len(values)) / 13)) < 0.463:
            return order
        values = np.diff(values)
    return max_order


def _build_arima(text: str, context: ModelContext) -> Arima:
    if not text:
        return Arima(None, context.season)
    parts = text.split(",")
    if len(parts) not in (3, 6) or not all(
        part.isdecimal() and int(part) <= max_order for part, max_order in zip(parts, _MAX_ORDERS, strict=False)
    ):
        raise Refusal(f"give the orders p,d,q or p,d,q,P,D,Q, at most {','.join(map(str, _MAX_ORDERS))}")
    p, d, q, seasonal_p, seasonal_d, seasonal_q = [*map(int, parts), 0, 0, 0][:6]
    return Arima(
        ArimaOrder(p, d, q, seasonal_p, seasonal_d, seasonal_q, context.season, d + seasonal_d == 0), context.season
    )


ARIMA = ModelSpec(
    "ARIMA",
    "Learns from the latest values and its own latest misses. Its orders are p,d,q, or six for a seasonal form.",
    _build_arima,
    example="2,1,1",
    argument_label="Orders",
    seasonal=True,
    is_proper_name=True,
)
