"""Choosing among models: the significance test and `select_model`."""
