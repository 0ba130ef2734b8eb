"""AR(p): linear regression on the last p values."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from ..data.series import Series
from ..features.design_matrix import DesignMatrix
from ..features.spec import Features
from ..splitters.folds import Folds
from .base import FitProgress, ModelSpec, Predictions, parse_positive_int
from .linear import Linear

MAX_ORDER = 200
_MAX_SELECTION_ROWS = 20_000


@cache
def _make_lag_features(order: int) -> Features:
    return Features(lags=tuple(range(1, order + 1)))


@dataclass(frozen=True)
class Autoregression:
    order: int | None
    season: int = 1

    def forecast(self, series: Series, folds: Folds, progress: FitProgress) -> Predictions:
        order = self.order or self._select_order(series, int(folds.starts[0]), int(folds.origins[0]))
        predictions = Linear(_make_lag_features(order)).forecast(series, folds, progress)
        return predictions if self.order else replace(predictions, form=f"AR({order})")

    def _select_order(self, series: Series, start: int, origin: int) -> int:
        """Return the order with the lowest AIC, evaluating every order on the same targets."""
        observed_count = int(np.count_nonzero(~np.isnan(series.values[start : origin + 1])))
        # Schwert's rule, increased to cover one seasonal period.
        max_order = max(round(12 * (observed_count / 100) ** 0.25), self.season + 1 if self.season <= 60 else 0)
        max_order = min(max_order, observed_count // 4)
        if max_order < 2:
            return 1
        design = DesignMatrix(series, _make_lag_features(max_order).build(series, origin + 1))
        targets = design.get_target_positions(origin)
        rows = design.build_rows(targets[targets >= start][-_MAX_SELECTION_ROWS:])
        # The last column of R holds each lag's sequential sum of squares, so one QR gives the SSE of every order.
        explained_squares = np.asarray(np.linalg.qr(rows - rows.mean(axis=0), mode="r"))[:, -1] ** 2
        sse = np.cumsum(explained_squares[::-1])[::-1]
        sse = np.maximum(sse[1:], sse[0] * 1e-20 + np.finfo(float).tiny)
        return int(np.argmin(len(rows) * np.log(sse) + 2 * np.arange(max_order))) + 1


AR = ModelSpec(
    "Autoregression",
    "A weighted sum of the latest values. It can choose how many.",
    lambda text, context: (
        Autoregression(parse_positive_int(text, MAX_ORDER)) if text else Autoregression(None, context.season)
    ),
    example="29",
    argument_label="Latest values to use",
)
