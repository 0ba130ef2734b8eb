"""Rolling-origin folds: the positions that each forecast trains on and holds out."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from ..data.series import Series
from ..utils.errors import Refusal
from ..utils.types import IntArray, cached_readonly

MAX_FORECASTS = 20_000_000
NEVER = 0
type Split = Literal["training", "test", "future"]  # "training" is cross-validation inside the training part


@dataclass(frozen=True, eq=False)
class Folds:
    """Fold i trains on `starts[i]` to `origins[i]`, skips `gap` steps and holds out the next `horizon`."""

    origins: IntArray
    starts: IntArray
    horizon: int
    gap: int
    end: int  # holdouts stop before this position
    refits: IntArray  # the folds at which parameters are estimated; the others keep the latest
    part: Split | None = None  # None for custom folds
    lag: int = 0  # of a late series: how many steps of the holdout come before the end of its panel

    def __len__(self) -> int:
        return len(self.origins)

    @property
    def steps(self) -> int:
        """How far past its origin each fold forecasts."""
        return self.gap + self.horizon

    @property
    def forecast_end(self) -> int:
        """One past the furthest position that is forecast."""
        return int(self.origins[-1]) + self.steps + 1

    @property
    def holdout_starts(self) -> IntArray:
        return self.origins + self.gap + 1

    @property
    def holdout_ends(self) -> IntArray:
        """The last position of each holdout."""
        return np.minimum(self.origins + self.steps, self.end - 1)

    @cached_readonly
    def fit_index(self) -> IntArray:
        """For each fold, which of the `refits` supplies its parameters."""
        return np.searchsorted(self.refits, np.arange(len(self)), side="right") - 1

    @property
    def fit_starts(self) -> IntArray:
        return self.starts[self.refits]

    @property
    def fit_origins(self) -> IntArray:
        return self.origins[self.refits]

    @property
    def empty(self) -> Folds:
        """Zero folds, with the same horizon and gap."""
        return replace(self, origins=self.origins[:0], starts=self.starts[:0], refits=self.refits[:0])

    @cached_property
    def digest(self) -> str:
        shape = np.array([len(self), self.horizon, self.gap, self.end, self.lag])
        return hashlib.sha256(np.concatenate([shape, self.origins, self.starts, self.refits]).tobytes()).hexdigest()


@dataclass(frozen=True)
class FoldLayout:
    """The spacing of holdouts. Each training window ends `gap` steps before its holdout."""

    horizon: int
    stride: int
    gap: int = 0
    window: int | None = None
    refit: int = 1
    overlapped: bool = False  # the training folds are closer together than the test part's, as data is short

    def get_min_holdout(self, cutoff: int) -> int:
        return max(1, min(self.horizon, (cutoff + 1) // 4))

    def get_last_holdout(self, cutoff: int) -> int:
        """Return the length of the last holdout, which the cutoff may truncate if the folds overlap."""
        return self.get_min_holdout(cutoff) if self.overlapped else self.horizon

    def count_max_folds(self, cutoff: int, last_holdout: int | None = None) -> int:
        """Return the number of folds that fit in the training part."""
        return max(0, (cutoff - self.gap - (last_holdout or self.get_last_holdout(cutoff))) // self.stride + 1)

    @property
    def steps(self) -> int:
        return self.gap + self.horizon

    def split_backward(self, series: Series, cutoff: int, count: int) -> Folds:
        """Return cross-validation folds, the last of which ends at the cutoff."""
        last = self.gap + self.get_last_holdout(cutoff)
        if count > self.count_max_folds(cutoff):
            needed = last + (count - 1) * self.stride + 1
            raise Refusal(
                f"{count:,} folds need {series.calendar.format_steps(needed)} of training data, and there are "
                f"{max(cutoff + 1, 0):,}. At most {self.count_max_folds(cutoff):,} fit: use fewer folds, a shorter "
                "stride or a later cutoff.",
                "--folds",
            )
        return self.split_at(series, cutoff - last - self.stride * np.arange(count)[::-1], cutoff + 1)

    def split_forward(self, series: Series, cutoff: int, end: int) -> Folds:
        """Return the folds that cross the test part. The last may be short."""
        if self.gap > cutoff:
            raise Refusal(
                f"A gap of {series.calendar.format_steps(self.gap)} leaves nothing to train on: the training part has "
                f"{cutoff + 1:,}. Use a gap of at most {cutoff:,}, or a later cutoff.",
                "--gap",
            )
        return self.split_at(series, np.arange(cutoff, end - 1, self.stride) - self.gap, end)

    def split_at(self, series: Series, origins: IntArray, end: int) -> Folds:
        horizon = min(self.horizon, end - 1 - self.gap - int(origins[0])) if len(origins) else self.horizon
        if len(origins) * (self.gap + horizon) > MAX_FORECASTS:
            raise Refusal(
                f"{len(origins):,} folds of {series.calendar.format_steps(self.gap + horizon)} are more than "
                f"{MAX_FORECASTS:,} forecasts. Use a longer stride or a shorter horizon.",
                "--stride",
            )
        observed_counts = np.searchsorted(series.observed, origins, side="right")
        starts = (
            series.observed[np.maximum(observed_counts - self.window, 0)] if self.window else np.zeros_like(origins)
        )
        refits = np.arange(0, len(origins), self.refit or len(origins) + 1)
        return Folds(origins, starts, horizon, self.gap, end, refits)
