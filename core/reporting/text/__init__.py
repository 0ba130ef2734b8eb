"""User-facing sentences generated from results."""
