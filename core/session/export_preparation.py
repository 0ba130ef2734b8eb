"""The studies and recipes behind a session's shared reports and exports."""

from ..config.pinning import pin_defaults
from ..config.recipe import MAX_MODELS, Recipe
from ..pipeline.study import Study
from ..reporting.panel_summary import PanelSummary
from ..reporting.report import Report
from ..sharing.store import SnapshotStore
from .session import Session


def pin_report_model(study: Study, model: str) -> Study:
    """Make `model` the chosen and the first model, so that a copy of the report opens on it."""
    models = list(dict.fromkeys([model, *study.recipe.models]))[:MAX_MODELS]
    return study.with_settings(chosen=model, choices=(), models=models)


def build_total_study(summary: PanelSummary) -> Study:
    """Return a study of the grand total, which is the only series that a panel's snapshot stores."""
    total = (summary.future_totals.tables or summary.test_totals.tables)[0].history
    return Study(total, summary.recipe.with_settings(reading={}, features=None, choices=(), future=()))


def build_export_recipe(session: Session, study: Study) -> Recipe:
    """Return the recipe with its defaults and its target column stated."""
    reading = study.recipe.reading
    reading = reading.model_copy(update={"target": reading.target or session.load_series().target})
    return pin_defaults(study.recipe, study.panel, study.index).model_copy(update={"reading": reading})


def pin_time_columns(session: Session, study: Study) -> Study:
    return study.with_settings(reading=study.recipe.reading.model_copy(update={"time": session.load_series().time}))


def save_snapshot(session: Session, study: Study, report: Report, expiry_days: float | None) -> None:
    receipt = SnapshotStore.from_environment().save(study, report, expiry_days, session.view.focus)
    session.receipts.append((report.text.title, receipt))


def prune_receipts(session: Session) -> None:
    """Drop the receipts of deleted and expired snapshots."""
    store = SnapshotStore.from_environment()
    session.receipts = [(title, receipt) for title, receipt in session.receipts if store.contains(receipt.id)]
