"""Infer the calendars of many series at once."""
