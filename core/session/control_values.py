"""Values and limits of the controls, derived from a series' configuration."""

from datetime import date, timedelta

from ..config.future_exog import MAX_FORECAST_STEPS
from ..config.recipe import MAX_FOLDS
from ..config.resolved import ResolvedConfig
from ..data.panel import Panel
from ..data.series import Series
from ..splitters.cutoff import count_training_values


def get_max_fold_count(config: ResolvedConfig) -> int:
    return min(config.fold_layout.count_max_folds(config.folds_end), MAX_FOLDS)


def get_longest_peer(series: Series, panel: Panel) -> Series:
    """Return the longest series of `panel` if it has the frequency of `series`, or else `series`."""
    return panel.longest if panel.longest.calendar.step_kind == series.calendar.step_kind else series


def get_max_horizon(longest: Series) -> int:
    """Allow a year even for a shorter history, which limits the backtest but not the forecast."""
    return max(len(longest) - 1, min(longest.calendar.steps_per_year, MAX_FORECAST_STEPS))


def get_test_size(config: ResolvedConfig) -> int:
    return len(config.series.observed) - count_training_values(config.series, config.cutoff)


def get_max_test_size(config: ResolvedConfig) -> int:
    return len(config.series.observed) - 1


def get_cutoff_dates(config: ResolvedConfig) -> tuple[date, date, date]:
    """Return the earliest, the current and the latest date on which training can end."""
    first, cutoff, last = (config.series.times[position].date() for position in (0, config.cutoff, -1))
    return first, cutoff, max(last - timedelta(days=1), cutoff)


def get_default_window(config: ResolvedConfig) -> int:
    """Return half of the training part."""
    return max((config.cutoff + 1) // 2, 2)
