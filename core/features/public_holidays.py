"""Public holidays, from the `holidays` package."""

from functools import cache, lru_cache

import numpy as np
import pandas as pd
lazy import holidays
lazy from babel import Locale
lazy from holidays.registry import COUNTRIES

from ..data.calendars import MONTHS, Calendar
from ..utils.errors import Refusal
from .precomputed import PrecomputedFeature

# The GB calendar has only the holidays common to all four nations, which excludes Easter Monday.
_DEFAULT_SUBDIVISIONS = {"GB": "ENG"}


@cache
def list_countries() -> dict[str, str]:
    """Return country names by two-letter code, sorted by name."""
    names = Locale("en").territories
    return dict(
        sorted(((code, names.get(code, name)) for name, code, *_ in COUNTRIES.values()), key=lambda pair: pair[1])
    )


@cache
def list_regions(country: str) -> dict[str, str]:
    """Return the subdivision names of `country` by code."""
    return {
        code: [*names, code][0] for code, names in holidays.country_holidays(country).get_subdivision_aliases().items()
    }


def normalize_region_code(text: str) -> str:
    """Return the canonical code for a country or subdivision alias, such as uk, USA-ca or DE-Bayern."""
    country, _, region = text.strip().partition("-")
    code = next((codes[0] for _, *codes in COUNTRIES.values() if country.upper() in codes), None)
    if code is None:
        raise Refusal(f"No holidays are known for '{text}'. Give a code such as US, GB or DE-BY.", "--holidays")
    if not region:
        return str(code)
    aliases = holidays.country_holidays(code).get_subdivision_aliases()
    subdivision = next(
        (
            candidate
            for candidate, names in aliases.items()
            if region.casefold() in map(str.casefold, (candidate, *names))
        ),
        None,
    )
    if subdivision is None:
        available = ", ".join(aliases) or "none"
        raise Refusal(f"No holidays are known for '{text}'. The regions of {code} are: {available}.", "--holidays")
    return f"{code}-{subdivision}"


@lru_cache(maxsize=1_024)
def get_holidays_in_years(region_code: str, years: range) -> pd.Series[str]:
    """Return holiday names by date. `region_code` is a country or subdivision code, such as DE or DE-BY."""
    country, _, region = region_code.partition("-")
    names_by_date = holidays.country_holidays(country, subdiv=region or _DEFAULT_SUBDIVISIONS.get(country), years=years)
    return pd.Series(list(names_by_date.values()), pd.DatetimeIndex(list(names_by_date)), dtype=object).sort_index()


@cache
def get_supported_years(region_code: str) -> range:
    country_holidays = holidays.country_holidays(region_code.partition("-")[0])
    return range(country_holidays.start_year, country_holidays.end_year + 1)


def get_holidays_for_times(region_code: str, times: pd.Index) -> pd.Series[str]:
    """Return the holidays from the year before `times` to the year after."""
    if not isinstance(times, pd.DatetimeIndex):
        raise Refusal("Holidays need dates, and this series has only step numbers. Leave them out.", "--holidays")
    return get_holidays_in_years(region_code, range(times.min().year - 1, times.max().year + 2))


def make_holiday_feature(region_code: str, times: pd.Index, calendar: Calendar) -> PrecomputedFeature:
    """Make a feature that counts the holidays within each time step."""
    holiday_dates = get_holidays_for_times(region_code, times).index
    days = pd.DatetimeIndex(times).normalize()
    title = f"Holidays in {region_code}"

    def count_holidays(start: pd.DatetimeIndex, end: pd.DatetimeIndex) -> np.ndarray:
        return np.asarray(holiday_dates.searchsorted(end) - holiday_dates.searchsorted(start), dtype=np.float64)

    day = pd.Timedelta(days=1)
    if calendar.unit == "week":
        # A weekly timestamp can mark the start or the end of its week, so provide a column for each.
        step_length = 7 * calendar.every * day
        return PrecomputedFeature(
            title,
            np.array([count_holidays(days, days + step_length), count_holidays(days - step_length + day, days + day)]),
            ("from", "to"),
        )
    if calendar.unit in MONTHS:
        months = MONTHS[calendar.unit] * calendar.every
        start = days.to_period("M") - (months - 1 if calendar.month_day > 15 else 0)
        return PrecomputedFeature(title, count_holidays(start.to_timestamp(), (start + months).to_timestamp()))
    return PrecomputedFeature(title, count_holidays(days, days + day))


def get_region_name(region_code: str) -> str:
    country, _, region = region_code.partition("-")
    region = region or _DEFAULT_SUBDIVISIONS.get(country, "")
    return list_countries()[country] + (f" ({list_regions(country)[region]})" if region else "")
