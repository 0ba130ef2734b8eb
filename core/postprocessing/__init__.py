"""Steps applied to finished forecasts: constraints, and aggregation over time and across series."""
