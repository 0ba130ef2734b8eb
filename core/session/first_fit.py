"""The earliest fit of a series, which has the fewest training rows and so limits the features' lookback."""

from typing import NamedTuple

import numpy as np

from ..config.panel_config import resolve_config
from ..config.recipe import Recipe
from ..data.series import Series
from ..features.spec import Features
from ..utils.errors import Refusal, catch_refusal


class FirstFit(NamedTuple):
    series: Series
    start: int
    origin: int

    @staticmethod
    def from_recipe(series: Series, recipe: Recipe) -> FirstFit | None:
        """Return None if `recipe` cannot be resolved for `series`."""
        try:
            config = resolve_config(series, recipe)
            splits = [config.training_folds, config.test_folds] if config.has_cutoff else []
            folds = next(filter(len, splits), None) or config.future_folds
        except Refusal:
            return None
        return FirstFit(config.series, int(folds.fit_starts[0]), int(folds.fit_origins[0]))

    def count_rows(self, warm_up: int) -> int:
        observed = self.series.observed
        return int(np.count_nonzero((observed >= max(self.start, warm_up)) & (observed <= self.origin)))

    def drop_long_features(self, features: Features, difference: int) -> Features:
        """Drop the lags and windows, longest first, that leave a linear model fewer rows than coefficients."""
        entries = catch_refusal(lambda: list(features.iter_features(self.series, 1)))
        if isinstance(entries, Refusal):
            return features
        min_rows = 1 + sum(feature.parameter_count for _, _, feature in entries)
        # If there are too few rows even without a lookback, only the lookbacks that leave no row are at fault.
        has_too_many_features = self.count_rows(difference + 1) < min_rows
        for field, entry, feature in sorted(entries, key=lambda item: -item[2].warm_up):
            row_count = self.count_rows(feature.warm_up + difference)
            if field in ("lags", "rolling", "ewm") and row_count < (1 if has_too_many_features else min_rows):
                features, min_rows = features.drop_entry(field, entry), min_rows - feature.parameter_count
        return features
