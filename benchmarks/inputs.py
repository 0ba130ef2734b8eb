"""Seeded synthetic inputs."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from core.data.calendars import Calendar
from core.data.series import Series

FREQUENCIES = {"month": "MS", "day": "D", "hour": "h"}


def generate_series(length: int, unit: str, seed: int = 0) -> Series:
    """Return the product of an exponential trend, a seasonal component and AR(1) noise."""
    calendar, steps = Calendar(unit=unit), np.arange(length)
    angle = 2 * np.pi * steps / calendar.season
    noise = lfilter([1], [1, -0.8], np.random.default_rng(length + seed).normal(0, 0.03, length))
    values = 100 * np.exp(steps / length + 0.2 * np.sin(angle) + 0.08 * np.cos(2 * angle) + noise)
    return Series("y", values, pd.date_range("1980-01-01", periods=length, freq=FREQUENCIES[unit]), calendar)


def generate_series_csv(length: int, unit: str) -> str:
    series = generate_series(length, unit)
    return pd.DataFrame({"time": series.times, "value": series.values.round(3)}).to_csv(index=False)


def generate_panel_csv(series_count: int) -> str:
    """Return monthly series of four to six years in long format, keyed by `shop`."""
    frames = []
    for index in range(series_count):
        series = generate_series(48 + index % 24, "month", seed=index)
        frames.append(pd.DataFrame({"shop": f"s{index}", "ds": series.times, "y": series.values}))
    return pd.concat(frames).to_csv(index=False)
