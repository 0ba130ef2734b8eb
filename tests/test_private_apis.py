"""Contracts of the private library APIs in use. Check these before raising a pin in requirements.txt."""

import inspect
from importlib import import_module

import numpy as np
import plotly.graph_objects as go
import pytest
from packaging.requirements import Requirement
from packaging.version import Version

from tests.support import ROOT


@pytest.mark.parametrize("package", ["loky", "plotly", "statsmodels", "streamlit"])
def test_package_with_private_api_is_pinned_to_one_minor_version(package):
    lines = (ROOT / "requirements.txt").read_text().splitlines()
    requirement = Requirement(next(line for line in lines if line.startswith(package)))
    bounds = {specifier.operator: Version(specifier.version) for specifier in requirement.specifier}
    assert bounds["<"] == Version(f"{bounds['>='].major}.{bounds['>='].minor + 1}")


@pytest.mark.parametrize(
    ("function_name", "initial_seasonals", "expected_fitted", "expected_first_state"),
    [
        # fitted = (10 + 1) - 2, so the error is 4, and alpha, beta and gamma are 0.5, 0.25 and 0.25.
        ("_ets_smooth_add_add", [2, -2], [9, 17], [13, 2, -1, 2]),
        # fitted = (10 + 1) * 0.5, so the adjusted error is 15. The seasonal update divides by the new level.
        ("_ets_smooth_add_mul", [1.5, 0.5], [5.5, 34.875], [18.5, 4.75, (0.5 + 13 / 18.5) / 2, 1.5]),
    ],
)
def test_statsmodels_ets_recursion_signature_and_state_layout(
    function_name, initial_seasonals, expected_fitted, expected_first_state
):
    recursion = getattr(import_module("statsmodels.tsa.exponential_smoothing._ets_smooth"), function_name)
    # alpha, beta*, gamma*, phi, level, trend, then the seasonal states in reverse order
    parameters = np.array([0.5, 0.5, 0.5, 1, 10, 1, *initial_seasonals])
    fitted, states, is_fixed = np.empty(2), np.empty((2, 4)), np.zeros(8, dtype=np.int64)
    recursion(parameters, np.array([13.0, 20.0]), fitted, states, is_fixed, parameters, True, True)
    message = f"statsmodels changed {function_name}; update EtsForm.make_smoother"
    np.testing.assert_allclose(fitted, expected_fitted, err_msg=message)
    np.testing.assert_allclose(states[0], expected_first_state, err_msg=message)


def test_plotly_validate_argument_disables_validation():
    with pytest.raises(ValueError, match="mode"):
        go.Figure({"data": [{"type": "scatter", "mode": "invalid"}]})
    figure = go.Figure({"data": [{"type": "scatter", "mode": "invalid"}]}, _validate=False)
    assert figure.to_dict()["data"] == [{"type": "scatter", "mode": "invalid"}]


def test_streamlit_script_run_context_can_remove_an_uploaded_file():
    scriptrunner = import_module("streamlit.runtime.scriptrunner")
    manager_class = import_module("streamlit.runtime.memory_uploaded_file_manager").MemoryUploadedFileManager
    assert callable(scriptrunner.get_script_run_ctx)
    assert {"session_id", "uploaded_file_mgr"} <= set(inspect.signature(scriptrunner.ScriptRunContext).parameters)
    assert list(inspect.signature(manager_class.remove_file).parameters) == ["self", "session_id", "file_id"]
    assert "file_id" in import_module("streamlit.runtime.uploaded_file_manager").UploadedFileRec._fields
