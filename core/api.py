"""The library's functions: a DataFrame or a path in, a DataFrame out."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Literal, cast

import pandas as pd

from .command_runner import Listener, Runner, build_recipe
from .config.flat_recipe import SETTINGS, is_list_setting
from .config.quantile_options import parse_quantile_options
from .config.recipe import Recipe
from .forecasts.intervals import PredictionIntervals
from .forecasts.table import ForecastTable
from .io import DataSource, open_table, read_panel, read_series
from .io.panel_lookup import locate_in_panel
from .pipeline.result import ForecastResult
from .pipeline.study import Study
from .utils.parallel import use_workers

_MAX_WARNINGS = 20


def backtest(
    data: DataSource,
    *,
    intervals: bool = False,
    forecasts: DataSource | list[DataSource] | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Return the test part's forecasts: unique_id, cutoff, ds, y and a column per model.

    Settings are the command line's options, as in `backtest(frame, by="store", test=14, horizon=7, models=["ets"])`.
    The notes on reading the data are in the result's `attrs["notes"]`.
    """
    external_tables = forecasts if isinstance(forecasts, list) else [] if forecasts is None else [forecasts]
    return _run_command("test", intervals, data, external_tables, **settings)


def forecast(data: DataSource, **settings: Any) -> pd.DataFrame:
    """Return forecasts beyond the end of the data, with 80% and 95% intervals. Settings are as for `backtest`."""
    return _run_command("future", True, data, [], **settings).drop(columns="y")


def load_study(data: DataSource, recipe: Recipe) -> Study:
    """Read the series that `recipe.reading` picks, as a view of the panel of its file, as the app does."""
    table = open_table(data, recipe.reading)
    series = read_series(table, recipe.reading).series
    panel, index = locate_in_panel(series, recipe.reading, lambda reading: read_panel(table, reading).panel)
    return Study(panel, recipe, index=index)


def intervals(study: Study, forecasts: ForecastTable, model: str) -> PredictionIntervals:
    """Return the prediction intervals of `model` for the rows of `forecasts`, a table that `study` made."""
    split = forecasts.folds.part or forecasts.folds
    return cast(PredictionIntervals, study.predict(split, [model], [model]).get_intervals(model))


def outlook(study: Study, models: Sequence[str]) -> ForecastResult:
    """Forecast beyond the end of the data with `models`. The table, with its intervals, is the result's `forecasts`."""
    models = models or study.recipe.models
    result = study.run(["future"], models, models)
    result.forecasts.require()
    return result


def _run_command(
    split: Literal["test", "future"],
    with_intervals: bool,
    data: DataSource,
    external_tables: list[DataSource],
    recipe: Recipe | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    level: float | Sequence[float] | None = None,
    quantile: float | Sequence[float] | None = None,
    **settings: Any,
) -> pd.DataFrame:
    quantiles = parse_quantile_options(level, quantile)
    settings = dict(_normalize_setting(name, value) for name, value in settings.items())
    recipe, notes, problems = build_recipe(settings, recipe, bool(external_tables)), list[str](), list[str]()
    runner = Runner(data, external_tables, recipe, Listener(notes.append, problems.append))
    with use_workers(jobs, scheduler):
        tables = runner.compute_tables(split, with_intervals, quantiles)
    # Local times repeat when clocks go back, so times that came with a zone are returned as UTC.
    has_zone = any(table.history.offsets is not None and table.history.calendar.is_subdaily for table in tables)
    frame = ForecastTable.concatenate(tables).table(True, iso=has_zone)
    if has_zone:
        frame = frame.assign(**{name: pd.to_datetime(frame[name], utc=True) for name in ("cutoff", "ds")})
    if problems:
        warnings.warn("\n".join(problems[:_MAX_WARNINGS]), stacklevel=3)
    frame.attrs["notes"] = [*problems, *notes]
    return frame


def _normalize_setting(name: str, value: Any) -> tuple[str, Any]:
    """Accept a scalar for a list of one, and a dict for its pairs."""
    name = "models" if name == "model" else name
    if isinstance(value, Mapping):
        return name, [(column, str(label)) for column, label in value.items()]
    if name not in SETTINGS or not is_list_setting(name):
        return name, value
    # Columns may be named by numbers, and tuples hold pairs.
    values = [value] if pd.api.types.is_scalar(value) else value
    return name, [item if isinstance(item, tuple) else str(item) for item in values]
