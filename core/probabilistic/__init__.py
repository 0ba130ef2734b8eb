"""Prediction intervals, calibrated on out-of-sample residuals."""
