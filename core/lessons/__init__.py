"""The lessons, in teaching order. Some leak future data on purpose, so only the Learn page may import them."""

from . import (
    cross_validation,
    data_leakage,
    feature_engineering,
    forecast_game,
    horizon,
    naive_forecast,
    overfitting,
    prediction_intervals,
    shuffled_split,
    walk_forward,
)
from .base import Lesson

LESSONS: dict[str, Lesson | forecast_game.GameLesson] = {
    "holding-back": overfitting.LESSON,
    "time-order": shuffled_split.LESSON,
    "horizon": horizon.LESSON,
    "cross-validation": cross_validation.LESSON,
    "features": feature_engineering.LESSON,
    "walk-forward": walk_forward.LESSON,
    "fooled": naive_forecast.LESSON,
    "leaks": data_leakage.LESSON,
    "ranges": prediction_intervals.LESSON,
    "beat-the-model": forecast_game.LESSON,
}
