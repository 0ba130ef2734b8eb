"""Convert a grid to a table with named columns."""
