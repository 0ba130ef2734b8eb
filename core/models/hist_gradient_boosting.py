"""Helpers for scikit-learn's HistGradientBoostingRegressor: construction, thread limit and cancellation."""

from contextlib import AbstractContextManager
from functools import cache
from typing import Any

lazy from sklearn.ensemble import HistGradientBoostingRegressor
lazy from threadpoolctl import ThreadpoolController

from ..utils.cancellation import check_cancelled


@cache
def _get_openmp_controller() -> Any:
    make_regressor()  # loads scikit-learn's OpenMP library, which the controller detects only if it is already loaded
    return ThreadpoolController().select(user_api="openmp")


def limit_openmp_threads() -> AbstractContextManager[object]:
    """Limit OpenMP to one thread, for the calling thread only.

    With few columns, more threads are slower and make the last digits nondeterministic.
    """
    limit: AbstractContextManager[object] = _get_openmp_controller().limit(limits=1)
    return limit


def make_regressor(**parameters: object) -> Any:
    # By default, early stopping is enabled above 10,000 rows and validates on a shuffled split.
    return HistGradientBoostingRegressor(early_stopping=False, random_state=0, **parameters)


def make_cancellable(estimator: Any) -> Any:
    """Configure `estimator` to call `check_cancelled` after each tree, without changing the fitted model.

    The estimator does not support `sklearn.callback`, so this uses the early stopping scorer, which it calls once per
    iteration. No rows are held out, and `n_iter_no_change` exceeds `max_iter`, so the fit never stops early.
    """
    return estimator.set_params(
        early_stopping=True,
        scoring=_score_and_check_cancelled,
        validation_fraction=None,
        n_iter_no_change=estimator.max_iter + 1,
    )


def _score_and_check_cancelled(estimator: object, x: object, y: object) -> float:
    check_cancelled()
    return 0.0
