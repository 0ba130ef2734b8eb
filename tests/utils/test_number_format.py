import numpy as np
import pytest

from core.utils.number_format import choose_decimals, format_with_common_precision


@pytest.mark.parametrize(
    ("values", "texts"),
    [
        ((372.14, 371.62, 372.71), ["372.1", "371.6", "372.7"]),
        ((1.0843, 1.0811, 1.0872), ["1.0843", "1.0811", "1.0872"]),
        ((641_234_567, 601e6, 689e6), ["641 million", "601 million", "689 million"]),
        ((53_412, 41_877, 66_020), ["53,400", "41,900", "66,000"]),
    ],
)
def test_format_together_keeps_enough_digits_to_distinguish_values(values, texts):
    assert format_with_common_precision(*values) == texts


@pytest.mark.parametrize(
    ("values", "decimals"), [([1.0812, 1.0847], 4), ([372.1, 372.4], 2), ([120, 480], 0), ([2.5, 2.5], 2)]
)
def test_choose_decimals_distinguishes_the_values(values, decimals):
    assert choose_decimals(np.array(values, dtype=float)) == decimals
