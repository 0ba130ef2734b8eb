"""Results as text, charts, reports and exported files."""
