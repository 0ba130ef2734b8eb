"""In-process timing. The peers' environment imports this module, so it must run on Python 3.14 without Hindcast."""

import time
from collections.abc import Callable

_MAX_RUN_COUNT = 50
_SLOW_RUN_FACTOR = 7


def measure_best_time[T](function: Callable[[], T], budget_seconds: float = 1.5) -> tuple[float, T]:
    """Return the shortest duration of the runs that fit in `budget_seconds`, and the last result.

    There are at least two runs, unless the first exceeds the budget by `_SLOW_RUN_FACTOR`.
    """
    durations: list[float] = []
    while True:
        start_time = time.perf_counter()
        result = function()
        durations.append(time.perf_counter() - start_time)
        limit = budget_seconds * (_SLOW_RUN_FACTOR if len(durations) == 1 else 1)
        if sum(durations) >= limit or len(durations) == _MAX_RUN_COUNT:
            return min(durations), result
