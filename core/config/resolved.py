"""A recipe as it applies to one series: every default resolved, and the folds of each split placed."""

from collections.abc import Hashable
from dataclasses import replace
from functools import cached_property

import numpy as np

from ..data.activity import has_ended
from ..data.external_forecasts import is_external
from ..data.ignored_periods import mask_ignored_periods
from ..data.series import Series
from ..features.spec import Features
from ..metrics.scores import MetricName
from ..models import build_model
from ..models.base import Forecaster, ModelContext
from ..splitters.cutoff import find_cutoff
from ..splitters.folds import FoldLayout, Folds, Split
from ..utils.errors import Refusal, catch_refusal
from .default_score import get_default_score
from .defaults import (
    get_default_features,
    get_default_fold_count,
    get_default_fold_stride,
    get_default_horizon,
    get_default_known_columns,
)
from .future_exog import MAX_FORECAST_STEPS, apply_scenario
from .recipe import Recipe


class ResolvedConfig:
    def __init__(self, series: Series, recipe: Recipe, panel_end: int | None = None) -> None:
        """`panel_end` is the step number of the last value in the series' panel."""
        unmasked_series = series
        series = mask_ignored_periods(series, recipe.ignore)
        self.series, self.recipe = series, recipe
        self.has_ended = panel_end is not None and has_ended(unmasked_series, panel_end)
        # A late series is forecast over these steps too, so that it covers the panel's horizon.
        self.lag = 0 if panel_end is None or self.has_ended else panel_end - series.last_step
        self.season = recipe.season or series.calendar.season
        # A table of external forecasts fixes the test origins, so that every model is scored on the same rows.
        external = series.external_forecasts
        self.horizon = recipe.horizon or (external.steps if external else get_default_horizon(series))
        self.stride = recipe.stride or self.horizon
        self.layout = FoldLayout(self.horizon, self.stride, recipe.gap, recipe.window, recipe.refit)
        self._cutoff = (
            int(external.origins[0]) if external else catch_refusal(find_cutoff, series, recipe.test, self.horizon)
        )

    @property
    def has_cutoff(self) -> bool:
        """If False, the series is too short for the test part. It can still be forecast."""
        return not isinstance(self._cutoff, Refusal)

    @property
    def cutoff(self) -> int:
        return self.require_cutoff()

    def require_cutoff(self) -> int:
        if isinstance(self._cutoff, Refusal):
            raise self._cutoff.detached()
        return self._cutoff

    @property
    def folds_end(self) -> int:
        """The training folds select the baseline and the winner, so they end at the first test origin."""
        return self.cutoff - (0 if self.series.external_forecasts else self.recipe.gap)

    @property
    def training_end(self) -> int:
        """The last position that a default may depend on."""
        return self.folds_end if self.has_cutoff else len(self.series) - 1

    @cached_property
    def fold_layout(self) -> FoldLayout:
        recipe = self.recipe
        may_overlap = recipe.folds is None and recipe.stride is None
        stride = recipe.fold_stride or (
            get_default_fold_stride(self.layout, self.folds_end) if may_overlap else self.stride
        )
        return replace(self.layout, stride=stride, overlapped=stride < self.stride)

    @cached_property
    def fold_count(self) -> int:
        folds = self.recipe.folds
        return get_default_fold_count(self.fold_layout, self.folds_end) if folds is None else folds

    @cached_property
    def features(self) -> Features:
        """`declared_features`, with `scenario_columns` as known columns."""
        features, added = self.declared_features, self.scenario_columns
        if not added:
            return features
        past_columns = [name for name in features.columns if name not in added]
        return features.with_settings(known=[*features.known, *added], columns=past_columns)

    @cached_property
    def scenario_columns(self) -> frozenset[str]:
        """The columns that are known only because the recipe adjusts them, so that they go with the adjustment.

        Any series' adjustment counts, because a global model pools only the series that have the same known columns.
        """
        columns = frozenset(item.column for item in self.recipe.changes if item.column in self.series.exog)
        return columns and columns.difference(self.declared_features.known)

    @property
    def uses_usual_future(self) -> bool:
        return self.recipe.usual_future or bool(self.scenario_columns)

    @cached_property
    def declared_features(self) -> Features:
        recipe, series = self.recipe, self.series
        if recipe.features:
            return recipe.features
        training_size = min(self.training_end + 1, recipe.window or len(series))
        features = get_default_features(series, self.season, training_size)
        known = get_default_known_columns(series, self.future_steps, self.training_end)
        return features.with_settings(known=known) if known else features

    @cached_property
    def score(self) -> MetricName:
        """The default depends only on the values up to the first test origin."""
        if self.recipe.score or self.recipe.point == "median":
            return self.recipe.score or "MAE"
        return get_default_score(self.series.values[: max(self.training_end + 1, 0)], self.season)

    @cached_property
    def alignment(self) -> Hashable:
        """Equal for the series of a panel that have the same folds and the same rows in them."""
        series, recipe = self.series, self.recipe
        gaps = series.observed.tobytes() if len(series.observed) < len(series) else b""
        spacing = self.layout, recipe.stride, recipe.folds, recipe.fold_stride
        return (
            len(series),
            gaps,
            self.cutoff if self.has_cutoff else None,
            self.lag,
            self.season,
            spacing,
            series.external_forecasts,
        )

    @property
    def resolved_defaults(self) -> dict[str, object]:
        """The settings that a recipe may leave unset, with the values that they have for this series."""
        return {
            "horizon": self.horizon,
            "stride": self.stride,
            "folds": self.fold_count,
            "fold_stride": self.fold_layout.stride,
            "season": self.season,
            "features": self.declared_features,
            "score": self.score,
        }

    @cached_property
    def models(self) -> list[str]:
        """The models of any external table, then the recipe's."""
        external = self.series.external_forecasts
        return list(dict.fromkeys([*(external.model_names if external else ()), *self.recipe.models]))

    @property
    def external_models(self) -> list[str]:
        return [name for name in self.models if is_external(name)]

    @property
    def fitted_models(self) -> list[str]:
        return [name for name in self.models if not is_external(name)]

    @cached_property
    def training_folds(self) -> Folds:
        return replace(self.fold_layout.split_backward(self.series, self.folds_end, self.fold_count), part="training")

    @cached_property
    def test_folds(self) -> Folds:
        if external := self.series.external_forecasts:
            layout = replace(self.layout, horizon=external.steps, gap=0)
            return replace(layout.split_at(self.series, np.unique(external.origins), len(self.series)), part="test")
        return replace(self.layout.split_forward(self.series, self.cutoff, len(self.series)), part="test")

    @property
    def future_steps(self) -> int:
        return self.lag + self.layout.steps

    @cached_property
    def future_folds(self) -> Folds:
        """One fold from the last value. With a gap, the steps in the gap are forecast too."""
        steps, length = self.future_steps, len(self.series)
        if steps > MAX_FORECAST_STEPS:
            raise Refusal(f"A forecast can reach {MAX_FORECAST_STEPS:,} steps ahead, not {steps:,}.", "--horizon")
        layout = replace(self.layout, horizon=steps, gap=0)
        return replace(
            layout.split_at(self.series, np.array([length - 1]), length + steps), part="future", lag=self.lag
        )

    def get_folds(self, split: Split) -> Folds:
        folds: Folds = getattr(self, f"{split}_folds")
        return folds

    @cached_property
    def scenario_series(self) -> Series:
        """The series with the recipe's typed and adjusted future values of known columns."""
        recipe = self.recipe.model_copy(update={"usual_future": True}) if self.uses_usual_future else self.recipe
        return apply_scenario(self.series, recipe, self.features.known, self.future_steps)

    @cached_property
    def reference_series(self) -> Series:
        """`scenario_series` without the typed and adjusted values."""
        recipe = self.recipe
        if all(selector != self.series.selector for selector, *_ in (*recipe.future, *recipe.changes)):
            return self.scenario_series
        recipe = recipe.model_copy(update={"future": (), "changes": (), "usual_future": True})
        return apply_scenario(self.series, recipe, self.features.known, self.future_steps)

    def build_forecaster(self, name: str) -> Forecaster:
        recipe = self.recipe
        context = ModelContext(
            self.season, self.features, recipe.log, recipe.difference, recipe.window, recipe.revision
        )
        return build_model(name, context)
