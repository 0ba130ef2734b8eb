"""Transfer a recipe to other data: suspend the incompatible settings, and restore them with compatible data."""

from collections.abc import Container, Iterable
from typing import Any, NamedTuple

from ..config.panel_config import resolve_config
from ..config.recipe import MAX_CHOICES, Recipe
from ..data.external_forecasts import list_external_columns
from ..data.ignored_periods import has_target_scope
from ..data.series import Series
from ..features.spec import Features
from ..io.options import EACH_COLUMN
from ..utils.errors import Refusal
from ..utils.text import join_words
from .first_fit import FirstFit

TARGET_SETTINGS = ("future", "changes", "average", "ignore")
# In the order in which they are reset when the folds do not fit.
_SPLIT_SETTINGS = ("folds", "fold_stride", "stride", "test", "gap", "horizon")
_STEP_SETTINGS = (*_SPLIT_SETTINGS, "window", "refit", "season", "difference", "features", "sum_over")
_DEFAULTS = {name: Recipe.model_fields[name].default for name in (*TARGET_SETTINGS, *_STEP_SETTINGS, "models")}
_MAX_SUSPENDED = 40
_SETTING_LABELS = {
    "test": "the test part",
    "folds": "the number of folds",
    "fold_stride": "the folds' stride",
    "refit": "how often to refit",
    "difference": "differencing",
    "sum_over": "the period of totals",
    "future": "typed future values",
    "changes": "the what-if",
    "average": "averaging",
    "ignore": "ignored stretches",
}
_FEATURE_LABELS = {
    "lags": "lag {}",
    "rolling": "the rolling {}",
    "ewm": "the fading mean over {}",
    "columns": "the column “{}”",
    "known": "the column “{}”",
}


class DataSignature(NamedTuple):
    """The properties of a series that determine the meaning of a setting."""

    step: str
    target: str  # its name and whether it has dates; empty matches any series
    length: int | None = None

    @staticmethod
    def from_series(series: Series, is_wide: bool = False) -> DataSignature:
        """`is_wide` is True if every column is a series of one panel, and so shares the settings."""
        step, name = f"{series.calendar.every} {series.calendar.unit}", EACH_COLUMN if is_wide else series.name
        return DataSignature(step, f"{name} {series.has_dates}", len(series))

    def matches(self, setting: str, other: DataSignature) -> bool:
        if setting in TARGET_SETTINGS:
            return self.target in ("", other.target)
        return setting not in _STEP_SETTINGS or self.step == other.step

    def matches_period(self, period: str, other: DataSignature) -> bool:
        """A period that names its target needs no suspension, as it applies to no other."""
        (name, _, has_dates), (other_name, _, other_has_dates) = (item.target.rpartition(" ") for item in (self, other))
        is_same_target = name == other_name or EACH_COLUMN in (name, other_name)
        return not self.target or (has_dates == other_has_dates and (is_same_target or has_target_scope(period)))


class SuspendedSetting(NamedTuple):
    setting: str
    value: Any  # as JSON
    replacement: Any  # `value` is restored only while the setting still equals this; ignored periods are merged
    signature: DataSignature


class TransferResult(NamedTuple):
    recipe: Recipe
    suspended: tuple[SuspendedSetting, ...]
    notice: str


def transfer_recipe(
    recipe: Recipe, suspended: Iterable[SuspendedSetting], old_signature: DataSignature, series: Series
) -> TransferResult:
    transfer = _Transfer(recipe, suspended, series)
    transfer.suspend_mismatched(old_signature)
    transfer.restore_matching()
    transfer.suspend_unusable()
    return transfer.get_result()


def suspend_unusable_settings(
    recipe: Recipe, suspended: Iterable[SuspendedSetting], series: Series, retained: Container[str]
) -> TransferResult:
    """Suspend only what cannot run on `series`, except the split settings in `retained`. Restore nothing."""
    transfer = _Transfer(recipe, suspended, series)
    transfer.suspend_unusable(retained)
    return transfer.get_result()


class _Transfer:
    """The recipe's fields as JSON, and the stack of suspended settings, during one transfer to `series`."""

    def __init__(self, recipe: Recipe, suspended: Iterable[SuspendedSetting], series: Series) -> None:
        self.series, self.signature = series, DataSignature.from_series(series, EACH_COLUMN in recipe.reading.by)
        self.original, self.defaults = recipe.model_dump(mode="json"), Recipe().model_dump(mode="json")
        self.fields, self.stack = dict(self.original), [item for item in suspended if item.setting in _DEFAULTS]
        self.accepted_lengths: dict[str, int | None] = {}  # by setting, the length of the series that it was used on
        self.has_changed_step = False

    @property
    def recipe(self) -> Recipe:
        return Recipe.model_validate(self.fields)

    def suspend(self, setting: str, replacement: Any, signature: DataSignature | None = None) -> None:
        if self.fields[setting] != replacement:
            signature = signature or self.signature._replace(length=self.accepted_lengths.get(setting))
            self.stack.append(SuspendedSetting(setting, self.fields[setting], replacement, signature))
            self.fields[setting] = replacement

    def suspend_mismatched(self, old_signature: DataSignature) -> None:
        self.accepted_lengths = dict.fromkeys(_DEFAULTS, old_signature.length)
        self.has_changed_step = old_signature.step != self.signature.step
        for setting in _DEFAULTS:
            if setting == "ignore":
                periods, self.fields["ignore"] = self.fields["ignore"], []
                self._merge_periods(periods, old_signature)
            elif not old_signature.matches(setting, self.signature) and not (
                setting == "test" and self.fields["test"].endswith("%")
            ):
                self.suspend(setting, self.defaults[setting], old_signature)

    def restore_matching(self) -> None:
        for item in self.stack[::-1]:
            if item.setting == "ignore":
                self.stack.remove(item)
                self._merge_periods(item.value, item.signature)
            elif item.signature.matches(item.setting, self.signature):
                self.stack.remove(item)
                if self.fields[item.setting] == item.replacement:
                    self.fields[item.setting], self.accepted_lengths[item.setting] = item.value, item.signature.length

    def suspend_unusable(self, retained: Container[str] = ()) -> None:
        self._suspend_missing_columns()
        for setting in _find_conflicting_settings(self.series, self.recipe):
            if setting not in retained:
                self.suspend(setting, self.defaults[setting])
        self._suspend_long_lookbacks()

    def _suspend_missing_columns(self) -> None:
        columns = set(self.series.exog.columns)
        if features := self.fields["features"]:
            available = {field: [name for name in features[field] if name in columns] for field in ("columns", "known")}
            self.suspend("features", features | available)
        models = [name for name in self.fields["models"] if columns.issuperset(list_external_columns([name]))]
        self.suspend("models", models or self.defaults["models"])

    def _suspend_long_lookbacks(self) -> None:
        """Suspend the differencing and the features that leave the first fit too few rows."""
        recipe = self.recipe
        if not (recipe.features or recipe.difference) or not (fit := FirstFit.from_recipe(self.series, recipe)):
            return
        if self._is_shorter_than_accepted("difference") and fit.count_rows(recipe.difference) < 2:
            self.suspend("difference", 0)
        if recipe.features and self._is_shorter_than_accepted("features"):
            features = fit.drop_long_features(recipe.features, self.fields["difference"])
            if features != recipe.features:
                self.suspend("features", None if features == Features() else features.model_dump(mode="json"))

    def get_result(self) -> TransferResult:
        removed, restored = list[str](), list[str]()
        for setting in _DEFAULTS:
            before, after = self.original[setting], self.fields[setting]
            is_partial = setting == "features" and before and after and not self.has_changed_step
            if setting in ("ignore", "models") or is_partial:
                before_labels, after_labels = _label_entries(setting, before), _label_entries(setting, after)
                lost = [label for entry, label in before_labels.items() if entry not in after_labels]
                regained = [label for entry, label in after_labels.items() if entry not in before_labels]
                removed += lost
                # The default models replace a list that has become empty.
                restored += regained * (setting != "models" or not lost)
            elif before != after:
                is_removed = any(item.setting == setting and item.value == before for item in self.stack)
                (removed if is_removed else restored).append(describe_settings([setting]))
        notice = _describe_transfer([*dict.fromkeys(removed)], [*dict.fromkeys(restored)])
        return TransferResult(self.recipe, tuple(self.stack[-_MAX_SUSPENDED:]), notice)

    def _merge_periods(self, periods: list[str], signature: DataSignature) -> None:
        """Add those of `periods` that match the new series to the recipe, and suspend the others."""
        matching = [period for period in periods if signature.matches_period(period, self.signature)]
        self.fields["ignore"] = list(dict.fromkeys([*self.fields["ignore"], *matching]))[:MAX_CHOICES]
        if others := [period for period in periods if period not in self.fields["ignore"]]:
            self.stack.append(SuspendedSetting("ignore", others, [], signature))

    def _is_shorter_than_accepted(self, setting: str) -> bool:
        """On a series of the length that it was set for, a setting that fails some folds is the user's choice."""
        length = self.accepted_lengths.get(setting)
        return length is None or len(self.series) < length


def _find_conflicting_settings(series: Series, recipe: Recipe) -> list[str]:
    """Return a minimal list of settings to reset so that the series has folds and a test part."""
    # A single value has no test part under any settings, and is still forecast.
    if len(series.observed) < 2 or _is_splittable(series, recipe, []):
        return []
    settings = list(_SPLIT_SETTINGS)
    for setting in _SPLIT_SETTINGS[::-1]:
        if _is_splittable(series, recipe, candidate := [item for item in settings if item != setting]):
            settings = candidate
    return settings


def _is_splittable(series: Series, recipe: Recipe, reset: list[str]) -> bool:
    try:
        config = resolve_config(series, recipe.with_settings(**{setting: _DEFAULTS[setting] for setting in reset}))
        return bool(len(config.test_folds) and (len(config.training_folds) or config.recipe.folds == 0))
    except Refusal:
        return False


def describe_settings(settings: Iterable[str]) -> str:
    return join_words([_SETTING_LABELS.get(setting, f"the {setting}") for setting in dict.fromkeys(settings)])


def _label_entries(setting: str, value: Any) -> dict[object, str]:
    """Return a label for each entry of the ignored periods, the models or the features."""
    if setting == "ignore":
        return dict.fromkeys(value, describe_settings([setting]))
    if setting == "models":
        return {name: f"the forecast in “{column}”" for name in value for column in list_external_columns([name])}
    return {
        (field, entry): label.format(entry.replace(":", " of ") if field == "rolling" else entry)
        for field, label in _FEATURE_LABELS.items()
        for entry in value[field]
    }


def _describe_transfer(removed: list[str], restored: list[str]) -> str:
    sentences = []
    if removed:
        pronoun = "them" if len(removed) > 1 else "it"
        sentences.append(f"Set aside until the data suits {pronoun} again: {join_words(removed)}.")
    if restored:
        sentences.append(f"Back as you had set: {join_words(restored)}.")
    return " ".join(sentences)
