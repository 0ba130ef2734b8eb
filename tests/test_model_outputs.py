"""Every named model reproduces the released forecasts and intervals in fixtures/model-outputs."""

import json
from itertools import batched

import numpy as np
import pandas as pd
import pytest

import core
from core.samples import sample
from tests.support import ROOT

FIXTURES = ROOT / "tests" / "fixtures" / "model-outputs"
CASES = json.loads((FIXTURES / "cases.json").read_text())
KEY_COLUMNS = ["unique_id", "cutoff", "ds"]
BOUNDS = ["lo-95", "lo-80", "hi-80", "hi-95"]
MODELS_PER_CALL = 10  # a recipe accepts at most 16


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("case_name", CASES)
def test_models_reproduce_released_outputs(case_name):
    case = CASES[case_name]
    fixture = pd.read_csv(FIXTURES / f"{case_name}.csv", parse_dates=["cutoff", "ds"], index_col=KEY_COLUMNS)
    run_models, data = getattr(core, case["function"]), sample(case["sample"]).path
    if "products" in case:
        data = pd.read_csv(data).loc[lambda frame: frame["Product"].isin(case["products"])]
    for models in batched(fixture["model"].unique(), MODELS_PER_CALL, strict=False):
        result = run_models(data, models=list(models), jobs=1, **case["settings"])
        assert len(result) == case["row_count"]
        for model in models:
            column_names = {"forecast": model} | {bound: f"{model}-{bound}" for bound in BOUNDS}
            expected = fixture[fixture["model"] == model].drop(columns="model").rename(columns=column_names)
            actual = result.set_index(KEY_COLUMNS).loc[expected.index, expected.columns]
            # The bounds of totals come from sample paths, which the release did not have.
            is_total = (expected.index.get_level_values("unique_id") == "Total") | ("sum_over" in case["settings"])
            actual, expected = (frame.mask(np.outer(is_total, frame.columns != model)) for frame in (actual, expected))
            pd.testing.assert_frame_equal(
                actual, expected, rtol=1e-6, atol=1e-8, check_dtype=False, check_index_type=False
            )
