"""`Study`: a panel, a recipe and a cache, bound together for repeated calls of `run_pipeline`."""

from collections.abc import Sequence
from functools import cached_property, partial

from ..config.panel_config import PanelConfig
from ..config.recipe import Recipe
from ..config.resolved import ResolvedConfig
from ..data.external_forecasts import is_external
from ..data.panel import Panel
from ..data.series import Series
from ..forecasts.table import ForecastTable
from ..splitters.folds import Folds
from ..utils.cache import Cache
from .result import ForecastResult, Role, SeriesResult
from .run import resolve_panel, run_pipeline
from .table_builder import ProgressCallback, Splitter


class Study:
    """A view of series `index` of the panel. Global models learn from the other series too."""

    def __init__(
        self,
        data: Series | Panel,
        recipe: Recipe | None = None,
        cache: Cache | None = None,
        progress: ProgressCallback | None = None,
        index: int = 0,
    ) -> None:
        self.panel = data if isinstance(data, Panel) else Panel.from_series([data])
        self.recipe, self.cache, self.progress, self.index = recipe or Recipe(), cache or Cache(), progress, index
        self.panel_config: PanelConfig = resolve_panel(self.panel, self.recipe, self.cache)
        self.config: ResolvedConfig = self.panel_config.get_config(index)
        self.series: Series = self.config.series

    def with_settings(self, **settings: object) -> Study:
        return Study(self.panel, self.recipe.with_settings(**settings), self.cache, self.progress, self.index)

    def run(self, splits: Sequence[Splitter], models: Sequence[str], intervals: Sequence[str] = ()) -> ForecastResult:
        return run_pipeline(
            self.panel,
            self.recipe,
            splits=splits,
            models=models,
            intervals=intervals,
            indices=[self.index],
            cache=self.cache,
            progress=self.progress,
        )

    def predict(self, split: Splitter | Folds, models: Sequence[str], intervals: Sequence[str] = ()) -> ForecastTable:
        """`Folds` apply to this series alone, and the other series are only learned from."""
        splitter = partial(_assign_folds, split, self.series.key) if isinstance(split, Folds) else split
        return self.run([splitter], models, intervals).get_table(splitter)

    def cross_validate(self, *models: str) -> ForecastTable:
        """Forecast the training folds with `models` (by default the recipe's) and the baseline."""
        return self.predict("training", [*(models or [Role.LISTED]), self.baseline])

    def backtest(self, *models: str, intervals: Sequence[str] = ()) -> ForecastTable:
        """Forecast the test part with `models` (by default the recipe's) and the baseline."""
        return self.predict("test", [*(models or [Role.LISTED]), self.baseline], intervals)

    def forecast(self, *models: str, intervals: Sequence[str] = ()) -> ForecastTable:
        """Forecast beyond the end of the data with `models` (by default the recipe's), fitted on all of it."""
        return self.predict("future", models or self.recipe.models, intervals).require()

    @cached_property
    def baseline(self) -> str:
        """The naive or seasonal naive model with the lowest error on the training folds."""
        return self._select(Role.BASELINE).baseline

    @cached_property
    def result(self) -> SeriesResult:
        """The series' baseline and model selection, without forecasts."""
        return self._select(Role.SELECTED)

    @property
    def chosen(self) -> str:
        """The model to forecast with. A pinned model needs no cross-validation."""
        return self.recipe.get_pinned_model(self.series) or self.result.selection.chosen

    def onward(self, model: str) -> str:
        """Return the model that forecasts beyond the data for `model`: external forecasts may end with the data."""
        return self.result.selection.recommended if is_external(model) else model

    def _select(self, role: Role) -> SeriesResult:
        return self.run([], [role]).get_series(self.index)


def _assign_folds(folds: Folds, key: str, config: ResolvedConfig) -> Folds:
    return folds if config.series.key == key else folds.empty
