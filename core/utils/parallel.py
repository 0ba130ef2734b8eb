"""An ordered map that runs serially, on local worker processes or on a Dask cluster, with identical results."""

import os
import statistics
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from contextvars import ContextVar
from functools import cache, partial
from itertools import batched

lazy from distributed import Client
lazy from loky import cpu_count
lazy from threadpoolctl import threadpool_limits  # noqa: TID251

from .cancellation import check_cancelled
from .errors import Refusal
from .process_pool import SINGLE_THREAD_ENVIRONMENT, is_pool_running, map_on_pool, wait_for_result

# The estimated serial duration above which workers are used. Starting one takes 1 to 2 seconds.
_MIN_SECONDS_TO_START_POOL = 3
_MIN_SECONDS_TO_REUSE_POOL = 0.1
_MAX_SAMPLE_SIZE = 3
_MAX_SAMPLE_SECONDS = 2
_TARGET_BATCH_SECONDS = 0.25
_MIN_BATCH_COUNT = 8  # for load balancing; per thread on a cluster
_MAX_CLUSTER_BATCH_SIZE = 50
_CONNECT_TIMEOUT_SECONDS = 10

_jobs: ContextVar[int | None] = ContextVar("jobs", default=None)
_client: ContextVar[Client | None] = ContextVar("client", default=None)


@cache
def use_one_thread() -> None:
    """Limit BLAS and OpenMP to one thread, permanently and process-wide. Call it only in Hindcast's own processes.

    The thread count changes the order of floating-point summation, and so the last digits of results.
    """
    os.environ.update(SINGLE_THREAD_ENVIRONMENT)
    threadpool_limits(1)


@contextmanager
def use_workers(jobs: int | None, scheduler: str | None = None) -> Iterator[None]:
    """Run this thread's maps on `jobs` processes, or on the Dask cluster whose address is `scheduler`.

    With neither, a map uses every core if its first items show that to be faster.
    """
    with _connect_to_cluster(scheduler) if scheduler else nullcontext() as client, _client.set(client), _jobs.set(jobs):
        yield


def get_worker_limit() -> int | None:
    """Return this thread's `jobs`. None means every core."""
    return _jobs.get()


def map_parallel[Item, Result](function: Callable[[Item], Result], items: Sequence[Item]) -> Generator[Result]:
    """Yield `function(item)` for each item, in order. Close the generator to cancel. Nested maps run serially."""
    client = _client.get()
    with closing(_map_on_cluster(function, items, client) if client else _map_locally(function, items)) as batches:
        for results in batches:
            yield from results


def _run_batch[Item, Result](function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    results = []
    with use_workers(1):
        for item in items:
            check_cancelled()
            results.append(function(item))
    return results


def _map_locally[Item, Result](function: Callable[[Item], Result], items: Sequence[Item]) -> Generator[list[Result]]:
    """Time the first items in this process, to choose the batch size and whether to use workers."""
    jobs, run_batch = _jobs.get(), partial(_run_batch, function)
    min_seconds = _MIN_SECONDS_TO_REUSE_POOL if is_pool_running() else _MIN_SECONDS_TO_START_POOL
    durations: list[float] = []
    for item in items[:_MAX_SAMPLE_SIZE]:
        if sum(durations) > min(min_seconds, _MAX_SAMPLE_SECONDS):
            break
        start_time = time.perf_counter()
        results = run_batch([item])
        durations.append(time.perf_counter() - start_time)
        yield results
    if not (remaining := items[len(durations) :]):
        return
    # The first duration includes lazy imports.
    item_seconds = max(statistics.fmean(durations[1:] or durations), 1e-6)
    batches = _split_into_batches(remaining, _TARGET_BATCH_SECONDS / item_seconds, _MIN_BATCH_COUNT)
    process_count = jobs or (cpu_count() if item_seconds * len(remaining) > min_seconds else 1)
    yield from map_on_pool(run_batch, batches, worker_count=process_count - 1)


def _split_into_batches[Item](items: Sequence[Item], max_size: float, min_count: int) -> list[tuple[Item, ...]]:
    return list(batched(items, max(1, int(min(max_size, len(items) / min_count))), strict=False))


@contextmanager
def _connect_to_cluster(scheduler: str) -> Iterator[Client]:
    try:
        client = Client(scheduler, timeout=_CONNECT_TIMEOUT_SECONDS, set_as_default=False)
    except ImportError as error:
        raise Refusal(
            "Running on a cluster needs Dask. Install Hindcast with its extra: pip install '.[dask]'"
        ) from error
    except (OSError, ValueError) as error:
        raise Refusal(f"No Dask scheduler answers at {scheduler}.", "--scheduler") from error
    with closing(client):  # `with client` would make it the default client
        if not client.nthreads():
            raise Refusal(f"The Dask cluster at {scheduler} has no workers.", "--scheduler")
        yield client


def _map_on_cluster[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item], client: Client
) -> Generator[list[Result]]:
    thread_count = sum(client.nthreads().values()) or 1  # zero while the only worker restarts
    batches = _split_into_batches(items, _MAX_CLUSTER_BATCH_SIZE, _MIN_BATCH_COUNT * thread_count)
    executor = client.get_executor(pure=False)
    # A partial hides the batch from Dask's graph traversal. The scheduler stores it, and resubmits it if a worker dies.
    futures = deque(executor.submit(partial(_run_cluster_batch, function, batch)) for batch in batches)
    try:
        while futures:
            yield wait_for_result(futures[0])
            futures.popleft()
    finally:
        for future in reversed(futures):
            future.cancel()


def _run_cluster_batch[Item, Result](function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    use_one_thread()
    return _run_batch(function, items)
