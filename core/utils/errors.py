"""Errors that are meant for the user, and the isolation of one model's failure from the others."""

import logging
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from typing import Any, NamedTuple, Self

from numpy.linalg import LinAlgError

INTERNAL_ERROR = "Hindcast met an internal error, whose traceback is in its log:"
_LOGGER = logging.getLogger("hindcast")


class Refusal(ValueError):
    """Hindcast cannot do what was asked. The message gives the cause, its numbers and the fix, as plain text."""

    def __init__(self, message: str, option: str = "") -> None:
        super().__init__(message)
        self.option = option  # the command-line option that settles it, such as "--horizon"

    def detached(self) -> Self:
        """Return a copy without the traceback, which would keep a whole file's data alive."""
        copy = type(self).__new__(type(self), *self.args)
        vars(copy).update(vars(self))
        return copy

    def __reduce__(self) -> tuple[Any, ...]:
        # Subclasses take other arguments, so a worker returns the base class.
        return Refusal, (str(self), self.option)


class InternalError(RuntimeError):
    """A programming error left no model to report on. Its traceback was logged where it happened."""


class Failure(NamedTuple):
    message: str


def catch_refusal[T](function: Callable[..., T], *arguments: object) -> T | Refusal:
    """Return the refusal instead of raising it. Any other exception propagates."""
    try:
        return function(*arguments)
    except Refusal as refusal:
        return refusal.detached()


def capture_failure[T](function: Callable[..., T], *arguments: object) -> T | Failure:
    """Run a model so that its failure does not stop the others. Cancellation is a `BaseException`, and propagates."""
    try:
        return function(*arguments)
    except Refusal as refusal:
        return Failure(str(refusal))
    except LinAlgError as error:
        return Failure(f"Its fit is numerically unstable ({error}). Try a simpler form.")
    except MemoryError, OSError, BrokenExecutor:
        raise  # caused by the machine, so it must not be cached as this model's result
    except Exception as error:
        _LOGGER.exception("A model raised an unexpected exception")
        return Failure(f"{INTERNAL_ERROR} {error!r}")
