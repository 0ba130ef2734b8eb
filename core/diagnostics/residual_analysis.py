"""A model's largest errors, and the autocorrelation of its residuals."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..forecasts.table import ForecastTable
from ..models import get_inline_title
from ..pipeline.study import Study
from ..splitters.folds import NEVER
from ..utils.errors import Refusal
from .autocorrelation import Autocorrelation, compute_autocorrelation

_MAX_RESIDUALS = 2_000


def list_largest_errors(forecasts: ForecastTable, model: str, count: int = 10) -> pd.DataFrame:
    errors = forecasts.get_errors(model)
    rows = np.argsort(-np.abs(errors), kind="stable")[: min(count, np.count_nonzero(~np.isnan(errors)))]
    return pd.DataFrame(
        {
            "When": [forecasts.history.format_label(target) for target in forecasts.target[rows]],
            "Forecast made": [forecasts.history.format_label(origin) for origin in forecasts.origin[rows]],
            "Actual": forecasts.actual[rows],
            "Forecast": forecasts.get_predictions(model)[rows],
            "Too high by": errors[rows],
        }
    )


def compute_residual_autocorrelation(study: Study, model: str) -> tuple[Autocorrelation, str]:
    """Use one-step errors over the training folds' range, because multi-step errors overlap and always correlate."""
    layout = replace(study.config.layout, horizon=1, stride=1, gap=0, refit=NEVER)
    count = min(study.config.folds_end - int(study.config.training_folds.origins[0]), _MAX_RESIDUALS)
    table = study.predict(layout.split_backward(study.series, study.config.folds_end, count), [model]).require()
    errors = np.full(count, np.nan)
    errors[table.fold] = table.get_errors(model)
    subject = f"The one-step misses of {get_inline_title(model)}"
    if not np.nanmax(errors) > np.nanmin(errors):
        raise Refusal(f"{subject} are all the same, so they have no pattern to show.")
    centered = np.nan_to_num(errors - np.nanmean(errors))
    autocorrelation = compute_autocorrelation(centered, max(study.config.season + 2, 14))
    lag = int(np.abs(autocorrelation.acf).argmax())
    if abs(autocorrelation.acf[lag]) <= autocorrelation.significance_threshold:
        return autocorrelation, f"{subject} show no pattern that it could have used."
    lag_label = study.series.calendar.format_steps(lag + 1)
    return autocorrelation, f"{subject} are related {lag_label} apart: a pattern that it leaves unused."
