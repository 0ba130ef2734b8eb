"""Add and remove the external forecasts that a session evaluates."""

from collections.abc import Iterable

from ..config.recipe import Recipe
from ..data.series import Series
from ..model_selection.selection import AUTO
from .data_source import SessionSource
from .session import Session


def select_forecast_column(session: Session, column: str | None) -> None:
    session.change_view(showing=None)
    models = [model for model in session.recipe.models if not model.startswith("column:")]
    if not column:
        session.change_settings(models=models or [AUTO])
        return
    test_size = get_column_test_size(session.load_series().series, column)
    session.change_settings(models=[f"column:{column}", *models], **({"test": test_size} if test_size > 0 else {}))


def get_column_test_size(series: Series, column: str) -> int:
    """Return the number of observed values that `column` covers, limited so that enough remain for training."""
    observed_count = len(series.observed)
    min_training_size = max(observed_count // 3, min(2 * series.calendar.season, observed_count // 2))
    return min(int(series.exog[column].iloc[series.observed].count()), observed_count - min_training_size)


def set_lead_time(session: Session, steps: int, is_rolling: bool) -> None:
    """Give the models the external forecast's lead time: as a gap before each step if `is_rolling`, else a horizon."""
    gap = steps - 1 if is_rolling else 0
    session.change_settings(horizon=steps - gap, gap=gap, stride=None)


def add_forecast_files(session: Session, files: Iterable[SessionSource]) -> None:
    """A file replaces an earlier one of the same name."""
    files_by_name = {file.name: file for file in (*session.forecast_files, *files)}
    session.history.edit(forecast_files=tuple(files_by_name.values()))


def remove_forecast_files(session: Session) -> None:
    session.history.edit(forecast_files=())
    session.change_view(showing=None)
    models = [name for name in session.recipe.models if not name.startswith("table:")]
    session.change_settings(models=models or Recipe().models)
