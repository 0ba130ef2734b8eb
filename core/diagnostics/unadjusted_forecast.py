"""The forecast without the recipe's scenario adjustments, as a reference."""

from ..forecasts.table import ForecastTable
from ..models import uses_future_exog
from ..pipeline.study import Study
from ..utils.errors import Refusal


def forecast_without_scenario(study: Study, model: str) -> ForecastTable | None:
    """Return None if no future value is typed or adjusted, or if the forecast cannot be made without them."""
    if not uses_future_exog(model) or not (study.recipe.changes or study.recipe.future):
        return None
    # Neutral adjustments keep their columns in the model, so that only the future values differ.
    neutral = [item._replace(times=1, plus=0) for item in study.recipe.changes]
    unadjusted = study.with_settings(changes=neutral, future=())
    if unadjusted.config.scenario_series.digest == study.config.scenario_series.digest:
        return None
    try:
        return unadjusted.forecast(model)
    except Refusal:
        return None
