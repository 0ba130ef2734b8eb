"""What each part of `auto` is worth: how much the error grows without it, on a directory of tasks.

The directory has `tasks.json`, which gives each task's `cutoff`, `horizon` and `season`, and optionally its `stride`,
`known` and `holidays`. Beside it is a CSV or Parquet file per task, with the columns unique_id, ds and y.
"""

import json
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from core.command_runner import build_recipe
from core.config.panel_config import PanelConfig
from core.io import open_table, read_panel
from core.models.base import ForecastTask, Predictions
from core.models.ensemble.config import AutoConfig, Priors
from core.models.ensemble.forecaster import Auto
from core.models.local_time import LocalTimeAdapter
from core.utils.cache import Cache
from core.utils.parallel import use_one_thread

OMITTED = Priors(0, 0)
VARIANTS = {
    "Rules": {"rule_priors": OMITTED},
    "Smoothers": {"smoother_priors": OMITTED, "shift_share": 0},
    "Regressions": {"median_regression_priors": OMITTED, "mean_regression_priors": OMITTED},
    "Boosted trees": {"tree_count": 0},
    "Weights from past errors": {"inverse_temperature": 0},
    "Calendar regressors": {"use_calendar_effects": False},
    "Asinh transform": {"use_asinh": False},
    "Level shifts": {"shift_share": 0},
}


def load_task(path: Path, task: dict) -> tuple[Auto, list[ForecastTask]]:
    settings = {name: task[name] for name in ("horizon", "stride", "known", "holidays") if task.get(name)}
    columns = {"time": ["ds"], "target": "y", "by": ["unique_id"], "test": f"after {task['cutoff']}"}
    recipe = build_recipe(columns | settings, None)
    panel = read_panel(open_table(path, recipe.reading), recipe.reading).panel
    panel_config = PanelConfig(panel, recipe)
    indices = [index for index in range(len(panel)) if panel[index].times[-1] > np.datetime64(task["cutoff"])]
    configs = [panel_config.get_config(index) for index in indices]
    model = Auto(configs[0].season, configs[0].features.known, configs[0].features.holidays, None)
    return model, [ForecastTask(config.series, config.test_folds) for config in configs]


def compute_scores(tasks: Sequence[ForecastTask], results: Sequence[Predictions], season: int) -> np.ndarray:
    """Return the medians' MAE and the means' RMSE, scaled as in MASE and averaged over the series."""
    scores = []
    for (series, folds), predictions in zip(tasks, results, strict=True):
        history = series.values[: folds.origins[0] + 1]
        changes = np.abs(history[season:] - history[:-season])
        if np.nansum(changes) > 0:
            targets = folds.origins[:, None] + np.arange(1, folds.steps + 1)
            actuals = np.append(series.values, np.nan).take(targets, mode="clip")
            mae = np.nanmean(np.abs(predictions.medians - actuals))
            scores.append(
                np.array([mae, np.sqrt(np.nanmean((predictions.values - actuals) ** 2))]) / np.nanmean(changes)
            )
    return np.mean(scores, axis=0)


def main(directory_name: str) -> None:
    use_one_thread()
    directory, log_ratios = Path(directory_name), []
    for name, task in json.loads((directory / "tasks.json").read_text(encoding="utf-8")).items():
        (model, tasks), scores = load_task(next(directory.glob(f"{name}.*")), task), []
        for changes in ({}, *VARIANTS.values()):
            forecaster = LocalTimeAdapter(replace(model, config=AutoConfig(**changes)))
            scores.append(
                compute_scores(tasks, forecaster.predict(tasks, lambda fraction: None, Cache()), task["season"])
            )
        log_ratios.append(np.log(scores[1:] / scores[0]))
    print("| Without | Median's MAE | Mean's RMSE | Median's MAE, worst task |\n|---|---|---|---|")
    for variant, ratios in zip(VARIANTS, np.swapaxes(log_ratios, 0, 1), strict=True):
        changes = np.expm1([*ratios.mean(axis=0), ratios[:, 0].max()])
        print(f"| {variant} |", *(f"{change:+.1%} |" for change in changes))


if __name__ == "__main__":
    main(*sys.argv[1:])
