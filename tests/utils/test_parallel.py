"""`map_parallel` on local worker processes and on Dask: ordering, reuse, cancellation and worker failure."""

import gc
import os
import re
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import islice, pairwise

import numpy as np
import pandas as pd
import psutil
import pytest
from distributed import LocalCluster
from threadpoolctl import threadpool_info

from core import Refusal
from core.utils import parallel, process_pool
from core.utils.cancellation import use_cancellation_callback
from core.utils.parallel import map_parallel, use_workers
from tests.support import ROOT, make_seasonal_values


class Cancelled(BaseException):
    pass


@pytest.fixture(autouse=True)
def cold_pool(monkeypatch):
    """Start each test on two cores with no running workers."""
    monkeypatch.setattr(parallel, "cpu_count", lambda: 2)
    process_pool.shut_down_idle_pools()


def start_cluster(worker_count):
    return LocalCluster(
        n_workers=worker_count,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    )


@pytest.fixture(scope="module")
def cluster():
    with start_cluster(1) as cluster:
        yield cluster


@pytest.fixture(params=["processes", "dask"])
def workers(request):
    with use_workers(2, request.getfixturevalue("cluster").scheduler_address if request.param == "dask" else None):
        yield


def collect_worker_pids(item_count=20, item_seconds=0.0):
    return set(map_parallel(lambda item: time.sleep(item_seconds) or os.getpid(), range(item_count))) - {os.getpid()}


def wait_until(condition, timeout=60):
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"the condition is still false after {timeout} seconds"
        time.sleep(0.01)
    return value


@pytest.mark.parametrize("item_count", [0, 1, 4, 5, 203])
def test_results_are_in_order(workers, item_count):
    assert list(map_parallel(lambda item: -item, range(item_count))) == [-item for item in range(item_count)]


def test_an_exception_in_a_worker_propagates(workers):
    parent_pid = os.getpid()
    with pytest.raises(ZeroDivisionError):
        list(map_parallel(lambda item: 1 / (os.getpid() == parent_pid), range(20)))


def test_nested_maps_run_serially(workers):
    def is_nested_map_serial(item):
        return set(map_parallel(lambda item: os.getpid(), range(20))) == {os.getpid()}

    assert all(map_parallel(is_nested_map_serial, range(20)))
    assert set(map_parallel(lambda item: parallel.get_worker_limit(), range(20))) == {1}


def test_workers_use_one_blas_thread(workers):
    def get_thread_counts(item):
        np.ones(2) @ np.ones(2)  # loads BLAS
        return os.getpid(), {library["num_threads"] for library in threadpool_info()}

    results = map_parallel(get_thread_counts, range(8))
    assert set().union(*(counts for pid, counts in results if pid != os.getpid())) == {1}


def test_cancellation_is_checked_every_second_while_waiting(workers, monkeypatch, tmp_path):
    parent_pid, release_marker, events, wait = os.getpid(), tmp_path / "released", [], process_pool.wait

    def block_in_worker(item):
        while os.getpid() != parent_pid and not release_marker.exists():
            time.sleep(0.01)

    def record_wait(futures, timeout):
        assert timeout < 1
        events.append("wait")
        return wait(futures, timeout)

    def cancel_after_ten_waits():
        events.append("check")
        if events.count("wait") == 10:
            raise Cancelled

    monkeypatch.setattr(process_pool, "wait", record_wait)
    try:
        with pytest.raises(Cancelled), use_cancellation_callback(cancel_after_ten_waits):
            list(map_parallel(block_in_worker, range(6)))
    finally:
        release_marker.touch()
    assert ("wait", "wait") not in pairwise(events)


def test_closing_the_generator_cancels_the_remaining_items(workers, tmp_path):
    def touch_file(item):
        time.sleep(0.02)
        (tmp_path / str(item)).touch()

    with closing(map_parallel(touch_file, range(1_000))) as results:
        assert len(list(islice(results, 6))) == 6
    assert list(map_parallel(abs, range(-20, 0))) == list(range(20, 0, -1))
    assert 6 <= len(list(tmp_path.iterdir())) < 250


def test_a_small_map_starts_no_process():
    items = [object() for _ in range(50)]
    assert list(map_parallel(lambda item: item, items)) == items
    assert not process_pool.is_pool_running()


def test_running_workers_are_reused_for_a_map_too_small_to_start_them():
    assert not collect_worker_pids(item_seconds=0.02)
    with use_workers(2):
        worker_pids = collect_worker_pids()
    assert len(worker_pids) == 1
    assert collect_worker_pids(item_seconds=0.02) == worker_pids
    assert not collect_worker_pids(item_count=5)


def test_closing_after_the_last_result_keeps_the_workers():
    with use_workers(2):
        with closing(map_parallel(lambda item: os.getpid(), range(20))) as results:
            pids = set(islice(results, 20))
        assert collect_worker_pids() == pids - {os.getpid()}


def test_a_worker_restores_the_default_gc_threshold_after_its_first_task():
    with use_workers(2):
        collect_worker_pids()
        results = dict(map_parallel(lambda item: (os.getpid(), gc.get_threshold()[0]), range(20)))
    del results[os.getpid()]
    default = int(subprocess.check_output([sys.executable, "-c", "import gc; print(gc.get_threshold()[0])"]))
    assert list(results.values()) == [default]


def test_a_dead_worker_is_replaced(tmp_path):
    parent_pid, marker = os.getpid(), tmp_path / "killed"

    def kill_first_worker(item):
        if os.getpid() != parent_pid and not marker.exists():
            marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return -item

    with use_workers(2):
        assert list(map_parallel(kill_first_worker, range(40))) == list(range(0, -40, -1))
    assert marker.exists()


def test_a_second_dead_worker_is_an_error():
    parent_pid = os.getpid()
    with use_workers(2), pytest.raises(BrokenExecutor, match="died twice"):
        list(map_parallel(lambda item: os.getpid() == parent_pid or os._exit(1), range(40)))


def test_cancelling_a_map_does_not_affect_another_thread():
    started, cancelled = threading.Event(), threading.Event()

    def map_across_cancellation():
        with use_workers(2):
            results = map_parallel(lambda item: (item, os.getpid()), range(40))
            first_results = list(islice(results, 10))
            started.set()
            assert cancelled.wait(60)
            return [*first_results, *results]

    with ThreadPoolExecutor(1) as executor, use_workers(2):
        with closing(map_parallel(abs, range(40))) as results:
            assert list(islice(results, 10)) == list(range(10))
            future = executor.submit(map_across_cancellation)
            assert started.wait(60)
        cancelled.set()
        assert future.result() == [(item, os.getpid()) for item in range(40)]


def test_maps_in_one_block_share_a_dask_client(cluster):
    def list_clients():
        return {name for name in cluster.scheduler.clients if name.startswith("Client")}

    wait_until(lambda: not list_clients())
    with use_workers(None, cluster.scheduler_address):
        clients = list_clients()
        for _ in range(2):
            assert collect_worker_pids()
            assert list_clients() == clients
    assert len(clients) == 1
    wait_until(lambda: not list_clients())


def test_an_unreachable_scheduler_is_refused_on_entry(monkeypatch):
    monkeypatch.setattr(parallel, "_CONNECT_TIMEOUT_SECONDS", 0.2)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(Refusal, match=f"No Dask scheduler answers at {address}"), use_workers(None, address):
            pass


def test_a_cluster_without_workers_is_refused_on_entry():
    with (
        start_cluster(0) as cluster,
        pytest.raises(Refusal, match="has no workers"),
        use_workers(None, cluster.scheduler_address),
    ):
        pass


def test_dask_is_optional():
    script = """
import sys
sys.modules["distributed"] = None
from core.utils.parallel import map_parallel, use_workers
print(*map_parallel(abs, [-1]))
with use_workers(None, "unused"):
    pass
"""
    process = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True)
    assert process.stdout == "1\n"
    assert "Refusal: Running on a cluster needs Dask." in process.stderr


@pytest.fixture(scope="module")
def backtest_command(tmp_path_factory):
    """A backtest of more series than a global model trains on at once."""
    path, months = tmp_path_factory.mktemp("shops") / "shops.csv", pd.date_range("2015-01-01", periods=30, freq="MS")
    frames = [
        pd.DataFrame({"shop": f"s{seed}", "month": months, "y": make_seasonal_values(30, seed, 12)})
        for seed in range(230)
    ]
    pd.concat(frames).to_csv(path, index=False)
    options = ["--by", "shop", "--model", "auto", "--model", "linear", "--horizon", "2", "--test", "2"]
    return [sys.executable, "-m", "core", "backtest", str(path), *options]


@pytest.fixture(scope="module")
def serial_output(backtest_command):
    output = subprocess.check_output([*backtest_command, "--jobs", "1"], cwd=ROOT, text=True)
    assert len(output.splitlines()) == 1 + 230 * 2
    return output


def test_output_does_not_depend_on_the_worker_count(backtest_command, serial_output):
    assert subprocess.check_output([*backtest_command, "--jobs", "2"], cwd=ROOT, text=True) == serial_output


def test_dask_gives_the_same_output_when_a_worker_is_killed(backtest_command, serial_output):
    with start_cluster(2) as cluster:
        command = [*backtest_command, "--scheduler", cluster.scheduler_address]
        process = subprocess.Popen(command, cwd=ROOT, text=True, stdout=subprocess.PIPE)

        def list_busy_workers():
            assert process.poll() is None, "the command exited before it submitted a task"
            return [worker.name for worker in list(cluster.scheduler.workers.values()) if worker.processing]

        os.kill(cluster.workers[wait_until(list_busy_workers)[0]].pid, signal.SIGKILL)
        assert process.stdout.read() == serial_output
        assert process.wait() == 0


@pytest.fixture
def default_sigint():
    """A shell starts background jobs with SIGINT ignored. Children inherit that, whereas exec resets a handler."""
    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous_handler)


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_terminates_the_command_and_its_workers_without_a_traceback(tmp_path, default_sigint, signal_number):
    path, months = tmp_path / "shops.csv", pd.date_range("2015-01-01", periods=60, freq="MS", name="month")
    pd.DataFrame({f"s{seed}": make_seasonal_values(60, seed, 12) for seed in range(400)}, months).to_csv(path)
    command = [sys.executable, "-m", "core", "backtest", path, "--by", "*", "--model", "ets", "--jobs", "2"]
    process = psutil.Popen(
        command, cwd=ROOT, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, process_group=0
    )

    def has_worker():
        assert process.poll() is None, "the command exited before it started a worker"
        with suppress(psutil.NoSuchProcess):
            return any("popen_loky" in " ".join(child.cmdline()) for child in process.children())

    wait_until(has_worker)
    children = process.children()
    # A terminal sends SIGINT to the whole process group.
    (os.killpg if signal_number == signal.SIGINT else os.kill)(process.pid, signal_number)
    # On a slow machine, the command has run long enough to report its progress.
    assert re.sub(r"ets: \d+% done\n", "", process.stderr.read()) == ""
    assert process.wait() == 128 + signal_number
    _, survivors = psutil.wait_procs(children, timeout=1)
    assert [child for child in survivors if child.status() != psutil.STATUS_ZOMBIE] == []


def run_script(script):
    return subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True, timeout=120)


@pytest.mark.parametrize("result_count", [1, 8], ids=["cancelled", "completed"])
def test_no_semaphore_is_finalized_on_a_daemon_thread_at_exit(result_count):
    script = f"""
import atexit, itertools, threading, time
from loky.backend import queues, resource_tracker

feed, unregister, is_finalizing = queues.Queue._feed, resource_tracker.unregister, threading.Event()

def feed_and_exit_late(*arguments):
    feed(*arguments)
    time.sleep(0.3)

def unregister_or_block(*arguments):
    if threading.current_thread().daemon:  # as if the interpreter exited between sem_unlink and unregister
        is_finalizing.set()
        threading.Event().wait()
    unregister(*arguments)

queues.Queue._feed, resource_tracker.unregister = staticmethod(feed_and_exit_late), unregister_or_block
atexit.register(is_finalizing.wait, 1)

from core.utils.process_pool import map_on_pool

results = map_on_pool(abs, range(8), 1)
list(itertools.islice(results, {result_count}))
results.close()
"""
    process = run_script(script)
    assert (process.returncode, process.stderr) == (0, "")


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_during_a_worker_spawn_is_handled_after_it(default_sigint, signal_number):
    script = f"""
import os, signal, sys, threading, time
from loky.backend import fork_exec
from core.utils.process_pool import map_on_pool

spawn = fork_exec.fork_exec

def spawn_and_signal(*arguments, **keywords):
    pid = spawn(*arguments, **keywords)
    os.kill(os.getpid(), {signal_number:d})
    time.sleep(0.1)
    return pid

fork_exec.fork_exec = spawn_and_signal
signal.signal({signal_number:d}, lambda number, frame: sys.exit(128 + number))
threading.Thread(target=threading.Event().wait, daemon=True).start()  # receives what the main thread blocks
list(map_on_pool(abs, range(8), 1))
"""
    process = run_script(script)
    assert (process.returncode, process.stdout, process.stderr) == (128 + signal_number, "", "")


def test_cancelling_a_map_of_large_items_leaks_no_thread():
    def cancel_when_feeder_starts():
        if any(thread.name == "QueueFeederThread" for thread in set(threading.enumerate()) - initial_threads):
            raise Cancelled

    initial_threads, items = set(threading.enumerate()), [bytes(5_000_000)] * 8  # each exceeds the pipe's buffer
    with pytest.raises(Cancelled), use_cancellation_callback(cancel_when_feeder_starts):
        list(process_pool.map_on_pool(len, items, 1))
    assert set(threading.enumerate()) <= initial_threads
