"""Inference of a series' daylight saving time (DST) rule and market holiday calendar from its history."""

from functools import cache
from typing import NamedTuple

import numpy as np
lazy import holidays

from ..utils.types import BoolArray, IntArray
from .calendars import DAY, MINUTE, get_weekday, to_ticks, to_times

# One time zone per DST rule. Only the transition times matter, not the UTC offsets.
ZONES = (
    *("Europe/Berlin", "Europe/London", "Europe/Athens", "America/New_York", "America/Mexico_City"),
    *("Australia/Sydney", "Pacific/Auckland"),
)
_MARKETS = "XNYS XFED XSIF XCME XTSE BVMF XLON XECB XETR XSWX XSTO XJPX XKRX XHKG XSHG XNSE XSES XASX XJSE"
_LOOKBACK_DAYS = 730
_MIN_HOLIDAYS = 4
_MAX_MISSING_FRACTION = 0.15


class DstRule(NamedTuple):
    zone: str
    offset_minutes: int  # added to the offsets of `zone`, for another time zone with the same DST rule

    def get_offsets(self, instants: IntArray) -> IntArray:
        shifted = instants + self.offset_minutes * MINUTE
        local = to_times(shifted).tz_localize("UTC").tz_convert(self.zone).tz_localize(None)
        return np.asarray((to_ticks(local) - shifted) // MINUTE + self.offset_minutes)


def infer_dst_rule(ticks: IntArray, offsets: IntArray) -> DstRule | None:
    """Return the DST rule that reproduces every transition in `offsets`, or None."""
    if not len(changes := np.flatnonzero(np.diff(offsets))):
        return None
    sample_indices = np.concatenate([changes, changes + 1, np.linspace(0, len(ticks) - 1, 30).astype(np.int64)])
    instants = ticks[sample_indices] - offsets[sample_indices] * MINUTE
    for zone in ZONES:
        rule = DstRule(zone, int(offsets.min() - DstRule(zone, 0).get_offsets(instants).min()))
        if (rule.get_offsets(instants) == offsets[sample_indices]).all():
            return rule
    return None


def infer_market(ticks: IntArray, observed: BoolArray) -> str | None:
    """Return the market with the most holidays among those whose recent holidays are missing values, or None."""
    days = ticks // DAY
    recent = days > days[-1] - _LOOKBACK_DAYS
    recent_days = np.unique(days[recent])
    missing_days = np.setdiff1d(recent_days, days[recent & observed])
    if not _MIN_HOLIDAYS <= len(missing_days) <= _MAX_MISSING_FRACTION * len(recent_days):
        return None
    holidays_by_market = {
        market: np.intersect1d(get_market_holidays(market, recent_days[0], recent_days[-1]), recent_days)
        for market in _MARKETS.split()
    }
    holiday_counts = {
        market: len(market_holidays)
        for market, market_holidays in holidays_by_market.items()
        if len(market_holidays) and np.isin(market_holidays, missing_days).mean() >= 0.95
    }
    best = max(holiday_counts, key=holiday_counts.__getitem__, default=None)
    return best if best and holiday_counts[best] >= max(_MIN_HOLIDAYS, len(missing_days) / 3) else None


def get_market_holidays(market: str, first_day: int, last_day: int) -> IntArray:
    """Return the weekday holidays of `market`, as days since 1970, in the years of `first_day` to `last_day`."""
    years = to_times(np.array([first_day, last_day]) * DAY).year
    return np.concatenate([_get_market_holidays_in_year(market, year) for year in range(years[0], years[1] + 1)])


@cache
def _get_market_holidays_in_year(market: str, year: int) -> IntArray:
    days = np.array(list(holidays.financial_holidays(market, years=year)), dtype="datetime64[D]").view(np.int64)
    return np.asarray(days[get_weekday(days * DAY) < 5])
