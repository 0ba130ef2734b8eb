"""Leakage audit: perturb all data after an origin, and check that the forecasts from that origin are unchanged."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..data.panel import Panel
from ..data.series import Series
from ..forecasts.table import ForecastTable
from ..models import get_inline_title
from ..pipeline.study import Study
from ..utils.number_format import format_count

_ORIGIN_COUNT = 3


@dataclass(frozen=True)
class LeakageAudit:
    original: ForecastTable
    perturbed: ForecastTable  # forecasts with the data after the first origin perturbed
    leaky_models: tuple[str, ...]  # models whose forecasts changed
    sentence: str


def perturb_future(series: Series, origin: int, known: tuple[str, ...]) -> Series:
    """Return `series` with its target and every exogenous column not in `known` perturbed after `origin`."""
    rng = np.random.default_rng(origin + 1)

    def add_noise(values: np.ndarray) -> np.ndarray:
        scale = np.nanstd(values) if not np.isnan(values).all() else 0
        is_future = np.arange(len(values)) > origin
        return np.where(is_future, values + (scale or 1) * rng.uniform(1.5, 3, len(values)), values)

    exog = series.exog.copy()
    for name in exog.columns.difference(list(known)):
        column = exog[name]
        if isinstance(column.dtype, pd.CategoricalDtype):
            codes = column.cat.codes.to_numpy(dtype=int, copy=True)
            count = max(len(column.cat.categories), 1)
            codes[origin + 1 :] = np.where(codes < 0, codes, (codes + 1) % count)[origin + 1 :]
            exog[name] = pd.Categorical.from_codes(codes, dtype=column.dtype)
        else:
            exog[name] = add_noise(column.to_numpy())
    return replace(series, values=add_noise(series.values), exog=exog)


def _perturb_panel(study: Study, instant: int) -> Study:
    """Perturb every series, because a global model can leak through any of them."""
    known = study.config.features.known
    panel = Panel.from_series(
        [
            perturb_future(series, int(np.searchsorted(series.instants, instant, side="right")) - 1, known)
            for series in study.panel
        ]
    )
    return Study(panel, study.recipe, study.cache, study.progress, study.index)


def audit_leakage(study: Study) -> LeakageAudit:
    origins = study.config.test_folds.origins
    origins = np.unique(origins[np.linspace(0, len(origins) - 1, _ORIGIN_COUNT).astype(int)])
    folds = study.config.layout.split_at(study.series, origins, len(study.series))
    models = study.config.fitted_models or [study.baseline]
    original = study.predict(folds, models).require()
    perturbed_tables, leaky_models = [], set()
    for origin in origins.tolist():
        perturbed = _perturb_panel(study, int(study.series.instants[origin])).predict(folds, models)
        perturbed_tables.append(perturbed)
        tolerance = 1e-7 * np.ptp(study.series.filled[: origin + 1])
        for model in original.valid_models:
            before = original.get_predictions(model)[original.origin <= origin]
            after = perturbed.get_predictions(model)[perturbed.origin <= origin]
            if not np.allclose(before, after, rtol=1e-13, atol=tolerance, equal_nan=True):
                leaky_models.add(model)
    if leaky_models:
        titles = ", ".join(map(get_inline_title, sorted(leaky_models)))
        sentence = f"A leak: changing the future moved the forecasts of {titles}."
    else:
        sentence = (
            f"No leak found. At {format_count(len(origins), 'origin')}, everything later was changed and "
            f"{format_count(len(original.valid_models), 'model')} fitted again. No forecast moved."
        )
    if study.config.features.known:
        sentence += f" It cannot check the columns that you marked as known: {', '.join(study.config.features.known)}."
    return LeakageAudit(original, perturbed_tables[0], tuple(sorted(leaky_models)), sentence)
