import numpy as np
import pytest

from core import Refusal
from core.splitters.cutoff import find_cutoff
from tests.support import make_series


@pytest.mark.parametrize(
    ("count", "test", "horizon", "training_count"),
    [
        (1000, "20%", 1, 800),
        (3650, "20%", 1, 2920),
        (10, "25%", 1, 7),
        (90, "30%", 1, 63),
        (12, "2 horizons", 2, 8),
        (12, "1 horizon", 4, 8),
        (12, "5", 1, 7),
        (12, "after 2024-01-03", 1, 3),
    ],
)
def test_the_training_part_has_the_expected_size(count, test, horizon, training_count):
    assert find_cutoff(make_series(range(count)), test, horizon) + 1 == training_count


def test_shares_and_counts_are_of_observed_values():
    series = make_series([1, 2, 3, np.nan, np.nan, 6, np.nan, 8])
    assert find_cutoff(series, "2", 1) == find_cutoff(series, "40%", 1) == 2


def test_a_date_includes_all_of_that_days_hours():
    assert find_cutoff(make_series(range(72), "hour"), "after 2024-01-02", 1) == 47


@pytest.mark.parametrize(
    ("test", "message_pattern"),
    [
        ("12", "nothing to train on: the series has 12 values.*1 to 11"),
        ("0", "nothing to test"),
        ("after 2030-01-01", "nothing to test"),
        ("after 2024-13-45", "not a time of this series"),
        ("lots", "Write 730, 20%"),
    ],
)
def test_an_impossible_split_gives_the_numbers_and_the_fix(test, message_pattern):
    with pytest.raises(Refusal, match=message_pattern):
        find_cutoff(make_series(range(12)), test, 1)
