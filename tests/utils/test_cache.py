import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from core import intervals, read
from core.models.base import Predictions
from core.samples import sample
from core.utils.cache import Cache, estimate_size
from core.utils.types import cached_readonly
from tests.support import make_seasonal_values, make_study


def test_the_least_recently_used_entry_is_evicted():
    cache, computed_keys = Cache(megabytes=1), []
    for key in "abcba":
        cache.get(key, lambda key=key: computed_keys.append(key) or np.zeros(50_000))
    assert computed_keys == ["a", "b", "c", "a"]


def test_concurrent_requests_for_a_key_compute_it_once():
    cache, calls, barrier = Cache(), [], threading.Barrier(8)

    def compute():
        calls.append(1)
        threading.Event().wait(0.05)
        return "done"

    def get_value(_):
        barrier.wait()
        return cache.get("key", compute)

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(get_value, range(8))) == {"done"}
    assert len(calls) == 1


def test_only_the_missing_keys_are_computed_and_those_done_before_a_cancellation_are_kept():
    def compute_until_cancelled(missing):
        yield missing
        raise KeyboardInterrupt

    cache = Cache()
    cache.get("b", lambda: "cached")
    with pytest.raises(KeyboardInterrupt):
        cache.get_many("abc", compute_until_cancelled)
    assert cache.get_many("abc", lambda missing: missing) == [[0, 2], "cached", 2]


def test_a_cancelled_computation_can_be_retried():
    def raise_interrupt():
        raise KeyboardInterrupt

    cache = Cache()
    with pytest.raises(KeyboardInterrupt):
        cache.get("key", raise_interrupt)
    assert cache.get("key", lambda: 1) == 1


def test_cached_arrays_are_read_only():
    study = make_study(make_seasonal_values(100))
    table = study.backtest()
    coefficients, prediction_intervals = table.columns["linear"].coefficients[0], intervals(study, table, "linear")
    series = Cache().get("read", lambda: read(sample("co2").path)).series
    for array in (coefficients, prediction_intervals.lower[80], series.values, series.filled):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0


def test_size_estimate_includes_nested_arrays():
    assert 80_000 <= estimate_size([Predictions(np.zeros(5_000)), {"a": (np.zeros(5_000),)}]) < 90_000


def test_lazy_value_of_one_instance_does_not_block_another():
    barrier = threading.Barrier(2)

    class LazyHolder:
        @cached_readonly
        def value(self):
            return barrier.wait(timeout=10)

    with ThreadPoolExecutor(2) as pool:
        assert sorted(pool.map(lambda holder: holder.value, [LazyHolder(), LazyHolder()])) == [0, 1]
