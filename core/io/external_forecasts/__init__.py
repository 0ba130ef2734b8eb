"""Read tables of external forecasts and match them to series."""
