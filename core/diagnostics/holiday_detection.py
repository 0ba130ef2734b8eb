"""Detection of the public holiday calendars that match the training data."""

import numpy as np
import pandas as pd

from ..config.resolved import ResolvedConfig
from ..data.window_statistics import compute_nanmedian, take_or_nan
from ..features.public_holidays import get_holidays_in_years

# Smaller countries share most of their holidays with one of these, so they would only add near-duplicates.
_CANDIDATE_REGIONS = (
    "US GB-ENG DE FR ES IT CA AU NL BR MX JP IN CN KR PL SE NO DK FI BE AT CH PT IE NZ ZA AR CL CO TR RU UA CZ HU RO "
    "GR IL SA AE EG NG KE ID MY SG TH VN PH"
)
_MAX_DAYS = 4 * 365
_MIN_HOLIDAYS = 4
_MIN_Z_SCORE = 6  # high, to correct for the number of regions tested
_MAX_SUGGESTIONS = 3


def detect_holiday_calendars(config: ResolvedConfig) -> list[str]:
    """Return region codes, best match first. The list is empty if holidays are already set or none is significant."""
    series = config.series
    if config.features.holidays or not series.has_dates or not series.calendar.repeats_weekly:
        return []
    daily = pd.Series(series.values, series.times).iloc[: config.cutoff + 1].resample("D").mean().tail(_MAX_DAYS)
    values, steps = daily.to_numpy(), np.arange(len(daily))
    expected = compute_nanmedian(take_or_nan(np.append(values, np.nan), steps + 7 * weeks) for weeks in (-2, -1, 1, 2))
    deviations = (daily - expected)[pd.DatetimeIndex(daily.index).day_of_week < 5].dropna()
    if len(deviations) < 60 or not (scale := deviations.abs().quantile(0.68)):
        return []
    deviations = (deviations / scale).clip(-6, 6)
    years = range(daily.index[0].year, daily.index[-1].year + 1)
    holiday_deviations = {
        region: deviations.reindex(get_holidays_in_years(region, years).index).dropna()
        for region in _CANDIDATE_REGIONS.split()
    }
    z_scores = {
        region: abs(sample.sum()) / np.sqrt(len(sample))
        for region, sample in holiday_deviations.items()
        if len(sample) >= _MIN_HOLIDAYS
    }
    threshold = max(_MIN_Z_SCORE, 0.85 * max(z_scores.values(), default=0))
    ranking = sorted(z_scores, key=lambda region: -z_scores[region])
    return [region for region in ranking if z_scores[region] >= threshold][:_MAX_SUGGESTIONS]
