"""Confidence levels of prediction intervals, in percent."""

from collections.abc import Sequence

LEVELS: tuple[float, ...] = (80, 95)


def get_bound_probabilities(levels: Sequence[float]) -> list[float]:
    """Return the probability of the lower bound of each of `levels`, then that of each upper bound."""
    return [0.5 + sign * level / 200 for sign in (-1, 1) for level in levels]
