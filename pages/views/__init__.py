"""Whole sections of a page."""
