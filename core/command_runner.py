"""The backtest and forecast commands, for the command line and the library alike: load, run, and report notes."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal, cast

from .config.flat_recipe import FEATURE_SETTINGS, apply_settings
from .config.quantile_options import QuantileOptions
from .config.recipe import Recipe
from .forecasts.table import ForecastTable
from .io import DataSource, LoadedPanel, Reading, open_table, read_panel
from .io.panel_lookup import locate_in_panel
from .metrics.scores import score_table
from .models import is_global_model, is_pretrained
from .models.pretrained import weights
from .pipeline.result import ForecastResult, Role
from .pipeline.run import run_pipeline
from .pipeline.study import Study
from .pipeline.table_builder import ProgressCallback
from .postprocessing.temporal_aggregation import PeriodIndex, aggregate_over_time
from .reporting.text import run_notes
from .reporting.text.omissions import describe_late_series, list_omission_warnings
from .reporting.text.period_totals import should_average
from .reporting.text.series_descriptions import format_score_table
from .utils.cache import Cache
from .utils.errors import Refusal, catch_refusal
from .utils.levels import LEVELS

_LINEAR_ONLY_SETTINGS = {*FEATURE_SETTINGS, "log", "difference"} - {"known", "holidays"}
_MAX_READING_NOTES = 20


@dataclass(frozen=True)
class Listener:
    note: Callable[[str], None]
    warn: Callable[[str], None]
    progress: ProgressCallback = lambda model, fraction: None


def build_recipe(settings: Mapping[str, Any], saved: Recipe | None, has_external_tables: bool = False) -> Recipe:
    """The default model is `auto`, unless a setting asks for what only `linear` would use."""
    needs_linear = any(settings.get(name) not in (None, False, 0, "0") for name in _LINEAR_ONLY_SETTINGS)
    default = Recipe(horizon=None if has_external_tables else 1, models=("linear" if needs_linear else "auto",))
    recipe = apply_settings(saved or default, settings)
    # Naming a single model is the same as pinning it with `chosen`.
    is_pinned = len(recipe.models) == 1 and not (recipe.chosen or has_external_tables)
    return recipe.model_copy(update={"chosen": recipe.models[0]}) if is_pinned else recipe


@dataclass(eq=False)
class Runner:
    """With `recipe.reading.by` it reports on every series. Otherwise it reports on one, and has a `study` of it."""

    data: DataSource
    external_tables: Sequence[DataSource]
    recipe: Recipe
    listener: Listener
    cache: Cache = field(default_factory=Cache)

    def __post_init__(self) -> None:
        reading = self.recipe.reading
        self._table = open_table(self.data, reading)
        self._external = [open_table(source, Reading()) for source in self.external_tables]
        self.is_panel = bool(reading.by)
        self.loaded = self._load(reading)
        self.panel, self.index = self.loaded.panel, 0
        report_reading(self.loaded, self.listener)
        is_pooled = any(map(is_global_model, self.recipe.referenced_models)) and not self.recipe.no_pooling
        if is_pooled and not self.is_panel:
            self.panel, self.index = locate_in_panel(self.panel[0], reading, lambda keyed: self._load(keyed).panel)
        del self._table, self._external  # the cells of a large file outweigh its series
        self._download_weights()

    @property
    def study(self) -> Study:
        return Study(self.panel, self.recipe, self.cache, self.listener.progress, self.index)

    def run(self, **outputs: Any) -> ForecastResult:
        indices = None if self.is_panel else [self.index]
        return run_pipeline(
            self.panel, self.recipe, indices=indices, cache=self.cache, progress=self.listener.progress, **outputs
        )

    def compute_tables(
        self, split: Literal["test", "future"], with_intervals: bool, quantiles: QuantileOptions
    ) -> list[ForecastTable]:
        """Return the table of each series that can be run, then any totals, each summed over time if asked."""
        if self.recipe.sum_series and not self.is_panel:
            raise Refusal("To add series up, say which column tells them apart.", "--by")
        is_calibrated = with_intervals or bool(quantiles.level or quantiles.quantile)
        result = self.run(splits=[split], models=[Role.LISTED], intervals=[Role.LISTED] * is_calibrated)
        tables = self._collect_tables(result, split)
        if split == "test" and any(result.series[index].config.external_models for index in tables):
            self._report_external(tables, with_intervals)
        if split == "future" and (text := describe_late_series([result.series[index].config for index in tables])):
            self.listener.note(text)
        if self.is_panel:
            self.listener.note(f"Ran {len(tables):,} of {self._count_series():,} series.")
        totals: list[ForecastTable] = []
        if self.recipe.sum_series:
            totals, _, omitted, _ = result.aggregate(tables)
            for text in list_omission_warnings(omitted):
                self.listener.warn(text)
        if self.recipe.point == "median" and (self.recipe.sum_over or self.recipe.sum_series):
            self.listener.note("Totals add up means, not medians, because only means add up.")
        output = self._aggregate_over_time([*tables.values(), *totals])
        if quantiles.level or quantiles.quantile:
            levels = quantiles.level or (LEVELS if with_intervals else ())
            output = [table.with_quantiles(levels, quantiles.quantile) for table in output]
        return output

    def _load(self, reading: Reading) -> LoadedPanel:
        return read_panel(self._table, reading).with_forecasts(self._external, reading)

    def _count_series(self) -> int:
        return len(self.panel) + len(self.loaded.unreadable)

    def _download_weights(self) -> None:
        """Naming a pretrained model is consent to download it."""
        revision, listener = self.recipe.revision, self.listener
        if any(map(is_pretrained, self.recipe.referenced_models)) and weights.can_download(revision):
            listener.warn(f"Downloading Chronos-2, {weights.MEGABYTES} MB, from huggingface.co. This happens once.")
            if refusal := catch_refusal(weights.download_weights, revision, partial(listener.progress, "Download")):
                listener.warn(str(refusal))

    def _warn(self, index: int, warnings: Sequence[str]) -> None:
        for text in warnings:
            self.listener.warn(f"{self.panel[index].key}: {text}" if self.is_panel else text)

    def _collect_tables(self, result: ForecastResult, split: Literal["test", "future"]) -> dict[int, ForecastTable]:
        """Return the usable tables by series index, and report each series' notes, or why it is left out."""
        tables, shared_notes = {}, Counter[str]()
        for index in sorted([*result.series, *result.excluded]):
            try:
                series = result.get_series(index)
                tables[index] = table = series.get_table(split).require()
            except Refusal as refusal:
                if not self.is_panel:
                    raise
                self._warn(index, [f"left out. {refusal}"])
                continue
            self._warn(index, run_notes.list_warnings(series.config, table))
            shared_notes.update(run_notes.list_shared_notes(series.config, table))
            for text in [] if self.is_panel else run_notes.list_series_notes(table):
                self.listener.note(text)
        for text, count in shared_notes.items():
            self.listener.note(text if count == len(tables) else f"In {count:,} of {len(tables):,} series, {text}")
        if not tables:
            raise Refusal(f"None of the {self._count_series():,} series could be run.")
        return tables

    def _report_external(self, tables: Mapping[int, ForecastTable], with_intervals: bool) -> None:
        result = self.run(splits=["test"], models=[Role.LISTED, Role.BASELINE], intervals=[Role.EXTERNAL])
        for index in tables.keys() & result.series.keys():
            table = result.series[index].get_table("test")
            self._warn(index, run_notes.list_external_warnings(table))
            for text in (
                [] if self.is_panel else run_notes.list_external_notes(self.study.result, table, with_intervals)
            ):
                self.listener.note(text)
        if self.is_panel and self.external_tables:
            self.listener.note(format_score_table(score_table(ForecastTable.concatenate(tables.values()))))

    def _aggregate_over_time(self, tables: list[ForecastTable]) -> list[ForecastTable]:
        recipe, note = self.recipe, self.listener.note
        if (recipe.sum_over or recipe.sum_series) and any(should_average(table.history, recipe) for table in tables):
            note("It is taken for a level, like a price, and so is averaged. To add it up, use --average no.")
        if not (period := recipe.sum_over):
            return tables
        tables = [aggregate_over_time(table, period, recipe.average) for table in tables]
        if not all(cast(PeriodIndex, table.rows).spans.is_complete.all() for table in tables):
            note(f"Some totals are for only part of their {period}: the horizon or the data cuts it short.")
        if not self.is_panel and tables[0].folds.part == "test":
            note(f"By {period}:\n{format_score_table(score_table(tables[0]).drop(columns='MASE'))}")
        return tables


def report_reading(loaded: LoadedPanel, listener: Listener) -> None:
    counts = Counter(text for texts in loaded.notes for text in texts)
    examples = {text: index for index, texts in enumerate(loaded.notes) for text in texts}
    for text, count in counts.most_common(_MAX_READING_NOTES):
        others = f" and {count - 1:,} more" if count > 1 else ""
        listener.note(text if count >= len(loaded.panel) else f"{loaded.panel[examples[text]].key}{others}: {text}")
    if loaded.forecast_summary:
        listener.note(loaded.forecast_summary)
    for name, reason in loaded.unreadable.items():
        listener.warn(f"{name}: left out. {reason}")
