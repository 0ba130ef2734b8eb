"""The downloadable tables of an analysis, and the Excel workbook that holds them."""

import io
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ..config.flat_recipe import apply_settings
from ..config.recipe import Recipe
from ..data.series import Series
from ..features.design_matrix import DesignMatrix
from ..forecasts.table import ForecastTable
from ..io.options import EACH_COLUMN
from ..metrics.scores import score_table
from ..pipeline.study import Study
from ..utils.cancellation import check_cancelled
from ..utils.errors import Refusal
from .csv_export import build_export_frame
from .panel_summary import PanelSummary
from .totals_export import build_totals_frame

MAX_SHEET_CELLS = 1_000_000


def _forecast_future(study: Study, model: str) -> ForecastTable:
    model = study.onward(model)
    return study.forecast(model, intervals=[model])


def _build_backtest_frame(study: Study, model: str) -> pd.DataFrame:
    return build_export_frame(study.backtest(*study.config.models, model, intervals=[model]))


def _build_scores_frame(study: Study, model: str) -> pd.DataFrame:
    models = (*study.config.models, model)
    tables = {"folds": study.cross_validate(*models), "test": study.backtest(*models)}
    parts = {part: score_table(table).assign(**_get_scored_period(table)) for part, table in tables.items()}
    return pd.concat(parts, names=["part"]).reset_index()


def _get_scored_period(table: ForecastTable) -> dict[str, str]:
    times = np.sort(table.target[table.scored_mask])
    return dict(zip(("from", "to"), table.history.format_iso(times[[0, -1]]), strict=True)) if len(times) else {}


def _build_features_frame(study: Study, model: str) -> pd.DataFrame:
    series = study.series
    design = DesignMatrix(series, study.config.features.build(series, len(series)))
    targets = design.get_target_positions(len(series) - 1)
    targets_frame = pd.DataFrame({"ds": series.format_iso(targets), "y": series.values[targets]}, index=targets)
    return pd.concat([targets_frame, design.build_display_table(targets)], axis=1)


EXPORT_TABLES: dict[str, Callable[[Study, str], pd.DataFrame]] = {
    "Forecast": lambda study, model: build_export_frame(_forecast_future(study, model)),
    "Totals": lambda study, model: build_totals_frame(_forecast_future(study, model), study.recipe),
    "Backtest": _build_backtest_frame,
    "Folds": lambda study, model: build_export_frame(study.cross_validate(*study.config.models, model)),
    "Scores": _build_scores_frame,
    "Features": _build_features_frame,
}


def build_workbook(study: Study, model: str) -> bytes:
    return _write_workbook(
        {name: partial(build_frame, study, model) for name, build_frame in EXPORT_TABLES.items()},
        study.series,
        study.recipe,
    )


def build_panel_workbook(summary: PanelSummary) -> bytes:
    sheets: dict[str, Callable[[], pd.DataFrame]] = {
        "Totals": summary.build_totals_frame,
        "Series": lambda: summary.build_series_table().drop(columns="Shape"),
        "Forecasts": summary.build_forecast_frame,
        "Test of the total": summary.build_total_backtest_frame,
        "Left out": summary.build_omissions_table,
    }
    return _write_workbook(
        sheets,
        next(iter(summary.series.values())).history,
        apply_settings(summary.recipe, {"time": summary.time_columns}),
    )


def _restore_column_names(table: pd.DataFrame, series: Series, recipe: Recipe) -> pd.DataFrame:
    """Rename the Nixtla-style columns to the uploaded file's names."""
    keys = [name for name in recipe.reading.by or [column for column, _ in series.where] if name != EACH_COLUMN]
    value = "Value" if EACH_COLUMN in recipe.reading.by else series.name
    names = {"unique_id": " / ".join(keys) or "Series", "ds": " ".join(recipe.reading.time) or "When", "y": value}
    return table.rename(columns=names | {"cutoff": "Forecast made after"})


def _write_workbook(sheets: dict[str, Callable[[], pd.DataFrame]], series: Series, recipe: Recipe) -> bytes:
    """Write a sheet per table. A table that is refused or too large is replaced by the reason."""
    file, options = io.BytesIO(), {"options": {"in_memory": True}}
    with pd.ExcelWriter(file, engine="xlsxwriter", engine_kwargs=options) as writer:
        book: Any = writer.book
        for name, build_frame in sheets.items():
            try:
                table = _restore_column_names(build_frame(), series, recipe)
                if table.size > MAX_SHEET_CELLS:
                    raise Refusal(f"This table has over {MAX_SHEET_CELLS:,} cells. Download it as CSV.")
            except Refusal as refusal:
                table = pd.DataFrame({"Left out": [str(refusal)]})
            check_cancelled()
            sheet = book.add_worksheet(name)
            # By default, xlsxwriter turns some text into formulas and links.
            sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell) if cell[2] else 0)
            sheet.set_column(0, table.shape[1], 18)
            table.to_excel(writer, sheet_name=name, index=False, freeze_panes=(1, 0))
    return file.getvalue()
