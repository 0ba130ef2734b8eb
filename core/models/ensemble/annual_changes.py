"""What earlier years did between the origin's date and the target's, as features for the learners."""

import numpy as np
import pandas as pd

from ...data.seasonal_cycles import find_previous_cycle_positions
from ...data.window_statistics import compute_nanmedian, compute_rolling_mean, stack_seasonal_lags, take_or_nan
from ...utils.types import FloatArray, IntArray
from .pairs import Pairs
from .seasonal_profile import SeasonalProfile

_NEIGHBOR_WEEKS = (-2, -1, 1, 2)


class AnnualChanges:
    def __init__(self, profile: SeasonalProfile, imputed: FloatArray, times: pd.Index, steps_per_week: int) -> None:
        self._cycle, self._same_weekday, self._steps_per_week = profile.cycle, profile.lag_positions, steps_per_week
        self._same_date = find_previous_cycle_positions(profile.cycle, times, same_weekday=False)
        self._weekly_mean = compute_rolling_mean(imputed, steps_per_week)
        positions = np.arange(imputed.shape[1]) + steps_per_week * np.array(_NEIGHBOR_WEEKS)[:, None]
        anomalies = imputed - compute_nanmedian(take_or_nan(imputed, shifted) for shifted in positions)
        self._weekday_anomalies, self._date_anomalies = (
            compute_nanmedian(stack_seasonal_lags(anomalies, lag_positions, profile.cycle.history_count))
            for lag_positions in (self._same_weekday, self._same_date)
        )

    def build_features(self, pairs: Pairs) -> list[FloatArray]:
        """Return last year's change, the median change, and the median anomalies on the target's weekday and date."""

        def take_anomalies(anomalies: FloatArray, positions: IntArray) -> FloatArray:
            # An anomaly reads the weeks after its position, which must not be after the origin.
            is_known = positions + _NEIGHBOR_WEEKS[-1] * self._steps_per_week <= pairs.origins
            return pairs.take(anomalies, np.where(is_known, positions, -1))

        latest = targets = pairs.find_latest_positions(self._cycle, self._same_weekday)
        origins, changes = self._same_weekday[pairs.origins], []
        for _ in range(self._cycle.history_count):
            week_ends = np.where(targets < 0, -1, np.minimum(targets + self._steps_per_week // 2, pairs.origins))
            changes.append(pairs.take(self._weekly_mean, week_ends) - pairs.take(self._weekly_mean, origins))
            targets, origins = (np.where(p < 0, -1, self._same_weekday[p]) for p in (targets, origins))
        return [
            changes[0],
            compute_nanmedian(changes),
            take_anomalies(self._weekday_anomalies, latest),
            take_anomalies(self._date_anomalies, self._same_date[pairs.targets]),
        ]
