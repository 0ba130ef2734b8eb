"""Estimate the remaining time of a running model, and a refit interval that would shorten it."""

from dataclasses import dataclass

from ..splitters.folds import NEVER

REFIT_INTERVALS = (2, 5, 10, 25, 100, 1_000)
_SLOW_RUN_SECONDS = 8
_MIN_ELAPSED_SECONDS = 1


@dataclass
class ProgressEstimator:
    task: str = ""
    fraction: float = 0.0
    elapsed_seconds: float = 0.0
    _start_time: float = 0.0
    _start_fraction: float = 0.0

    def update(self, task: str, fraction: float, now: float) -> None:
        """Restart the estimate if `task` changes or `fraction` decreases."""
        if task != self.task or fraction < self.fraction:
            self._start_time, self._start_fraction = now, fraction
        self.task, self.fraction, self.elapsed_seconds = task, fraction, now - self._start_time

    @property
    def remaining_seconds(self) -> float:
        completed = self.fraction - self._start_fraction
        return self.elapsed_seconds * (1 - self.fraction) / completed if completed > 0 else 0

    def describe(self, series_count: int) -> str:
        """On a panel each model runs once per split, and the estimate covers only the current run."""
        scope, stage = (f" on {series_count:,} series", " in this pass") if series_count > 1 else ("", "")
        estimate = f", about {self.remaining_seconds:,.0f} s left{stage}" if self.remaining_seconds >= 1 else ""
        return f"Running {self.task}{scope}{estimate}"

    def suggest_refit_interval(self, refit: int) -> int | None:
        """For a slow run with the interval `refit`, return the smallest interval that makes it fast."""
        if (
            refit == NEVER
            or self.remaining_seconds <= _SLOW_RUN_SECONDS
            or self.elapsed_seconds <= _MIN_ELAPSED_SECONDS
        ):
            return None
        total_seconds = self.remaining_seconds / (1 - self.fraction)
        return next((every for every in REFIT_INTERVALS if total_seconds * refit / every < _SLOW_RUN_SECONDS / 2), None)
