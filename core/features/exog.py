"""Features from exogenous columns."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ..data.series import Series
from ..data.window_statistics import forward_fill
from ..utils.errors import Refusal
from ..utils.types import FloatArray
from .base import Feature, LagBuffer
from .precomputed import OneHotFeature, PrecomputedFeature

MAX_CATEGORIES = 30


class PastExogFeature(Feature):
    """An exogenous column whose future values are unknown. Every step uses its value at the origin."""

    def __init__(self, feature: PrecomputedFeature) -> None:
        self.title = feature.title
        self.labels = feature.labels
        self.categorical = feature.categorical
        self.warm_up, self._feature = feature.warm_up + 1, feature

    def compute(self, buffer: LagBuffer) -> FloatArray:
        return self._feature.get_values(buffer.origins)


def get_exog_column(series: Series, name: str) -> pd.Series[float]:
    if name not in series.exog:
        available = ", ".join(map(str, series.exog.columns[:20])) or "none"
        raise Refusal(f"There is no other column '{name}'. The file has: {available}.", "--columns")
    return series.exog[name]


class ExogColumn(NamedTuple):
    values: FloatArray  # forward filled; NaN before the first value
    labels: tuple[str, ...]  # if not empty, `values` are indices into it


def encode_exog_column(series: Series, name: str, length: int) -> ExogColumn:
    column, values = get_exog_column(series, name).array[:length], np.full(length, np.nan)
    if not isinstance(column.dtype, pd.CategoricalDtype):
        values[: len(column)] = column
        return ExogColumn(forward_fill(values, np.nan), ())
    # Encode in order of first appearance, so that later rows cannot change which categories get a column.
    codes, labels = column.factorize()
    values[: len(column)] = np.where(codes < 0, np.nan, codes)
    return ExogColumn(forward_fill(values, np.nan), tuple(map(str, list(labels)[:MAX_CATEGORIES])) or ("none",))


def make_exog_feature(series: Series, name: str, is_known: bool, length: int) -> Feature:
    values, labels = encode_exog_column(series, name, length)
    title = f"{name}, known ahead" if is_known else f"{name}, last seen"
    feature = OneHotFeature(title, values, labels) if labels else PrecomputedFeature(title, values)
    feature.warm_up = int(np.isnan(values).sum())
    # The final category count is unknown at the origin, so it must not raise the minimum number of training rows.
    feature.parameter_count = 1
    return feature if is_known else PastExogFeature(feature)
