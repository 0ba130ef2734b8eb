"""Features: the validated specification of which features to build."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, Field

from ..data.series import Series
from ..utils.errors import Refusal
from ..utils.types import FrozenModel
from . import calendar, expanding, rolling
from .base import Feature
from .ewma import ExponentiallyWeightedMean
from .exog import make_exog_feature
from .fourier import MAX_FOURIER_ORDER, make_fourier_feature
from .lags import Lag
from .public_holidays import make_holiday_feature, normalize_region_code

MAX_LAG = 20_000
MAX_WINDOW = 2_000
MAX_CELLS = 250_000_000
_WIDTH_PROBE_LENGTH = 50_000  # too short to exceed MAX_CELLS, and long enough to count the columns


def _make_choice_validator(names: Collection[str]) -> AfterValidator:
    def validate_choice(name: str) -> str:
        if name not in names:
            raise ValueError(f"'{name}' is not one of {', '.join(names)}")
        return name

    return AfterValidator(validate_choice)


def _validate_rolling(text: str) -> str:
    statistic, _, window = text.partition(":")
    if statistic not in rolling.STATISTICS or not window.isdecimal():
        raise ValueError(f"it should be like mean:7, with one of {', '.join(rolling.STATISTICS)} and then a window")
    if not 2 <= int(window) <= MAX_WINDOW:
        raise Refusal(f"A rolling window can cover 2 to {MAX_WINDOW:,} steps, not {int(window):,}.", "--rolling")
    return f"{statistic}:{int(window)}"


def _validate_fourier(text: str) -> str:
    match = re.fullmatch(r"(\d{1,7}(?:\.\d{1,6})?):(\d{1,2})", text)
    if not match or not 1 <= int(match[2]) <= min(MAX_FOURIER_ORDER, float(match[1]) / 2):
        raise ValueError(
            f"it should be like 365.25:3, with 1 to {MAX_FOURIER_ORDER} waves and at least two steps to a wave"
        )
    return text


def _sort_unique(items: Iterable[Any]) -> tuple[Any, ...]:
    return tuple(sorted(set(items)))


_SortedUnique = AfterValidator(_sort_unique)
_ColumnName = Annotated[str, Field(max_length=1000), AfterValidator(str.strip)]
_LagEntry = Annotated[int, Field(ge=1, le=MAX_LAG)]
_RollingEntry = Annotated[str, AfterValidator(_validate_rolling)]
_ExpandingEntry = Annotated[str, _make_choice_validator(expanding.STATISTICS)]
_CalendarEntry = Annotated[str, _make_choice_validator(calendar.TITLES)]


class Features(FrozenModel):
    lags: Annotated[tuple[_LagEntry, ...], _SortedUnique] = Field(
        (), max_length=200, description="values this many steps ago, as 1,2,7"
    )
    rolling: Annotated[tuple[_RollingEntry, ...], _SortedUnique] = Field(
        (), max_length=40, description="mean, median, min, max, sum or std of the latest values, as mean:7,std:28"
    )
    expanding: Annotated[tuple[_ExpandingEntry, ...], _SortedUnique] = Field(
        (), description="mean, min, max or std of all values so far"
    )
    calendar: Annotated[tuple[_CalendarEntry, ...], _SortedUnique] = Field(
        (), description="weekend, weekday, hour, day (of month), month, season or trend"
    )
    ewm: Annotated[tuple[Annotated[int, Field(ge=2, le=MAX_LAG)], ...], _SortedUnique] = Field(
        (), max_length=20, description="exponentially weighted means with these spans, as 7,28"
    )
    fourier: Annotated[tuple[Annotated[str, AfterValidator(_validate_fourier)], ...], _SortedUnique] = Field(
        (), max_length=5, description="a cycle's length in steps and its number of waves, as 365.25:3"
    )
    holidays: Annotated[str, Field(max_length=100), AfterValidator(normalize_region_code)] | None = Field(
        None, description="public holidays of a country or region, as US or DE-BY"
    )
    columns: Annotated[tuple[_ColumnName, ...], _SortedUnique] = Field(
        (), max_length=50, description="another column, of which only past values are used"
    )
    known: Annotated[tuple[_ColumnName, ...], _SortedUnique] = Field(
        (), max_length=50, description="another column whose values you would know in advance"
    )

    def build(self, series: Series, length: int) -> list[Feature]:
        """Build the features of `series` for target positions below `length`."""
        if (
            length > _WIDTH_PROBE_LENGTH
            and (width := sum(feature.column_count for feature in self.build(series, _WIDTH_PROBE_LENGTH)))
            * len(series)
            > MAX_CELLS
        ):
            raise Refusal(
                f"{len(series):,} rows of {width:,} feature columns are more than {MAX_CELLS:,} cells. "
                "Use fewer features or a shorter date range."
            )
        return [feature for _, _, feature in self.iter_features(series, length)]

    def iter_features(self, series: Series, length: int) -> Iterator[tuple[str, object, Feature]]:
        """Yield (field name, entry, feature) for each feature."""
        for lag in self.lags:
            yield "lags", lag, Lag(series, lag)
        for text in self.rolling:
            statistic, window = text.split(":")
            yield "rolling", text, rolling.RollingStatistic(series, statistic, int(window))
        for statistic in self.expanding:
            yield "expanding", statistic, expanding.STATISTICS[statistic](series, statistic)
        for span in self.ewm:
            yield "ewm", span, ExponentiallyWeightedMean(series, span)
        times = series.get_times(np.arange(length)) if self.calendar or self.holidays else series.times
        for name in self.calendar:
            yield "calendar", name, calendar.make_calendar_feature(name, times)
        if self.holidays:
            yield "holidays", self.holidays, make_holiday_feature(self.holidays, times, series.calendar)
        for text in self.fourier:
            period, order = text.split(":")
            yield "fourier", text, make_fourier_feature(series, float(period), int(order), length)
        for field in ("columns", "known"):
            for name in getattr(self, field):
                yield field, name, make_exog_feature(series, name, field == "known", length)

    def drop_entry(self, field: str, entry: object) -> Features:
        entries = getattr(self, field)
        return self.with_settings(
            **{field: None if entries == entry else [other for other in entries if other != entry]}
        )

    def with_settings(self, **fields: object) -> Features:
        return Features.model_validate(self.model_dump() | fields)
