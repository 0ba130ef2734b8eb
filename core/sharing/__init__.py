"""Serialization of recipes and results as links, snapshots and scripts."""
