"""Information criteria for comparing fitted models."""

import math


def compute_aicc(sse: float, sample_size: int, parameter_count: int) -> float:
    """Compute the small-sample AIC up to a constant, counting the variance as one more parameter."""
    estimated_count = parameter_count + 1
    if sample_size <= estimated_count + 1:
        return math.inf
    return sample_size * math.log(max(sse, 1e-300)) + 2 * estimated_count * sample_size / (
        sample_size - estimated_count - 1
    )
