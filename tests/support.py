"""Factories of small test series, and paths of the real data sets."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from core import Features, Recipe, Study
from core.data.calendars import Calendar
from core.data.series import Series
from core.forecasts.table import ForecastTable
from core.forecasts.table_components import ForecastIndex, ModelColumn
from core.io.loading import open_table
from core.io.options import Reading
from core.io.panels import read_panel
from core.models import MODEL_SPECS
from core.pipeline.run import run_pipeline
from core.reporting.panel_summary import PanelSummary
from core.utils.cache import Cache

ROOT = Path(__file__).parent.parent
FREQUENCIES = {"hour": "h", "day": "D", "month": "MS", "quarter": "QS"}
FITTED_MODELS = MODEL_SPECS
ALL_MODELS = [*FITTED_MODELS, *(f"{name}:{spec.example}" for name, spec in FITTED_MODELS.items() if spec.example)]
ALL_FEATURES = Features(
    lags=(1, 2, 7),
    rolling=("mean:7", "median:5", "min:4", "max:4", "sum:3", "std:6"),
    expanding=("mean", "min", "max", "std"),
    calendar=("weekend", "weekday", "hour", "day", "month", "season", "trend"),
)


def make_series(values, unit="day", start="2024-01-01", **extras):
    times = pd.date_range(start, periods=len(values), freq=FREQUENCIES[unit])
    return Series("y", np.array(values, dtype=float), times, Calendar(unit=unit), pd.DataFrame(extras))


def make_study(values, unit="day", **recipe):
    return Study(values if isinstance(values, Series) else make_series(values, unit), Recipe(**recipe))


def make_seasonal_values(count, seed=0, season=7, absent=0):
    """Return a random walk plus a cycle and noise, with `absent` values set to NaN."""
    rng = np.random.default_rng(seed)
    cycle = 8 * np.sin(2 * np.pi * np.arange(count) / season)
    values = 100 + cycle + rng.normal(0, 0.4, count).cumsum() + rng.normal(size=count)
    values[rng.choice(np.arange(1, count - 1), absent, replace=False)] = np.nan
    return values


def get_reference_path(name):
    if "HINDCAST_SHARED" not in os.environ:
        pytest.skip("HINDCAST_SHARED does not name the directory of real data")
    return Path(os.environ["HINDCAST_SHARED"]) / "reference" / name


def make_error_table(layout=None, **errors):
    """Return a training-fold table with actual values of zero, so each forecast is its error. NaN is a failure."""
    layout = {"horizon": 1} | (layout or {})
    study = make_study(np.zeros(200), folds=len(next(iter(errors.values()))) // layout["horizon"], **layout)
    columns = {
        name: ModelColumn(values, name.capitalize(), name, dict.fromkeys(np.flatnonzero(np.isnan(values)), ""))
        for name, values in errors.items()
    }
    return ForecastTable.from_series(ForecastIndex(study.series, study.config.training_folds, 1), columns)


def load_panel(data, recipe, *external_tables):
    loaded = read_panel(open_table(data, recipe.reading), recipe.reading)
    return loaded.with_forecasts([open_table(table, Reading()) for table in external_tables], recipe.reading)


def summarize_panel(data, recipe, *external_tables):
    loaded = load_panel(data, recipe, *external_tables)
    cache = Cache()
    return PanelSummary.from_result(run_pipeline(loaded.panel, recipe, cache=cache), loaded).with_aligned_backtest(
        cache
    )
