"""Reusable worker processes. One map at a time owns them, so killing them affects no other thread."""

import atexit
import gc
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, wait
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import NamedTuple
lazy from multiprocessing import resource_tracker

lazy from loky import ProcessPoolExecutor

from .cancellation import check_cancelled

SINGLE_THREAD_ENVIRONMENT = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_IDLE_TIMEOUT_SECONDS = 300
_POLL_INTERVAL_SECONDS = 0.2
_FEEDER_JOIN_TIMEOUT_SECONDS = 5
_TASKS_PER_WORKER = 2  # so that a worker has a task queued while the parent runs one
_STARTUP_GC_THRESHOLD = 200_000
_DEFAULT_GC_THRESHOLD = gc.get_threshold()


class _IdlePool(NamedTuple):
    executor: Executor
    expiry_time: float


_pool_lock = threading.Lock()
_idle_pools: dict[int, _IdlePool] = {}  # by worker count


@atexit.register
def shut_down_idle_pools() -> None:
    """Runs before interpreter finalization, while loky can still release its semaphores."""
    while _idle_pools:
        _shut_down_executor(_idle_pools.popitem()[1].executor)


def is_pool_running() -> bool:
    """Return whether an earlier map left workers that have not reached their idle timeout."""
    return any(time.monotonic() < pool.expiry_time for pool in list(_idle_pools.values()))


def wait_for_result[Result](future: Future[Result]) -> Result:
    """Like `future.result()`, but cancellable."""
    check_cancelled()
    while wait([future], _POLL_INTERVAL_SECONDS).not_done:
        check_cancelled()
    return future.result()


def map_on_pool[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item], worker_count: int
) -> Generator[Result]:
    """Yield the results in order, from `worker_count` workers and this process. Run serially if the pool is in use."""
    if not worker_count or len(items) < 2 or not _pool_lock.acquire(blocking=False):
        yield from map(function, items)
        return
    try:
        done_count = 0
        for is_retry in (False, True):
            executor = _acquire_executor(worker_count)
            try:
                for result in _dispatch_tasks(executor, function, items[done_count:], worker_count):
                    done_count += 1
                    yield result
                return
            except BrokenExecutor as error:
                if is_retry:
                    raise BrokenExecutor("A worker process died twice. The machine may be out of memory.") from error
            finally:
                if done_count == len(items):
                    _idle_pools[worker_count] = _IdlePool(executor, time.monotonic() + _IDLE_TIMEOUT_SECONDS)
                else:
                    _shut_down_executor(executor)
    finally:
        _pool_lock.release()


def _acquire_executor(worker_count: int) -> ProcessPoolExecutor:
    if pool := _idle_pools.pop(worker_count, None):
        return pool.executor
    with _defer_signal_handlers():
        return ProcessPoolExecutor(
            worker_count,
            timeout=_IDLE_TIMEOUT_SECONDS,
            initializer=_initialize_worker,
            initargs=(os.getpid(),),
            env=SINGLE_THREAD_ENVIRONMENT,
        )


def _shut_down_executor(executor: ProcessPoolExecutor) -> None:
    """Kill the workers, and join the call queue's feeder thread, which loky does not.

    That daemon thread references the queue. If its reference is the last, it runs the finalizers of the queue's
    semaphores, and interpreter exit can stop it after it unlinks one and before it tells the resource tracker.
    """
    with _defer_signal_handlers():
        call_queue = executor._call_queue
        executor.shutdown(kill_workers=True)
        call_queue._terminate_broken()  # closes the pipe, on which the thread blocks if a task exceeds its buffer
        if call_queue._thread:
            call_queue._thread.join(_FEEDER_JOIN_TIMEOUT_SECONDS)
        del call_queue  # runs the finalizers inside this block


def _dispatch_tasks[Item, Result](
    executor: Executor, function: Callable[[Item], Result], items: Sequence[Item], worker_count: int
) -> Iterator[Result]:
    """Keep the workers' queue full and run the other items here, so that worker startup delays nothing."""
    pending, futures = deque(items), deque[Future[Result]]()
    while pending:
        check_cancelled()
        active_count = sum(not future.done() for future in futures)
        if active_count < min(_TASKS_PER_WORKER * worker_count, len(pending) - 1):
            with _defer_signal_handlers(), _block_sigint():
                futures.append(executor.submit(_run_task, function, pending.popleft()))
        elif futures and futures[0].done():
            yield futures.popleft().result()
        else:
            futures.append(Future())
            futures[-1].set_result(function(pending.popleft()))
    yield from map(wait_for_result, futures)


@contextmanager
def _defer_signal_handlers() -> Iterator[None]:
    """Run the SIGINT and SIGTERM handlers after this block, as an exception inside loky leaks a worker or a semaphore.

    A signal mask is not enough: any other thread can receive the signal, and the handler still runs on the main one.
    """

    def defer_handler(handler: Callable[..., object], *arguments: object) -> None:
        deferred_calls.callback(handler, *arguments)

    with ExitStack() as deferred_calls, ExitStack() as replaced_handlers:
        if threading.current_thread() is threading.main_thread():
            for signal_number in (signal.SIGINT, signal.SIGTERM):
                if callable(handler := signal.getsignal(signal_number)):
                    replaced_handlers.callback(signal.signal, signal_number, handler)
                    signal.signal(signal_number, partial(defer_handler, handler))
        yield


@contextmanager
def _block_sigint() -> Iterator[None]:
    """Workers spawned in this block inherit the signal mask, so that only the parent handles Ctrl-C."""
    if sys.platform == "win32":
        yield
        return
    resource_tracker.ensure_running()  # starting it inside the block would unblock SIGINT
    previous_mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous_mask)


def _initialize_worker(parent_pid: int) -> None:
    def exit_when_orphaned() -> None:
        while os.getppid() == expected_pid:
            time.sleep(_POLL_INTERVAL_SECONDS)
        os._exit(1)

    # On Windows, a virtual environment's launcher is the direct parent.
    expected_pid = parent_pid if os.name == "posix" else os.getppid()
    gc.set_threshold(_STARTUP_GC_THRESHOLD)  # the first task imports modules, which creates little garbage
    atexit.register(os._exit, 0)  # skips interpreter finalization, which the parent would wait for
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_when_orphaned, daemon=True).start()


def _run_task[Item, Result](function: Callable[[Item], Result], item: Item) -> Result:
    """Run in a worker. After its first task, exclude the imported modules from GC and restore the threshold."""
    result = function(item)
    if gc.get_threshold() != _DEFAULT_GC_THRESHOLD:
        gc.freeze()
        gc.set_threshold(*_DEFAULT_GC_THRESHOLD)
    return result
