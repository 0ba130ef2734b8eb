"""The cache that all sessions share, and the keys of the results that the pages request from it."""

import os
from collections.abc import Callable, Hashable, Mapping
from functools import partial

from ..config.resolved import ResolvedConfig
from ..data.series import Series
from ..diagnostics.holiday_detection import detect_holiday_calendars
from ..utils.cache import Cache
from ..utils.errors import Refusal, catch_refusal

# Every key holds a digest of the data, so a session never receives results from a file that it lacks.
CACHE = Cache(megabytes=int(os.environ.get("HINDCAST_CACHE_MB") or 1_000))


def get_or_raise[T](key: Hashable, compute: Callable[[], T]) -> T:
    """Cache a `Refusal` too, because it takes as long to compute as a result."""
    result = CACHE.get(key, lambda: catch_refusal(compute))
    if isinstance(result, Refusal):
        raise result.detached()
    return result


def get_holiday_calendars(config: ResolvedConfig) -> list[str]:
    if not config.has_cutoff:
        return []
    key = "holidays", config.series.digest, config.cutoff, config.features.holidays
    return CACHE.get(key, partial(detect_holiday_calendars, config))


def get_lesson_result[T](name: str, run: Callable[..., T], choices: Mapping[str, object], series: Series | None) -> T:
    key = "lesson", name, *choices.values(), series and series.digest
    return CACHE.get(key, lambda: run(**choices, **({"user_series": series} if series else {})))


def get_game_series(sample_name: str, load: Callable[[], Series]) -> Series:
    return CACHE.get(("game", sample_name), load)
