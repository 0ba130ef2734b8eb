"""`Recipe`: every setting of an analysis, in one validated value."""

from collections.abc import Mapping
from typing import Annotated, Any, Final, Literal, NamedTuple

from pydantic import AfterValidator, ConfigDict, Field, TypeAdapter, ValidationError, field_validator, model_validator

from ..data.external_forecasts import is_external, parse_external_name
from ..data.ignored_periods import parse_ignored_period
from ..data.series import Series
from ..features.spec import Features
from ..io import Reading
from ..metrics.scores import MetricName
from ..models import get_model_title, is_global_model, normalize_model_name
from ..models.base import Point
from ..postprocessing.temporal_aggregation import AggregationPeriod
from ..splitters.cutoff import parse_test_size
from ..splitters.folds import NEVER
from ..utils.errors import Refusal
from ..utils.types import FrozenModel
from .migrations import migrate_recipe

DEFAULTS_VERSION: Final = 2
MAX_STEPS = 1_000_000
MAX_FOLDS = 5_000
MAX_SEASON = 20_000
MAX_MODELS = 16
MAX_FUTURE_CELLS = 300
MAX_CHOICES = 100


_PLURAL_LABELS = {"future": "typed values", "models": "models", "lags": "lags", "ignore": "ignored stretches"}
_ALTERNATIVES = {"future": " Add them as rows at the end of the file instead."}
_JSON_OBJECT = TypeAdapter(dict[str, Any], config=ConfigDict(defer_build=True))


def _check_model(name: str) -> str:
    if is_external(name) and not parse_external_name(name):
        raise Refusal(f"In '{name}', give its name, as in column:Budget.", "--model")
    name = normalize_model_name(name) if "(" in name.partition(":")[0] else name
    is_global_model(name)  # building the model validates its name and argument
    return name


ModelName = Annotated[str, Field(max_length=1000), AfterValidator(_check_model)]
Text = Annotated[str, Field(max_length=1000)]


class FutureValue(NamedTuple):
    """A known column's value beyond the end of the file."""

    series: Text  # from `format_selector`
    time: Text  # ISO 8601
    column: Text
    value: Text  # empty for a cell that was cleared


class ExogAdjustment(NamedTuple):
    """A what-if: a column's future values are multiplied by `times`, and then `plus` is added.

    The column counts as known for as long as it has an adjustment.
    """

    series: Text  # from `format_selector`
    column: Text
    times: Annotated[float, Field(ge=0, le=1e6)]
    plus: Annotated[float, Field(ge=-1e15, le=1e15)]


class ModelChoice(NamedTuple):
    """The model to use for one series."""

    series: Text  # from `format_selector`
    target: Text
    model: ModelName


class Recipe(FrozenModel):
    """A field that is None takes a default that suits the series: see `core.config.defaults`."""

    version: Literal[3] = 3
    defaults: Literal[1, 2] = DEFAULTS_VERSION  # the version whose rules resolve unset fields
    reading: Reading = Field(default_factory=Reading)
    test: str = Field("20%", description="the test part: 730, 20%, '2 horizons' or 'after 2024-06-30'")
    horizon: int | None = Field(None, ge=1, le=MAX_STEPS, description="steps in each holdout")
    stride: int | None = Field(None, ge=1, le=MAX_STEPS, description="steps between holdouts (default: the horizon)")
    gap: int = Field(0, ge=0, le=MAX_STEPS, description="steps between the end of training and a holdout")
    window: int | None = Field(None, ge=2, le=10_000_000, description="train on only this many latest values")
    refit: int = Field(1, ge=0, le=MAX_STEPS, description="refit every this many folds, or 'never'")
    folds: int | None = Field(None, ge=0, le=MAX_FOLDS, description="cross-validation folds in the training part")
    fold_stride: int | None = Field(
        None, ge=1, le=MAX_STEPS, description="steps between those folds (default: the stride, or less on short data)"
    )
    season: int | None = Field(None, ge=1, le=MAX_SEASON, description="steps in a season (default: by the calendar)")
    features: Features | None = None
    models: tuple[ModelName, ...] = Field(("linear", "auto", "ets", "theta"), min_length=1, max_length=MAX_MODELS)
    chosen: ModelName | None = Field(None, description="the model of a report (default: the one used)")
    choices: tuple[ModelChoice, ...] = Field((), max_length=MAX_CHOICES)  # take precedence over `chosen`
    future: tuple[FutureValue, ...] = Field((), max_length=MAX_FUTURE_CELLS)
    changes: tuple[ExogAdjustment, ...] = Field((), max_length=MAX_CHOICES)
    usual_future: bool = Field(
        False, description="where a known column's future is blank, take it from a year or a season before"
    )
    ignore: tuple[Annotated[Text, AfterValidator(lambda text: parse_ignored_period(text).string)], ...] = Field(
        (), max_length=MAX_CHOICES, description="treat a time, or FROM..TO, as unobserved; repeatable"
    )
    point: Point = Field("mean", description="mean or median, for auto and chronos; totals always use the mean")
    sum_over: AggregationPeriod | None = Field(None, description="total by horizon, day, week, month, quarter or year")
    sum_series: bool = Field(False, description="with --by, add the series Total, and a subtotal for each outer key")
    average: bool | None = Field(None, description="yes to average rather than total, or no (default: by the measure)")
    no_pooling: bool = Field(False, description="let auto learn from each series alone, not from the others too")
    log: bool = Field(False, description="let models learn from logarithms")
    difference: int = Field(0, ge=0, le=MAX_SEASON, description="let models learn from changes over this many steps")
    unbounded: bool = Field(False, description="let forecasts go where the series never could, such as below zero")
    revision: str | None = Field(None, pattern="^[0-9a-f]{7,64}$", description="of Chronos-2's weights")
    score: MetricName | None = Field(
        None, description="MAE, MSE, RMSE, MAPE, sMAPE, WAPE, MASE or bias (default: MAE, or RMSE for skewed values)"
    )

    @model_validator(mode="before")
    @classmethod
    def _migrate(cls, fields: object) -> object:
        return migrate_recipe(fields)

    @field_validator("test", mode="before")
    @classmethod
    def _check_test(cls, test: object) -> str:
        return parse_test_size(str(test).strip()).string

    @field_validator("refit", mode="before")
    @classmethod
    def _parse_refit(cls, refit: object) -> object:
        return NEVER if refit == "never" else refit

    @field_validator("models")
    @classmethod
    def _deduplicate_models(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        """Drop repeated models, ignoring the case of their names."""
        titles = [(name.partition(":")[0].lower(), get_model_title(name)) for name in names]
        return tuple(name for index, name in enumerate(names) if titles.index(titles[index]) == index)

    @property
    def referenced_models(self) -> list[str]:
        return [*self.models, *filter(None, [self.chosen]), *(choice.model for choice in self.choices)]

    def get_pinned_model(self, series: Series) -> str | None:
        """Return the model that the user chose for `series`, if any."""
        return next(
            (choice.model for choice in self.choices if choice[:2] == (series.selector, series.name)), self.chosen
        )

    def pin_model(self, series: Series, model: str | None) -> dict[str, object]:
        """Return the settings that pin `model` for `series` or, given None, leave it to `select_model`."""
        others = [choice for choice in self.choices if choice[:2] != (series.selector, series.name)]
        pinned = [(series.selector, series.name, model)] if model else []
        return {"chosen": None, "choices": [*others, *pinned]}

    def with_settings(self, **fields: object) -> Recipe:
        return parse_recipe(self.model_dump() | fields)


def parse_recipe(source: Mapping[str, Any] | str | bytes) -> Recipe:
    """Parse untrusted fields or JSON, or raise a `Refusal` that names what is wrong."""
    try:
        # Only version 1 let a file leave out its version.
        return Recipe.model_validate(
            {"version": 1} | _JSON_OBJECT.validate_json(source) if isinstance(source, str | bytes) else source
        )
    except ValidationError as error:
        raise convert_validation_error(error) from error


def convert_validation_error(error: ValidationError) -> Refusal:
    detail = error.errors()[0]
    cause = detail.get("ctx", {}).get("error")
    if isinstance(cause, Refusal):
        return cause
    field = next((part for part in reversed(detail["loc"]) if isinstance(part, str)), "")[:40]
    if not field:
        return Refusal(f"This is not a Hindcast recipe. {detail['msg']}.")
    if field == "version":
        return Refusal("This recipe was made by a newer Hindcast than this one. Upgrade to open it.")
    if detail["type"] == "extra_forbidden":
        return Refusal(f"There is no setting '{field}'. Remove it, or upgrade if a newer Hindcast made this recipe.")
    if detail["type"] == "too_long":
        limit, label = detail["ctx"]["max_length"], _PLURAL_LABELS.get(field, f"entries in '{field}'")
        advice = _ALTERNATIVES.get(field, "")
        return Refusal(f"That would make {len(detail['input']):,} {label}, and the most is {limit:,}.{advice}")
    problem = str(cause or _describe_constraint(detail["type"], detail.get("ctx", {})) or detail["msg"])[:200]
    problem = problem.replace("Input should", "it should")
    return Refusal(f"The setting '{field}' cannot be {str(detail['input'])[:40]}: {problem}.")


def _describe_constraint(kind: str, limits: Mapping[str, Any]) -> str:
    if kind in ("less_than_equal", "greater_than_equal"):
        return f"the most is {limits['le']:,}" if "le" in limits else f"the least is {limits['ge']:,}"
    return {"int_parsing": "it should be a whole number", "string_too_long": "it is too long"}.get(kind, "")
