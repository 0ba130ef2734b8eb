"""Backtests that refit at every origin, compared with each peer library that supports the same job.

`python -m benchmarks.backtests [TEXT]` runs the jobs whose title contains TEXT, or all.
"""

import json
import subprocess
import sys
from dataclasses import dataclass, field, replace

from core import Features, Recipe, Study, score
from core.data.series import Series
from core.models.boosting import make_estimator

from .environment import BENCHMARKS_DIRECTORY, ensure_peer_python
from .inputs import FREQUENCIES, generate_series
from .timing import measure_best_time

REGRESSION_PEERS = ("skforecast", "mlforecast")
STATISTICAL_PEERS = ("statsforecast", "skforecast")
WINDOW_FEATURES = Features(lags=(1, 2, 3, 7, 14), rolling=("mean:7", "std:28"), calendar=("weekday",))


@dataclass(frozen=True)
class Job:
    title: str
    model: str
    peers: tuple[str, ...]
    length: int = 3_650
    unit: str = "day"
    test_size: int = 730
    horizon: int = 1
    window: int | None = None
    cold_start: bool = False  # time one run, including worker startup
    features: Features = field(default_factory=Features)


MONTHLY = {"length": 144, "unit": "month", "test_size": 36}
HOURLY = {"length": 17_000, "unit": "hour"}
_AR = Job("AR(29)", "ar:29", (*REGRESSION_PEERS, "darts"), features=Features(lags=tuple(range(1, 30))))
_LINEAR = Job("Linear, rolling and weekday", "linear", REGRESSION_PEERS, features=WINDOW_FEATURES)
_RIDGE = replace(_LINEAR, model="ridge", window=730)
JOBS = [
    _AR,
    replace(_AR, title="AR(29), horizon 7", horizon=7, test_size=728),
    replace(_AR, title="AR(12)", model="ar:12", features=Features(lags=tuple(range(1, 13))), **MONTHLY),
    replace(_AR, length=1_000_000, unit="hour", test_size=20),
    _LINEAR,
    replace(_LINEAR, title="Linear, rolling and weekday, horizon 7", horizon=7, test_size=1_400, **HOURLY),
    replace(
        _LINEAR,
        title="Linear, with expanding mean",
        peers=("mlforecast",),
        features=WINDOW_FEATURES.with_settings(expanding=["mean"]),
    ),
    replace(_RIDGE, title="Ridge, sliding"),
    replace(_RIDGE, title="Ridge, sliding, horizon 7", horizon=7, test_size=728),
    *(Job(name.capitalize(), name, ("statsforecast",)) for name in ("naive", "seasonal-naive", "drift", "mean")),
    Job("Naive", "naive", ("statsforecast",), **MONTHLY),
    Job("ARIMA(2,1,1)", "arima:2,1,1", STATISTICAL_PEERS, test_size=50),
    Job("ARIMA(2,1,1)", "arima:2,1,1", STATISTICAL_PEERS, test_size=20, **HOURLY),
    Job("ARIMA(0,1,1)(0,1,1)", "arima:0,1,1,0,1,1", STATISTICAL_PEERS, **MONTHLY),
    Job("Theta", "theta", ("statsforecast", "darts"), **MONTHLY),
    Job("Theta", "theta", ("statsforecast", "darts"), test_size=50),
    Job("ETS(M,A,M)", "ets:MAM", STATISTICAL_PEERS, **MONTHLY),
    Job("ETS(A,N,A)", "ets:ANA", STATISTICAL_PEERS, test_size=50),
    Job("ETS(A,N,A)", "ets:ANA", STATISTICAL_PEERS, test_size=10, **HOURLY),
    replace(_LINEAR, title="Boosting, first run", model="boosting", test_size=700, horizon=7, cold_start=True),
]


def measure_hindcast(job: Job, series: Series) -> tuple[float, float]:
    """Return the duration in seconds and the MAE."""
    recipe = Recipe(test=str(job.test_size), horizon=job.horizon, window=job.window, features=job.features)

    def run_backtest() -> float:
        # Copy the series, so that its cached properties are recomputed too.
        forecasts = Study(replace(series), recipe).predict("test", [job.model])
        forecasts.table()
        return score(forecasts, job.model, "MAE")

    make_estimator(1)  # imports scikit-learn, which the peers' durations exclude too
    return measure_best_time(run_backtest, budget_seconds=0) if job.cold_start else measure_best_time(run_backtest)


def measure_peer(peer: str, job: Job, series: Series) -> tuple[float, float]:
    """Return the duration in seconds and the MAE."""
    request = {
        **vars(job),
        "features": job.features.model_dump(),
        "season": series.calendar.season,
        "values": series.values.tolist(),
        "start": str(series.times[0]),
        "frequency": FREQUENCIES[job.unit],
        "boosting_parameters": make_estimator(job.length).get_params(),
    }
    command = [ensure_peer_python(), BENCHMARKS_DIRECTORY / "peer_backtests.py", peer]
    return tuple(json.loads(subprocess.check_output(command, input=json.dumps(request), text=True)))


def benchmark_job(job: Job) -> str:
    """Return the job's row of the Markdown table."""
    series = generate_series(job.length, job.unit)
    seconds, mae = measure_hindcast(job, series)
    (peer_seconds, peer_mae), fastest_peer = min((measure_peer(peer, job, series), peer) for peer in job.peers)
    return (
        f"| {job.title} | {job.length:,} | {job.test_size // job.horizon} | {1000 * seconds:,.1f} | {fastest_peer} "
        f"{1000 * peer_seconds:,.0f} | {peer_seconds / seconds:.1f}x | {mae / peer_mae:.3f} |"
    )


def main(title_filter: str = "") -> None:
    print("| Job | Points | Refits | Hindcast, ms | Fastest peer, ms | Speedup | MAE / peer's MAE |")
    print("|---" * 7 + "|")
    for job in JOBS:
        if title_filter.lower() in job.title.lower():
            print(benchmark_job(job), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
