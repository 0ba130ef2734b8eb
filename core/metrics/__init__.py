"""Forecast accuracy metrics."""
