"""Cooperative cancellation, without passing a token through every function."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_callback: ContextVar[Callable[[], None] | None] = ContextVar("cancellation_callback", default=None)


def check_cancelled() -> None:
    """Run the current callback, which raises to cancel. Long computations call this at least once a second."""
    if callback := _callback.get():
        callback()


@contextmanager
def use_cancellation_callback(callback: Callable[[], None]) -> Iterator[None]:
    """Make `check_cancelled` run `callback` in this thread."""
    with _callback.set(callback):
        yield
