"""Where training ends."""

import math
import re
from fractions import Fraction

import numpy as np
import pandas as pd

from ..data.series import Series
from ..utils.errors import Refusal

_TEST_SIZE_PATTERN = re.compile(
    r"(?P<count>\d{1,9})|(?P<share>\d{1,2}(\.\d{1,6})?)%|(?P<horizons>\d{1,3}) horizons?"
    r"|after (?P<time>[\d:T -]{1,19})",
    re.ASCII,
)


def parse_test_size(test: str) -> re.Match[str]:
    match = _TEST_SIZE_PATTERN.fullmatch(test)
    if not match:
        raise Refusal(f"'{test}' is not a test part. Write 730, 20%, '2 horizons' or 'after 2024-06-30'.", "--test")
    return match


def find_cutoff(series: Series, test: str, horizon: int) -> int:
    """Return the position of the last training time. Shares and counts are of observed values."""
    match, total = parse_test_size(test), len(series.observed)
    if total < 2:
        raise Refusal("A backtest needs at least 2 values, one to learn from and one to test. This series has 1.")
    if match["time"]:
        cutoff = _find_last_position(series, match["time"])
    elif match["horizons"]:
        cutoff = len(series) - 1 - int(match["horizons"]) * horizon
    else:
        training_size = (
            total - int(match["count"]) if match["count"] else math.floor(total * (1 - Fraction(match["share"]) / 100))
        )
        cutoff = int(series.observed[training_size - 1]) if training_size > 0 else -1
    if not 0 <= cutoff < len(series) - 1:
        raise Refusal(
            f"The test part ({test}) leaves nothing to {'train on' if cutoff < 0 else 'test'}: the series has "
            f"{total:,} values, {series.format_label(0)} to {series.format_label(len(series) - 1)}. "
            f"Hold back from 1 to {total - 1:,} of them, such as 20%.",
            "--test",
        )
    return cutoff


def count_training_values(series: Series, cutoff: int) -> int:
    return int(np.searchsorted(series.observed, cutoff, side="right"))


def _find_last_position(series: Series, time: str) -> int:
    try:
        # A period, so that "2024-06-30" includes that whole day's hours.
        limit = pd.Period(time).end_time if series.has_dates else int(time)
    except ValueError as error:
        example = series.format_iso(np.array([len(series) // 2]))[0][:16]
        raise Refusal(f"'{time}' is not a time of this series. Write it as 'after {example}'.", "--test") from error
    return int(np.flatnonzero(series.times <= limit).max(initial=-1))
