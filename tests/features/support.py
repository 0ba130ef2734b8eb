import numpy as np

from core import Features
from core.features.design_matrix import DesignMatrix


def record_feature_values(series, origin, steps, forecasts, **features):
    """Return the only feature's value at each step after `origin`, when the model always predicts `forecasts`."""
    recorded = []
    design = DesignMatrix(series, Features(**features).build(series, origin + steps + 1))
    design.forecast(
        np.array([origin]), steps, lambda values, block: recorded.append(values[0, 0]) or np.array([forecasts])
    )
    return recorded
