"""`ForecastTable`: forecasts and actual values by series, origin and target."""
