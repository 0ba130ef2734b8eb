"""What the pipeline returns. Pages, commands, reports and exports select from it and format it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum

from ..config.recipe import Recipe
from ..config.resolved import ResolvedConfig
from ..data.panel import Panel
from ..forecasts.table import ForecastTable
from ..forecasts.table_components import ModelColumn
from ..model_selection.selection import Selection
from ..utils.errors import Refusal
from .table_builder import Splitter
from .totals import Totals, compute_totals


class Role(StrEnum):
    """Stands for a model that can differ from series to series."""

    LISTED = "listed"  # each of the recipe's models and of any external table's
    EXTERNAL = "external"  # those of them that were made elsewhere
    SELECTED = "forecast"  # `Selection.chosen`; the value is its column name in downloads
    BASELINE = "baseline"


@dataclass(frozen=True, eq=False)
class SeriesResult:
    """The view of one series. `baseline` and `selection` are set if the run asked for those roles."""

    config: ResolvedConfig
    baseline: str = ""
    selection: Selection = field(default=Selection("", "", ""))
    validation: ForecastTable | None = None  # the cross-validation that `selection` was made on
    tables: Mapping[Splitter, ForecastTable | Refusal] = field(default_factory=dict)

    def get_table(self, split: Splitter) -> ForecastTable:
        """Raise the refusal if this split could not be forecast."""
        if isinstance(table := self.tables[split], Refusal):
            raise table.detached()
        return table

    def get_role_table(self, split: Splitter) -> ForecastTable:
        """Return the selected model and the baseline under the names of their roles, which all series share."""
        table = self.get_table(split)
        selected, baseline = table.columns[self.selection.chosen], table.columns[self.baseline]
        columns: dict[str, ModelColumn] = {
            Role.SELECTED: replace(selected, title="Forecast", inline_title="the forecast", heading=""),
            Role.BASELINE: replace(
                baseline, title="Baseline", inline_title="a simple rule for each series", intervals=None
            ),
        }
        return ForecastTable.from_series(table.rows, columns)


@dataclass(frozen=True, eq=False)
class ForecastResult:
    panel: Panel
    recipe: Recipe  # with the settings that the series share resolved
    series: Mapping[int, SeriesResult]  # by index in the panel
    excluded: Mapping[int, Refusal]  # the series that the recipe does not fit

    @property
    def forecasts(self) -> ForecastTable:
        """The forecasts beyond the end of the data."""
        return self.get_table("future")

    def get_series(self, index: int) -> SeriesResult:
        if index in self.excluded:
            raise self.excluded[index].detached()
        return self.series[index]

    def get_table(self, split: Splitter) -> ForecastTable:
        """Return the rows of every series, for the models that they all have, or raise the first refusal."""
        tables = [self.get_series(index).get_table(split) for index in sorted([*self.series, *self.excluded])]
        if len(tables) == 1:
            return tables[0]
        models = [model for model in tables[0].models if all(model in table.columns for table in tables)]
        return ForecastTable.concatenate(tables).select_models(*models)

    def aggregate(self, tables: Mapping[int, ForecastTable]) -> Totals:
        """Sum `tables`, which are by series index and have the same models, for each upper node of the hierarchy."""
        ended = [index for index, series in self.series.items() if series.config.has_ended]
        return compute_totals(self.panel, self.panel.hierarchy, tables, ended, self.recipe.average)
