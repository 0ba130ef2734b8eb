"""Detection of known-in-advance columns that nearly reproduce the target."""

import numpy as np

from ..config.resolved import ResolvedConfig
from ..features.design_matrix import DesignMatrix
from ..features.spec import Features
from ..utils.types import FloatArray

_MAX_ROWS = 20_000
# Two series with a common trend have a high R² in levels but not in differences.
_MIN_R2 = 0.85
_MIN_DIFFERENCED_R2 = 0.6


def describe_target_leakage(config: ResolvedConfig) -> str:
    """Return a warning if the known columns nearly reproduce the target on the training set, else ""."""
    names, series = config.features.known, config.series
    if not names or not config.has_cutoff:
        return ""
    design = DesignMatrix(series, Features(known=names).build(series, len(series)))
    rows = design.build_rows(design.get_target_positions(config.cutoff)[-_MAX_ROWS:])
    if len(rows) < 5 * design.column_count + 5:
        return ""
    spans = {name: range(span.start, span.stop) for name, span in zip(names, design.column_slices, strict=True)}

    def compute_r2(table: FloatArray, selected: list[str]) -> float:
        centered = table - table.mean(axis=0)
        x = centered[:, [column for name in selected for column in spans[name]]]
        y = centered[:, -1]
        return float(1 - np.var(y - x @ np.linalg.lstsq(x, y)[0]) / np.var(y)) if y.any() else 0.0

    leaking_columns, r2 = list(names), compute_r2(rows, list(names))
    if r2 < _MIN_R2 or compute_r2(np.diff(rows, axis=0), leaking_columns) < _MIN_DIFFERENCED_R2:
        return ""
    for name in names:
        others = [other for other in leaking_columns if other != name]
        if others and compute_r2(rows, others) > r2 - 0.02:
            leaking_columns = others
    is_single = len(leaking_columns) == 1
    return (
        f"{' and '.join(f'“{name}”' for name in leaking_columns)} nearly give{'s' * is_single} “{series.name}” away, "
        f"explaining {compute_r2(rows, leaking_columns):.0%} of it. Unless you really would know "
        f"{'it' if is_single else 'them'} in advance, these scores are too good to be true."
    )
