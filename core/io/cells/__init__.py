"""Parsers and predicates for the text of cells."""
