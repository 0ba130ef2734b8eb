"""Base types and plumbing with no forecasting logic."""
