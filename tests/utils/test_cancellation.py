"""Long computations call the cancellation callback, and stop when it raises."""

import inspect
import io
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from core import Features, read
from core.utils.cancellation import check_cancelled, use_cancellation_callback
from tests.support import make_seasonal_values, make_study


class Cancelled(BaseException):
    pass


def test_the_callback_applies_only_to_its_block_and_thread():
    calls = []
    with ThreadPoolExecutor(1) as executor, use_cancellation_callback(lambda: calls.append(None)):
        check_cancelled()
        executor.submit(check_cancelled).result()
    check_cancelled()
    assert len(calls) == 1


@pytest.mark.parametrize(
    ("model", "settings"),
    [
        ("arima:3,0,3", {}),
        ("ets:AAA", {}),
        ("boosting", {}),
        ("linear", {"features": Features(rolling=("median:50",))}),
    ],
)
def test_a_single_fit_can_be_cancelled(model, settings):
    horizon = 20 if model == "linear" else 1
    study, calls = make_study(make_seasonal_values(400), test=str(horizon), horizon=horizon, **settings), []

    def cancel_inside_model():
        if any(frame.frame.f_globals["__name__"].startswith("core.models") for frame in inspect.stack(0)):
            calls.append(None)
        if len(calls) == 12:
            raise Cancelled

    # A cancelled fit is not cached, so the second attempt fits again.
    for _ in range(2):
        calls.clear()
        with pytest.raises(Cancelled), use_cancellation_callback(cancel_inside_model):
            study.predict("test", [model])


@pytest.mark.parametrize("file_format", ["csv", "html", "xlsx", "aligned"])
def test_reading_can_be_cancelled_during_cell_extraction(file_format):
    frame, workbook = pd.DataFrame(np.arange(600).reshape(30, 20)).add_prefix("c"), io.BytesIO()
    frame.to_excel(workbook)
    texts = {"csv": frame.to_csv(), "html": frame.to_html(), "aligned": frame.to_string()}

    def cancel_inside_reader():
        if any(frame.frame.f_globals["__name__"].startswith("core.io.formats") for frame in inspect.stack(0)):
            raise Cancelled

    with pytest.raises(Cancelled), use_cancellation_callback(cancel_inside_reader):
        read(texts[file_format].encode() if file_format in texts else workbook.getvalue())
