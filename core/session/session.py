"""`Session`: one tab's data, recipe and view. Widgets display it and call its methods."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from ..config.flat_recipe import READING_SETTINGS, apply_settings
from ..config.panel_config import PanelConfig
from ..config.pinning import unpin_defaults
from ..config.recipe import Recipe, parse_recipe
from ..config.view import ViewState, parse_view
from ..data.external_forecasts import list_external_columns, parse_external_name
from ..data.panel import Panel
from ..data.series import Series
from ..features.spec import Features
from ..io import LoadedPanel, LoadedSeries, Reading
from ..io.options import EACH_COLUMN
from ..io.panel_lookup import locate_in_panel
from ..pipeline.study import Study
from ..pipeline.table_builder import ProgressCallback
from ..sharing.store import SnapshotReceipt
from ..utils.errors import Refusal, catch_refusal
from .cache import CACHE, get_or_raise
from .data_source import SessionSource
from .game_state import GameState
from .history import DataBinding, SessionHistory
from .recipe_transfer import DataSignature, transfer_recipe
from .settings_reuse import switch_source, toggle_earlier_settings


@dataclass
class Session:
    history: SessionHistory
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    share_texts: dict[str, str] = field(default_factory=dict)  # the titles and notes typed into the Share dialog
    receipts: list[tuple[str, SnapshotReceipt]] = field(default_factory=list)  # each with its report's title
    games: dict[str, GameState] = field(default_factory=dict)  # by series digest
    error: str = ""  # why the last change was rejected
    link_error: str = ""  # why the URL could not be opened
    _feature_change: tuple[Features, Recipe] | None = None  # the features before the last toggle, the recipe after it

    @property
    def source(self) -> SessionSource:
        return self.history.current.source

    @property
    def recipe(self) -> Recipe:
        return self.history.current.recipe

    @property
    def view(self) -> ViewState:
        return self.history.current.view

    @property
    def forecast_files(self) -> tuple[SessionSource, ...]:
        return self.history.current.forecast_files

    @property
    def shown_model(self) -> str:
        """The model on single-model pages. It need not be in the recipe."""
        return self.view.showing or self.recipe.models[0]

    @property
    def previous_features(self) -> Features | None:
        """The features before the last toggle, unless the recipe has changed since."""
        features, recipe = self._feature_change or (None, None)
        return features if recipe == self.recipe else None

    def load_series(self) -> LoadedSeries:
        loaded = self.source.read_series(self.recipe.reading)
        self.adapt_recipe(loaded.series, lambda: self._locate_series(loaded.series))
        return loaded

    def is_readable(self) -> bool:
        return not isinstance(catch_refusal(self.load_series), Refusal)

    def load_with_forecasts(self) -> LoadedPanel:
        """Return the current series as a panel of one, with any external forecasts."""
        return self._wrap_series(self.load_series().series)

    def get_study(self, progress: ProgressCallback | None = None) -> Study:
        """Return the current series as a view of its file's panel, so that it has the forecast of All series."""
        panel, index = self._locate_series(self.load_series().series)
        return Study(panel, self.recipe, CACHE, progress, index)

    def attach_forecasts(self, loaded: LoadedPanel, reading: Reading) -> LoadedPanel:
        """If the forecast files do not match `loaded`, return it without them and with the reason."""
        if not (files := self.forecast_files):
            return loaded
        key = loaded.panel.digest, "forecasts", reading, *(file.digest for file in files)
        try:
            return get_or_raise(
                key, lambda: loaded.with_forecasts([file.read_table(Reading()) for file in files], reading)
            )
        except Refusal as refusal:
            return replace(loaded, forecast_summary=str(refusal))

    def adapt_recipe(self, series: Series, locate: Callable[[], tuple[Panel, int]]) -> None:
        """Adapt the recipe to data that has just become readable. `locate` returns the panel and index of `series`."""
        entry = self.history.current
        signature = DataSignature.from_series(series, EACH_COLUMN in entry.recipe.reading.by)
        binding = DataBinding(entry.source.digest, entry.recipe.reading, signature)
        if entry.binding is None:
            unpinned = catch_refusal(_unpin_recipe, entry.recipe, *locate())
            recipe = entry.recipe if isinstance(unpinned, Refusal) else unpinned
            self.history.amend(binding=binding, recipe=recipe, notice=entry.notice)
        elif not entry.was_read:
            recipe, suspended, notice = transfer_recipe(entry.recipe, entry.suspended, entry.binding.signature, series)
            view, notices = entry.view, [entry.notice, notice]
            if view.showing and any(name not in series.exog for name in list_external_columns([view.showing])):
                notices.append(f"This data lacks the forecast “{parse_external_name(view.showing)}” that was shown.")
                view = view.model_copy(update={"showing": None})
            notice = " ".join(filter(None, notices))
            self.history.amend(binding=binding, recipe=recipe, suspended=suspended, view=view, notice=notice)

    def change_view(self, **fields: str | None) -> None:
        """A field that is None is reset."""
        merged = self.view.model_dump() | fields
        try:
            self.history.edit(view=parse_view({name: value for name, value in merged.items() if value is not None}))
        except Refusal as refusal:
            self.error = str(refusal)

    def change_settings(self, **settings: object) -> None:
        """Reject settings that the current series cannot be split with, as its controls could then not be drawn."""
        study = None if settings.keys() & READING_SETTINGS.keys() else catch_refusal(self.get_study)
        self._apply_settings(settings, study if isinstance(study, Study) else None)

    def change_panel_settings(self, **settings: object) -> None:
        """For All series, which lists a series that does not fit the settings as excluded."""
        self._apply_settings(settings, None)

    def change_features(self, **settings: Any) -> None:
        """A column that is known through a what-if stays undeclared. Removing it from `known` removes the what-if."""
        config = self.get_study().config
        declared, added = config.declared_features, config.scenario_columns
        fields = declared.model_dump() | settings
        if "known" in settings:
            removed = {*config.features.known} - {*settings["known"]}
            fields["known"] = [name for name in settings["known"] if name not in added]
            fields["columns"] = [*fields["columns"], *(added - removed).intersection(declared.columns)]
            fields["changes"] = [item for item in self.recipe.changes if item.column not in removed]
        self.change_settings(**fields)
        self._feature_change = config.features, self.recipe

    def reset_settings(self) -> None:
        self.history.edit(recipe=Recipe(reading=self.recipe.reading), suspended=())

    def open_source(self, source: SessionSource) -> None:
        if source != self.source:
            self.history.edit(**switch_source(source, self.history))
            self._feature_change = None

    def use_earlier_settings(self, is_used: bool) -> None:
        """Apply all the settings of the earlier file that the current entry announces, or remove them all."""
        self.history.edit(**toggle_earlier_settings(self.history.current, is_used))

    def dismiss_earlier_settings(self) -> None:
        self.history.amend(earlier=None, notice=self.history.current.notice)

    def apply_recipe(self, recipe_json: bytes) -> None:
        """Apply it to the current data or, if it cannot read the current sample, to the next upload."""
        try:
            recipe, view = parse_recipe(recipe_json), parse_view(recipe_json)
        except Refusal as refusal:
            self.error = str(refusal)
            return
        source = self.source
        if source.sample and isinstance(catch_refusal(source.read_series, recipe.reading), Refusal):
            source = SessionSource("", None)
        view = ViewState(focus=view.focus)
        self.history.edit(source=source, recipe=recipe, binding=None, suspended=(), view=view, earlier=None)

    def merge_earlier(self, earlier: Session) -> None:
        """Continue `earlier`, so that undo returns to it. This session's data, recipe and view stay current."""
        self.history.prepend(earlier.history)
        self.id, self.share_texts = earlier.id, earlier.share_texts
        self.receipts, self.games = earlier.receipts, earlier.games

    def _apply_settings(self, settings: dict[str, object], study: Study | None) -> None:
        try:
            recipe = apply_settings(self.recipe, settings)
            if study:
                config = Study(study.panel, recipe, CACHE, index=study.index).config
                if study.config.has_cutoff:
                    config.require_cutoff()
        except Refusal as refusal:
            self.error = str(refusal)
        else:
            # The announcement outlasts the reader's questions, and ends when the analysis starts.
            is_reading = not settings.keys().isdisjoint(READING_SETTINGS)
            self.history.edit(recipe=recipe, earlier=self.history.current.earlier if is_reading else None)

    def _wrap_series(self, series: Series) -> LoadedPanel:
        return self.attach_forecasts(LoadedPanel(Panel.from_series([series]), ((),), {}), self.recipe.reading)

    def _locate_series(self, series: Series) -> tuple[Panel, int]:
        source, panel = self.source, self._wrap_series(series).panel
        if source.snapshot:
            return panel, 0
        return locate_in_panel(
            panel[0],
            self.recipe.reading,
            lambda reading: self.attach_forecasts(source.read_panel(reading), reading).panel,
        )


def _unpin_recipe(recipe: Recipe, panel: Panel, index: int) -> Recipe:
    unpinned = unpin_defaults(recipe, panel, index)
    settings = PanelConfig(panel, recipe).get_config(index).resolved_defaults
    if len(panel) == 1 or all(getattr(recipe, name) is not None for name in settings):
        return unpinned
    # A panel's recipe pins only the horizon. Any other value is the user's, and may not be another series' default.
    return recipe.model_copy(update={"horizon": unpinned.horizon})
