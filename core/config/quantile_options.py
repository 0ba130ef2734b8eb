"""Which quantiles a command writes. They select from a forecast's distribution, and so are not in the recipe."""

from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd

from ..utils.errors import Refusal

_MAX_COUNT = 99


class QuantileOptions(NamedTuple):
    level: tuple[float, ...] = ()
    quantile: tuple[float, ...] = ()


def parse_quantile_options(level: object, quantile: object) -> QuantileOptions:
    """Each argument is None, a number or its text, or several of them."""
    return QuantileOptions(
        _parse_numbers("level", level, "a percentage", 1, 99.9),
        _parse_numbers("quantile", quantile, "a probability", 0.001, 0.999),
    )


def _parse_numbers(name: str, values: object, description: str, low: float, high: float) -> tuple[float, ...]:
    items = list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    numbers = set()
    for item in () if values is None else items:
        number = float(pd.to_numeric(str(item), errors="coerce"))
        if not low <= number <= high:
            raise Refusal(f"The {name} '{str(item)[:40]}' should be {description} from {low} to {high}.", f"--{name}")
        # Rounded to the digits of its column name, so that no two share one.
        numbers.add(float(f"{number:g}"))
    if len(numbers) > _MAX_COUNT:
        raise Refusal(f"That is {len(numbers):,} values of {name}, and the most is {_MAX_COUNT}.", f"--{name}")
    return tuple(sorted(numbers))
