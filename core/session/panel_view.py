"""All series of a session's file: which columns identify them, their summary, and opening one of them."""

from dataclasses import dataclass

from ..config.panel_config import resolve_config
from ..config.recipe import Recipe
from ..config.resolved import ResolvedConfig
from ..data.series import Series
from ..io import LoadedPanel, Reading
from ..io.options import EACH_COLUMN
from ..io.panels import remove_series_filter
from ..pipeline.table_builder import ProgressCallback
from ..reporting.panel_summary import PanelSummary
from ..utils.errors import Refusal
from .cache import CACHE
from .data_source import SessionSource
from .history import DataBinding
from .panel_cache import get_panel_summary
from .recipe_transfer import TARGET_SETTINGS, DataSignature, TransferResult, suspend_unusable_settings
from .session import Session

_PANEL_SAMPLE = "products"
_EDITABLE_SETTINGS = ("horizon", "test")  # the split settings that All series has controls for


def get_panel_source(session: Session) -> SessionSource:
    """Return the session's source, or the sample of many series in place of a sample of one."""
    source = session.source
    return SessionSource.from_sample(_PANEL_SAMPLE) if source.sample and not source.default_reading.where else source


@dataclass(frozen=True)
class PanelView:
    session: Session
    source: SessionSource
    reading: Reading  # `by` is empty if no column identifies several series
    key_options: tuple[str, ...]  # empty if the file cannot be read

    @staticmethod
    def from_session(session: Session) -> PanelView:
        source = get_panel_source(session)
        reading = session.recipe.reading if source is session.source else source.default_reading
        try:
            columns, keys = source.read_table(reading).columns, source.infer_key_columns(reading)
        except Refusal:
            return PanelView(session, source, reading.model_copy(update={"by": ()}), ())
        reading = remove_series_filter(reading.model_copy(update={"by": keys}))
        return PanelView(session, source, reading, tuple(dict.fromkeys([EACH_COLUMN, *columns, *keys])))

    def load_panel(self) -> LoadedPanel:
        """Read every series with any external forecasts, and adapt the recipe if the data is new."""
        loaded = self.session.attach_forecasts(self.source.read_panel(self.reading), self.reading)
        if self.source is self.session.source:
            panel = loaded.panel
            self.session.adapt_recipe(panel.longest, lambda: (panel, panel.find_series(panel.longest) or 0))
        return loaded

    def get_recipe(self) -> Recipe:
        """Return the session's recipe or, for a substituted sample, the part that is not specific to its own data."""
        return self.session.recipe if self.source is self.session.source else self._transfer_recipe().recipe

    def get_control_config(self, loaded: LoadedPanel) -> ResolvedConfig:
        """Return the longest series' configuration for the controls, which must be drawn whatever the recipe holds."""
        longest, recipe = loaded.panel.longest, self.get_recipe().with_settings(test="1")
        try:
            return resolve_config(longest, recipe)
        except Refusal:
            return resolve_config(longest, recipe.with_settings(ignore=()))

    def get_summary(
        self, loaded: LoadedPanel, progress: ProgressCallback | None = None, aligned: bool = False
    ) -> PanelSummary:
        recipe = self.get_recipe().model_copy(update={"reading": self.reading})
        return get_panel_summary(loaded, recipe, self.session.view.focus, CACHE, progress, aligned)

    def adopt_source(self) -> None:
        """Make a substituted sample the session's source, before a setting is made for its data."""
        if self.source is not self.session.source:
            self.open_series(self.source.read_series(self.source.default_reading).series)

    def open_series(self, series: Series) -> None:
        """Make `series` current, without adapting the recipe, so that it keeps the forecast of its row."""
        history = self.session.history
        if self.source is not self.session.source:
            recipe, suspended, _ = self._transfer_recipe()
            history.edit(source=self.source, recipe=recipe, suspended=suspended, earlier=None)
        recipe = self.session.recipe
        reading = recipe.reading.model_copy(update={"where": series.where, "target": series.name})
        signature = DataSignature.from_series(series, EACH_COLUMN in reading.by)
        history.edit(
            recipe=recipe.model_copy(update={"reading": reading}),
            binding=DataBinding(self.source.digest, reading, signature),
        )

    def _transfer_recipe(self) -> TransferResult:
        entry = self.session.history.current
        recipe = entry.recipe.with_settings(reading=Reading(), ignore=(), future=(), changes=())
        suspended = [item for item in entry.suspended if item.setting not in TARGET_SETTINGS]
        return suspend_unusable_settings(
            recipe, suspended, self.source.read_panel(self.reading).panel.longest, _EDITABLE_SETTINGS
        )
