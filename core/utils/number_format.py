"""Formatting of numbers, counts and relative differences for display."""

import math

import numpy as np

from .types import FloatArray


def format_number(value: float) -> str:
    """Format with at least three significant digits, in scientific notation only for extreme magnitudes."""
    if not math.isfinite(value):
        return "undefined"
    magnitude = abs(value)
    if magnitude and not 1e-6 <= magnitude < 1e15:
        return f"{value:.2e}"
    decimals = max(0, 2 - math.floor(math.log10(magnitude))) if magnitude else 0
    return f"{value:,.{decimals}f}"


def format_with_common_precision(value: float, *others: float) -> list[str]:
    """Format related numbers, such as a forecast and its bounds, with one unit and enough digits to differ."""
    finite = [number for number in (value, *others) if math.isfinite(number)]
    magnitude = max(map(abs, finite), default=0)
    value_range = max(finite, default=0) - min(finite, default=0)
    if not 1e-6 <= magnitude < 1e15:
        return [format_number(number) for number in (value, *others)]
    suffixes = ((1e9, " billion"), (1e6, " million"))
    unit, suffix = next(((unit, suffix) for unit, suffix in suffixes if magnitude >= unit), (1, ""))
    leading_exponent = math.floor(math.log10(magnitude / unit))
    last_exponent = max(
        min(leading_exponent - 2, math.floor(math.log10(value_range / unit)) - 1 if value_range else leading_exponent),
        leading_exponent - 6,
    )
    return [
        f"{round(number / unit, -last_exponent):z,.{max(-last_exponent, 0)}f}{suffix}"
        if math.isfinite(number)
        else "undefined"
        for number in (value, *others)
    ]


def choose_decimals(values: FloatArray) -> int:
    """Return the decimal places for the mean magnitude of `values`, or more if their range is too small to show."""
    values = values[np.isfinite(values)]
    if not len(values):
        return 0
    magnitude_decimals = len(format_number(np.abs(values).mean()).partition(".")[2])
    value_range = np.ptp(values)
    values_differ = value_range > 1e-7 * np.abs(values).max()
    return max(magnitude_decimals, 1 - math.floor(math.log10(value_range)) if values_differ else 0)


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def format_comparison(value: float, reference: float) -> str:
    """Format `value` relative to `reference` as a phrase, such as "12% less than"."""
    if math.isclose(value, reference, rel_tol=0.01, abs_tol=1e-12):
        return "about the same as"
    if not reference:
        return "more than"
    ratio = value / reference
    if ratio >= 3:
        return f"{format_number(ratio)} times"
    return f"{abs(ratio - 1):.0%} {'less' if ratio < 1 else 'more'} than"
