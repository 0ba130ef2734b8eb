import pytest

from core.models import normalize_model_name


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("ARIMA(1,1,1)", "arima:1,1,1"),
        ("ARIMA(0,1,1)(0,1,1)[12]", "arima:0,1,1,0,1,1"),
        ("ETS(M, Ad, M)", "ets:M,Ad,M"),
        (" Theta ", "theta"),
        ("AR(29)", "ar:29"),
        ("arima: 2, 1, 1", "arima:2,1,1"),
        ("column:Plan(EUR)", "column:Plan(EUR)"),
    ],
)
def test_a_model_can_be_typed_as_the_app_writes_it(typed, name):
    assert normalize_model_name(typed, 12) == name


def test_another_season_is_not_dropped_in_silence():
    assert "[7]" in normalize_model_name("ARIMA(0,1,1)(0,1,1)[7]", 12)
