"""Diagnostics of the data and of a study's models."""
