"""Parse a table's columns into timestamps, numbers and keys, and infer their roles."""
