"""`run_pipeline`: a panel and a recipe in, a `ForecastResult` out."""
