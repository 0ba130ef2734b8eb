"""An LRU cache bounded by memory, in which concurrent requests for one key compute it once.

Every caller gets the same object, so its arrays are made read-only.
"""

import threading
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from typing import Any

import pandas as pd
from cachetools import LRUCache

from .cancellation import check_cancelled
from .types import get_members, make_read_only

_POLL_INTERVAL_SECONDS = 0.2
_MISSING = object()


def estimate_size(value: object) -> int:
    """Return roughly the bytes that `value` holds."""
    if hasattr(value, "nbytes"):
        return int(value.nbytes)
    if isinstance(value, pd.DataFrame):
        return 8 * value.size
    if isinstance(value, (str, bytes)):
        return len(value)
    return 200 + sum(map(estimate_size, get_members(value)))


class Cache:
    def __init__(self, megabytes: float = 500) -> None:
        self._store: LRUCache[Hashable, Any] = LRUCache(megabytes * 2**20, getsizeof=estimate_size)
        self._pending: set[Hashable] = set()
        self._condition = threading.Condition()

    def __contains__(self, key: Hashable) -> bool:
        return key in self._store

    def get[T](self, key: Hashable, compute: Callable[[], T]) -> T:
        return self.get_many([key], lambda missing: [compute()])[0]

    def get_many[T](self, keys: Sequence[Hashable], compute: Callable[[list[int]], Iterable[T]]) -> list[T]:
        """Return a value per key. `compute` gets the positions of the missing keys, and yields their values in order.

        Each value is stored as it arrives, so cancelled work resumes where it stopped.
        """
        values, missing = self._claim(keys)
        if not missing:
            return values
        try:
            for position, value in zip(missing, compute(missing), strict=True):
                values[position] = make_read_only(value)
                with self._condition, suppress(ValueError):  # raised for a value larger than the whole cache
                    self._store[keys[position]] = value
        finally:
            with self._condition:
                self._pending.difference_update(keys[position] for position in missing)
                self._condition.notify_all()
        return values

    def _claim(self, keys: Sequence[Hashable]) -> tuple[list[Any], list[int]]:
        """Wait until no other thread is computing any of `keys`, then mark the missing ones as pending."""
        while True:
            check_cancelled()
            with self._condition:
                if self._pending.isdisjoint(keys):
                    values = [self._store.get(key, _MISSING) for key in keys]
                    missing = [position for position, value in enumerate(values) if value is _MISSING]
                    self._pending.update(keys[position] for position in missing)
                    return values, missing
                self._condition.wait(_POLL_INTERVAL_SECONDS)
