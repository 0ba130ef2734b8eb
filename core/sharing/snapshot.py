"""Serialization of a snapshot: a report, its forecasts, its recipe and only the data that it used."""

import io
import json
import zipfile
import zlib
from dataclasses import dataclass, field, replace

import pandas as pd

from ..config.pinning import pin_defaults
from ..config.recipe import Recipe
from ..config.view import ViewState, parse_view
from ..data.external_forecasts import list_external_columns
from ..data.panel import Panel
from ..data.series import Series
from ..pipeline.result import Role
from ..pipeline.study import Study
from ..reporting.report import Report, ReportCharts, ReportTables, ReportText
from .forecast_parquet import forecasts_from_parquet, forecasts_to_parquet
from .series_frame import series_from_frame, series_to_frame

VERSION = 3


@dataclass(frozen=True)
class Snapshot:
    report: Report
    recipe: Recipe
    view: ViewState = field(default_factory=ViewState)

    @property
    def is_panel_total(self) -> bool:
        """Whether the report is on many series. Only their total is stored, which cannot reproduce its forecast."""
        content = self.report.content
        return isinstance(content, ReportTables) and Role.SELECTED in content.test.models


def snapshot_to_bytes(text: ReportText, tables: ReportTables, recipe: Recipe, view: ViewState) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("words.json", text.model_dump_json())
        archive.writestr("recipe.json", recipe.model_dump_json())
        archive.writestr("view.json", view.model_dump_json())
        for name, table in tables._asdict().items():
            if table:
                archive.writestr(f"{name}.parquet", forecasts_to_parquet(table))
    return file.getvalue()


def snapshot_from_bytes(data: bytes, version: int) -> Snapshot:
    if version == 1:
        # Version 1 stores only the downsampled chart points, without a forecast table.
        payload = json.loads(zlib.decompress(data))
        charts = ReportCharts(*map(payload["report"].pop, ReportCharts._fields))
        text = ReportText.model_validate(payload["report"])
        return Snapshot(Report(text, charts), Recipe.model_validate(payload["recipe"]))
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        has_future = "ahead.parquet" in archive.namelist()
        future = forecasts_from_parquet(archive.read("ahead.parquet")) if has_future else None
        tables = ReportTables(forecasts_from_parquet(archive.read("test.parquet")), future)
        text = ReportText.model_validate_json(archive.read("words.json"))
        view = parse_view(archive.read("recipe.json" if version == 2 else "view.json"))
        return Snapshot(Report(text, tables), Recipe.model_validate_json(archive.read("recipe.json")), view)


def get_used_columns(study: Study) -> list[str]:
    external_columns = list_external_columns(study.recipe.referenced_models)
    features = study.config.features
    return sorted({*features.columns, *features.known, *external_columns} & set(study.series.exog))


def pin_for_one_series(study: Study) -> Recipe:
    """Return the recipe for a stored copy of the series, which has no panel around it."""
    return pin_defaults(study.panel_config.recipe, Panel.from_series([study.panel[study.index]]))


def series_to_bytes(study: Study) -> bytes:
    frame, metadata = series_to_frame(replace(study.series, exog=study.series.exog[get_used_columns(study)]))
    frame.attrs.update(metadata.items())
    return frame.to_parquet(compression="zstd", index=False)


def series_from_bytes(data: bytes, recipe: Recipe) -> Series:
    frame = pd.read_parquet(io.BytesIO(data))
    # Version 1 did not store these keys.
    defaults = {"where": recipe.reading.where, "percent": False, "rows": None, "brought": None}
    return series_from_frame(frame, {**defaults, **frame.attrs})
