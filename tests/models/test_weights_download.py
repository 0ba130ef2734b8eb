"""The progress and cancellation of the weights' download. huggingface_hub is optional, so most tests mock it."""

import logging
import os
import queue
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from types import SimpleNamespace

import pytest

from core import Refusal
from core.models.pretrained import weights

TOTAL_BYTES = 100_000_000
RECEIVED_AND_WRITTEN_PERCENTAGES = [(20, 0), (40, 10), (60, 70), (80, 100)]


class MockTqdm:
    def __init__(self, disable):
        pass


class Cancelled(BaseException):
    pass


def create_mock_reporter(bar_class):
    """Like huggingface_hub 2.9's XetDownloadProgressReporter, create two bars."""
    written_bar, received_bar = bar_class(total=TOTAL_BYTES), bar_class(total=TOTAL_BYTES)
    previous_counts = [0, 0]

    def report_bytes(received_bytes, written_bytes):
        written_bar.update(written_bytes - previous_counts[1])
        received_bar.update(received_bytes - previous_counts[0])
        previous_counts[:] = received_bytes, written_bytes

    return report_bytes


def create_real_reporter(bar_class):
    from huggingface_hub.utils._xet_progress_reporting import XetDownloadProgressReporter

    reporter = XetDownloadProgressReporter(
        reconstruction_desc="", total=TOTAL_BYTES, log_level=logging.WARNING, tqdm_class=bar_class
    )
    return lambda received_bytes, written_bytes: reporter.update_progress(
        SimpleNamespace(
            total_bytes=TOTAL_BYTES,
            total_bytes_completed=written_bytes,
            total_bytes_completion_rate=1.0,
            total_transfer_bytes_completed=received_bytes,
            total_transfer_bytes_completion_rate=1.0,
        )
    )


@pytest.fixture
def mock_name(monkeypatch):
    """Replace a lazy import of the module. `monkeypatch.setattr` would resolve it first."""
    monkeypatch.setattr(weights, "_POLL_INTERVAL_SECONDS", 0.001, raising=False)
    return lambda name, value: monkeypatch.setitem(weights.download_weights.__globals__, name, value)


@pytest.mark.parametrize("create_reporter", [create_mock_reporter, create_real_reporter])
def test_two_bars_give_one_increasing_fraction_on_the_calling_thread(mock_name, create_reporter):
    if create_reporter is create_mock_reporter:
        mock_name("tqdm", MockTqdm)
    elif "HINDCAST_TEST_PRETRAINED" not in os.environ:
        pytest.skip("needs huggingface_hub: run.py test --pretrained")
    fractions, threads, calls = [], set(), queue.Queue()

    def record_progress(fraction):
        fractions.append(fraction)
        threads.add(threading.current_thread())
        calls.put(fraction)

    def download_file(repository, name, tqdm_class, **_):
        if name == "config.json":
            return tqdm_class(total=1_000).update(1_000)
        report_bytes = create_reporter(tqdm_class)
        with ThreadPoolExecutor(1) as xet_thread:
            for percentages in RECEIVED_AND_WRITTEN_PERCENTAGES:
                xet_thread.submit(report_bytes, *(TOTAL_BYTES * value // 100 for value in percentages)).result()
                while calls.get(timeout=10) < max(percentages) / 100:
                    pass
        return None

    mock_name("hf_hub_download", download_file)
    weights.download_weights(None, record_progress)
    assert [fraction for fraction, _ in groupby(fractions) if fraction] == [0.2, 0.4, 0.7, 1.0]
    assert threads == {threading.current_thread()}


def test_an_exception_in_the_callback_stops_the_download(mock_name):
    has_stopped = threading.Event()

    def download_forever(repository, name, tqdm_class, **_):
        bar = tqdm_class(total=TOTAL_BYTES)
        try:
            while not has_stopped.wait(0.001):
                bar.update(1)
        finally:
            has_stopped.set()

    def cancel_download(fraction):
        raise Cancelled

    mock_name("tqdm", MockTqdm)
    mock_name("hf_hub_download", download_forever)
    with pytest.raises(Cancelled):
        weights.download_weights(None, cancel_download)
    assert has_stopped.wait(60)


def test_a_failed_download_is_a_refusal(mock_name):
    def fail_download(*_, **__):
        raise ConnectionError("No route to host.\nDetails")

    mock_name("tqdm", MockTqdm)
    mock_name("hf_hub_download", fail_download)
    with pytest.raises(Refusal, match=r"huggingface\.co: No route to host\. Check the connection"):
        weights.download_weights(None, lambda fraction: None)
