import numpy as np
import pytest

from core.models.rolling_least_squares import fit_windows


@pytest.mark.parametrize("window", [700, 30_000, 10**9])
def test_blocked_window_fits_match_lstsq(window):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(60_000, 21)).cumsum(axis=0)
    ends = np.sort(rng.choice(np.arange(1_000, 60_000), 900))
    starts = np.maximum(ends - window, 0)
    fits = fit_windows(rows, starts, ends, 0, lambda fraction: None)
    for index in (0, 310, 311, 650, 899):
        window_rows = rows[starts[index] : ends[index]]
        centered = window_rows - window_rows.mean(axis=0)
        np.testing.assert_allclose(
            fits.coefficients[index], np.linalg.lstsq(centered[:, :-1], centered[:, -1])[0], atol=1e-8
        )


@pytest.mark.parametrize("step", [1, 0.7])
def test_recursive_updates_match_lstsq(step):
    rng, row_count = np.random.default_rng(0), 5_600
    indicators = np.eye(4)[np.arange(row_count) % 4]  # collinear with the intercept
    late_indicator = (np.arange(row_count) > 3_011) * rng.integers(0, 2, row_count)  # constant before row 3,012
    x = np.column_stack([1e6 + rng.normal(size=(row_count, 3)).cumsum(axis=0), indicators, late_indicator])
    x[4_000, 0] += 1e5
    y = x @ rng.normal(size=8) + rng.normal(size=row_count)
    ends = 60 + (step * np.arange(5_500)).astype(int)
    fits = fit_windows(np.column_stack([x, y]), 0 * ends, ends, 0, lambda fraction: None)
    assert len(fits.feature_means) < len(ends) / 10
    for window in np.r_[0:5_500:37, np.flatnonzero(np.abs(ends - 3_020) < 12)]:
        end = ends[window]
        coefficients = np.linalg.lstsq(x[:end] - x[:end].mean(axis=0), y[:end] - y[:end].mean(), rcond=1e-10)[0]
        prediction = (
            fits.intercepts[window]
            + (x[end] - fits.feature_means[fits.anchor_indices[window]]) @ fits.coefficients[window]
        )
        assert prediction == pytest.approx(y[:end].mean() + (x[end] - x[:end].mean(axis=0)) @ coefficients, abs=1e-5), (
            end
        )
