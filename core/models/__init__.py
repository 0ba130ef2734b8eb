"""Models by name. A new one is a file here and a line in `MODEL_SPECS`."""

import re

from ..data.external_forecasts import is_external, parse_external_name
from ..features.spec import Features
from ..utils.errors import Refusal
from . import arima, autoregression, baselines, boosting, croston, ensemble, ets, linear, theta
from .base import Forecaster, LocalForecaster, ModelContext, ModelSpec
from .local_time import LocalTimeAdapter
from .pretrained.chronos import CHRONOS
from .target_transforms import DifferencedModel, LogTransformedModel

MODEL_SPECS: dict[str, ModelSpec] = {
    "naive": baselines.NAIVE,
    "seasonal-naive": baselines.SEASONAL_NAIVE,
    "auto": ensemble.AUTO,
    "drift": baselines.DRIFT,
    "mean": baselines.MEAN,
    "moving-average": baselines.MOVING_AVERAGE,
    "ar": autoregression.AR,
    "arima": arima.ARIMA,
    "ets": ets.ETS,
    "theta": theta.THETA,
    "croston": croston.CROSTON,
    "linear": linear.LINEAR,
    "ridge": linear.RIDGE,
    "boosting": boosting.BOOSTING,
    "chronos": CHRONOS,
}
_ANY_CONTEXT = ModelContext(season=1, features=Features())


def get_model_spec(name: str) -> ModelSpec:
    spec = MODEL_SPECS.get(name.partition(":")[0].lower())
    if spec is None:
        choices = ", ".join([*MODEL_SPECS, "column:NAME", "table:NAME"])
        raise Refusal(f"There is no model '{name}'. Choose from {choices}.", "--model")
    return spec


def build_model(name: str, context: ModelContext) -> Forecaster:
    """Return the forecaster for a name such as `naive` or `ar:29`."""
    spec, (stem, _, argument) = get_model_spec(name), name.partition(":")
    if argument and not spec.example:
        raise Refusal(f"'{stem}' takes nothing after its name, so '{name}' is not a model.", "--model")
    try:
        model = spec.build(argument, context)
    except Refusal as refusal:
        raise Refusal(f"In '{name}', {refusal}, as in {stem}:{spec.example}.", "--model") from refusal
    if not isinstance(model, Forecaster):
        model = DifferencedModel(model, context.difference) if context.difference and not spec.baseline else model
        model = LocalForecaster(LogTransformedModel(model) if context.log and not spec.baseline else model)
    return LocalTimeAdapter(model) if spec.seasonal else model


def normalize_model_name(text: str, season: int | None = None) -> str:
    """Return the model name for typed `text`, which may be a form as Hindcast prints it: ARIMA(0,1,1)(0,1,1)[12]."""
    text = "".join(text.split()).removesuffix(f"[{season}]")
    stem, colon, argument = re.sub(r"^([^:(]+)\((.*)\)$", r"\1:\2", text).partition(":")
    return stem.lower() + colon + argument.replace(")(", ",")


def is_pretrained(name: str) -> bool:
    return name.lower() in ("chronos", "auto:chronos")


def uses_features(name: str) -> bool:
    return not is_external(name) and get_model_spec(name).uses_features


def uses_future_exog(name: str) -> bool:
    """Return whether the model reads the future values of known columns."""
    return not is_external(name) and (uses_features(name) or get_model_spec(name).uses_known)


def is_global_model(name: str) -> bool:
    """Return whether the model learns across series. Raise `Refusal` if `name` is not a model."""
    return not is_external(name) and build_model(name, _ANY_CONTEXT).is_global


def get_model_title(name: str) -> str:
    if is_external(name):
        return f"“{parse_external_name(name)}”"
    argument = name.partition(":")[2]
    if is_pretrained(name) and argument:
        return "Auto with Chronos-2"
    return get_model_spec(name).title + (f" ({argument})" if argument else "")


def get_inline_title(name: str) -> str:
    """Return the title as it reads inside a sentence."""
    title = get_model_title(name)
    return title if is_external(name) or get_model_spec(name).is_proper_name else title.lower()
