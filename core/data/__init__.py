"""`Series`, `Panel`, `Calendar` and `Hierarchy`."""
