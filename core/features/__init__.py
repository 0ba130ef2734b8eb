"""Feature engineering for the regression models."""
