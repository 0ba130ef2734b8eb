"""The interface that every model implements."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol

import numpy as np

from ..data.series import Series
from ..features.spec import Features
from ..splitters.folds import Folds
from ..utils.cache import Cache
from ..utils.cancellation import check_cancelled
from ..utils.errors import Failure, Refusal, capture_failure
from ..utils.types import BoolArray, FloatArray, IntArray

type FitProgress = Callable[[float], None]  # receives the fraction that is done; may raise to cancel
Point = Literal["mean", "median"]


class Coefficients(NamedTuple):
    """A linear model's coefficients, each multiplied by its feature's standard deviation."""

    values: FloatArray  # a row per fit
    origins: IntArray
    columns: list[str]


class CalibrationForecasts(NamedTuple):
    """Forecasts from origins before and between the requested ones, whose residuals calibrate the intervals."""

    origins: IntArray
    values: FloatArray
    medians: FloatArray | None = None  # as in `Predictions`


class NativeIntervals(NamedTuple):
    bounds: dict[float, FloatArray]  # by level: lower and upper bounds by fold and step, relative to the median
    weights: FloatArray | None = None  # by fold, their weight against calibrated intervals, if the two are mixed
    persistence: FloatArray | None = None  # by fold, the share of variance that lasts through the whole horizon


@dataclass(frozen=True, eq=False)
class Predictions:
    """One model's forecasts from every origin."""

    values: FloatArray  # a row per fold and a column per step past its origin; NaN where the fold failed
    failures: Mapping[int, str] = field(default_factory=dict)  # fold -> why
    form: str = ""  # the structure that the model selected, such as ARIMA(0,1,1)
    coefficients: Coefficients | None = None
    remarks: tuple[str, ...] = ()  # worded alike for every series
    calibration: CalibrationForecasts | None = None  # if the model made them while forecasting
    native_intervals: NativeIntervals | None = None
    medians: FloatArray | None = None  # if the model has a distribution of its own, whose means are `values`

    @staticmethod
    def failed(folds: Folds, reason: str) -> Predictions:
        return Predictions(np.full((len(folds), folds.steps), np.nan), dict.fromkeys(range(len(folds)), reason))


class ForecastTask(NamedTuple):
    series: Series
    folds: Folds  # empty if the series is only training data


class Forecaster(ABC):
    """The interface of local, global and pretrained models. Instances are frozen, and serve as cache keys."""

    @property
    def is_global(self) -> bool:
        """Whether it learns across series, and so must get the whole panel in one call."""
        return True

    @property
    def batches_per_call(self) -> int:
        """How many independent series to pass in one call, if it is quicker with several."""
        return 1

    @abstractmethod
    def predict(self, tasks: Sequence[ForecastTask], progress: FitProgress, cache: Cache) -> list[Predictions]:
        """Return predictions for each task, reading no series' values after the time of an origin.

        `cache` is for intermediate results that several calls can share.
        """


class LocalModel(Hashable, Protocol):
    """A frozen model of one series."""

    def forecast(self, series: Series, folds: Folds, progress: FitProgress) -> Predictions:
        """Forecast `folds.steps` ahead of each origin, reading nothing after it."""


@dataclass(frozen=True)
class LocalForecaster(Forecaster):
    model: LocalModel

    @property
    def is_global(self) -> bool:
        return False

    def predict(self, tasks: Sequence[ForecastTask], progress: FitProgress, cache: Cache) -> list[Predictions]:
        return [self._predict_task(task, progress) for task in tasks]

    def _predict_task(self, task: ForecastTask, progress: FitProgress) -> Predictions:
        check_cancelled()
        result = capture_failure(self.model.forecast, *task, progress) if len(task.folds) else Failure("")
        return Predictions.failed(task.folds, result.message) if isinstance(result, Failure) else result


@dataclass(frozen=True)
class ModelContext:
    """What a model may take from the recipe besides its own arguments."""

    season: int
    features: Features
    log: bool = False
    difference: int = 0
    window: int | None = None
    revision: str | None = None


@dataclass(frozen=True)
class ModelSpec:
    title: str
    description: str
    build: Callable[[str, ModelContext], LocalModel | Forecaster]  # from the text after the colon in its name
    example: str = ""  # of that text, if it takes any
    argument_label: str = ""  # the label of that text
    uses_features: bool = False
    uses_known: bool = False  # known columns and holidays, but no other features
    seasonal: bool = False  # counts steps per season, so it needs `LocalTimeAdapter`
    is_proper_name: bool = False  # keeps its capitals inside a sentence
    baseline: bool = False  # never transformed, so that it stays a fixed reference


def parse_positive_int(text: str, most: int) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= most:
        raise Refusal(f"'{text}' should be a whole number from 1 to {most:,}", "--model")
    return int(text)


def list_too_short_folds(short: BoolArray, series: Series, needed: int) -> dict[int, str]:
    reason = (
        f"It needs at least {series.calendar.format_steps(needed)} to learn from. Give it more data or a simpler form."
    )
    return dict.fromkeys(np.flatnonzero(short).tolist(), reason)
