"""Which models a session compares, shows and forecasts with."""

from ..config.recipe import Recipe
from ..data.external_forecasts import is_external
from ..data.series import Series
from ..model_selection.selection import AUTO
from ..models import normalize_model_name, uses_features
from ..pipeline.study import Study
from .session import Session


def uses_auto(recipe: Recipe) -> bool:
    return any(_get_stem(name) == AUTO for name in recipe.referenced_models)


def show_model(session: Session, stem: str) -> None:
    """Show the recipe's model of this stem, with its argument, or else the default form."""
    session.change_view(showing=next((name for name in session.recipe.models if _get_stem(name) == stem), stem))


def set_model_argument(session: Session, text: str, season: int) -> None:
    """`text` is the shown model's argument, or its whole name."""
    stem = session.shown_model.partition(":")[0]
    name = text if text.lower().lstrip().startswith(stem.lower()) else f"{stem}:{text}"
    session.change_view(showing=normalize_model_name(name, season).rstrip(":"))


def add_model(session: Session, season: int, text: str | None) -> None:
    if text and text.strip():
        session.change_settings(models=[*session.recipe.models, normalize_model_name(text, season)])


def set_models(session: Session, series: Series, names: list[str]) -> None:
    """Unpin the model of `series` if `names` omits it. An empty list keeps the recipe's models."""
    if session.recipe.get_pinned_model(series) not in (None, *names):
        pin_model(session, series, None)
    session.change_settings(models=names or session.recipe.models)


def pin_model(session: Session, series: Series, model: str | None) -> None:
    session.change_settings(**session.recipe.pin_model(series, model))


def get_feature_model(session: Session) -> str:
    """Return the shown model, or the first that uses features if it does not."""
    return next(filter(uses_features, (session.shown_model, *session.recipe.models)), "linear")


def get_cross_validation_model(study: Study, model: str) -> str:
    """Replace an external `model`, which may have no forecasts for the training folds."""
    return [*study.config.fitted_models, study.baseline][0] if is_external(model) else model


def _get_stem(model: str) -> str:
    return model.partition(":")[0].lower()
