"""Read one job as JSON, and write a peer library's duration and MAE as JSON.

This runs on Python 3.14, which has no lazy imports, so each function imports its own library.
"""

import json
import logging
import sys
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from timing import measure_best_time

type Job = dict[str, Any]
type Backtest = Callable[[], np.ndarray]

METRIC = "mean_absolute_error"


def make_estimator(job: Job) -> Any:
    if job["model"] == "boosting":
        return HistGradientBoostingRegressor(**job["boosting_parameters"])
    return make_pipeline(StandardScaler(), Ridge()) if job["model"] == "ridge" else LinearRegression()


def make_weekday_dummies(job: Job, y: pd.Series) -> pd.DataFrame | None:
    dummies = pd.get_dummies(y.index.dayofweek, prefix="day", drop_first=True, dtype=float).set_axis(y.index)
    return dummies if job["features"]["calendar"] else None


def parse_arima_orders(job: Job) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """Return the non-seasonal and the seasonal order."""
    orders = (*map(int, job["model"].partition(":")[2].split(",")), 0, 0, 0)
    return orders[:3], orders[3:6]


def parse_rolling_features(job: Job) -> tuple[list[str], list[int]]:
    """Return the statistics and their window sizes."""
    pairs = [feature.split(":") for feature in job["features"]["rolling"]]
    return [statistic for statistic, _ in pairs], [int(size) for _, size in pairs]


def to_long_frame(y: pd.Series) -> pd.DataFrame:
    return pd.DataFrame({"unique_id": 0, "ds": y.index, "y": y.to_numpy()})


def prepare_skforecast(job: Job, y: pd.Series) -> Backtest:
    if job["model"].startswith(("arima", "ets")):
        return prepare_skforecast_statistical(job, y)

    from skforecast.model_selection import TimeSeriesFold, backtesting_forecaster
    from skforecast.preprocessing import RollingFeatures
    from skforecast.recursive import ForecasterRecursive

    statistics, window_sizes = parse_rolling_features(job)
    rolling = RollingFeatures(statistics, window_sizes) if statistics else None
    forecaster = ForecasterRecursive(make_estimator(job), lags=job["features"]["lags"], window_features=rolling)
    if job["window"]:
        # skforecast's sliding window has the length of the initial training set.
        y = y.iloc[-(job["test_size"] + job["window"] + forecaster.window_size) :]
    folds = TimeSeriesFold(job["horizon"], len(y) - job["test_size"], refit=True, fixed_train_size=bool(job["window"]))
    exog = make_weekday_dummies(job, y)
    return lambda: backtesting_forecaster(forecaster, y, folds, METRIC, exog, show_progress=False)[1]["pred"]


def prepare_skforecast_statistical(job: Job, y: pd.Series) -> Backtest:
    from skforecast.model_selection import TimeSeriesFold, backtesting_stats
    from skforecast.recursive import ForecasterStats
    from skforecast.stats import Arima, Ets

    name, _, components = job["model"].partition(":")
    season = job["season"]
    model = Arima(*parse_arima_orders(job), m=season) if name == "arima" else Ets(season, components, damped=False)
    folds = TimeSeriesFold(job["horizon"], len(y) - job["test_size"], refit=True, fixed_train_size=False)
    return lambda: backtesting_stats(ForecasterStats(model), y, folds, METRIC, show_progress=False)[1]["pred"]


def prepare_mlforecast(job: Job, y: pd.Series) -> Backtest:
    from mlforecast import MLForecast, lag_transforms

    lags, horizon = job["features"]["lags"], job["horizon"]
    statistics, window_sizes = parse_rolling_features(job)
    transforms = [
        getattr(lag_transforms, f"Rolling{statistic.title()}")(size)
        for statistic, size in zip(statistics, window_sizes, strict=True)
    ]
    transforms += [getattr(lag_transforms, f"Expanding{name.title()}")() for name in job["features"]["expanding"]]
    model = MLForecast({"model": make_estimator(job)}, y.index.freqstr, lags, {1: transforms} if transforms else None)
    frame, dummies = to_long_frame(y), make_weekday_dummies(job, y)
    frame = frame if dummies is None else frame.join(dummies, on="ds")
    input_size = job["window"] and job["window"] + max(lags + window_sizes)
    fold_count = job["test_size"] // horizon
    return lambda: model.cross_validation(frame, fold_count, horizon, static_features=[], input_size=input_size)[
        "model"
    ]


def prepare_darts(job: Job, y: pd.Series) -> Backtest:
    from darts import TimeSeries
    from darts.models import SKLearnModel, Theta

    series, horizon = TimeSeries.from_series(y), job["horizon"]
    if job["model"] == "theta":
        model = Theta(seasonality_period=job["season"])
    else:
        model = SKLearnModel(lags=[-lag for lag in job["features"]["lags"]], model=make_estimator(job))
    options = {"start": y.index[-job["test_size"]], "forecast_horizon": horizon, "stride": horizon}
    return lambda: np.concatenate(
        [fold.values()[:, 0] for fold in model.historical_forecasts(series, last_points_only=False, **options)]
    )


def prepare_statsforecast(job: Job, y: pd.Series) -> Backtest:
    from statsforecast import StatsForecast, models

    name, _, components = job["model"].partition(":")
    season, horizon = job["season"], job["horizon"]
    model = {
        "naive": models.Naive,
        "seasonal-naive": lambda: models.SeasonalNaive(season),
        "drift": models.RandomWalkWithDrift,
        "mean": models.HistoricAverage,
        "theta": lambda: models.Theta(season),
        "ets": lambda: models.AutoETS(season, components, damped=False),
        "arima": lambda: models.ARIMA(parse_arima_orders(job)[0], season, parse_arima_orders(job)[1]),
    }[name]()
    forecaster, frame = StatsForecast([model], y.index.freqstr), to_long_frame(y)
    return lambda: forecaster.cross_validation(horizon, frame, job["test_size"] // horizon, horizon).iloc[:, -1]


PEERS = {
    "skforecast": prepare_skforecast,
    "mlforecast": prepare_mlforecast,
    "darts": prepare_darts,
    "statsforecast": prepare_statsforecast,
}


def main(peer: str) -> None:
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    job = json.load(sys.stdin)
    y = pd.Series(job["values"], pd.date_range(job["start"], periods=len(job["values"]), freq=job["frequency"]))
    seconds, forecasts = measure_best_time(PEERS[peer](job, y))
    print(json.dumps([seconds, np.abs(np.asarray(forecasts) - y.to_numpy()[-job["test_size"] :]).mean()]))


if __name__ == "__main__":
    main(*sys.argv[1:])
