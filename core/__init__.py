"""Hindcast's logic, and its library interface. That is imported on first use, so that a command starts at once."""

lazy from .api import backtest, forecast, intervals, load_study, outlook
lazy from .config.recipe import Recipe
lazy from .features.spec import Features
lazy from .io import Reading, read
lazy from .metrics.scores import score, score_table
lazy from .model_selection.significance import verdict
lazy from .pipeline.study import Study
lazy from .utils.errors import Refusal

__all__ = [
    "Features",
    "Reading",
    "Recipe",
    "Refusal",
    "Study",
    "backtest",
    "forecast",
    "intervals",
    "load_study",
    "outlook",
    "read",
    "score",
    "score_table",
    "verdict",
]
