"""Base types shared by all of core."""

from collections.abc import Callable, Iterable
from functools import cached_property, wraps
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

type FloatArray = NDArray[np.float64]
type IntArray = NDArray[np.int64]
type BoolArray = NDArray[np.bool_]
_SCALAR_TYPES = {int, float, bool, type(None)}


class FrozenModel(BaseModel):
    """A hashable, validated value that can be stored as JSON and read back from an untrusted source."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


def get_members(value: object) -> list[Any]:
    """Return the members of a dataclass, dict, list or tuple, excluding numbers and None."""
    if isinstance(value, (list, tuple)):
        members: Iterable[object] = value
    elif isinstance(value, dict):
        members = value.values()
    else:
        members = map(value.__getattribute__, getattr(type(value), "__dataclass_fields__", ()))
    return [member for member in members if type(member) not in _SCALAR_TYPES]


def make_read_only[T](value: T) -> T:
    """Mark every array in `value` read-only, recursively and in place, and return `value`."""
    if isinstance(value, np.ndarray):
        value.setflags(write=False)
    elif not isinstance(value, str):
        for member in get_members(value):
            make_read_only(member)
    return value


class cached_readonly[T](cached_property[T]):
    """A `cached_property` whose arrays are read-only, because cached values are shared between sessions."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        super().__init__(wraps(compute)(lambda instance: make_read_only(compute(instance))))
