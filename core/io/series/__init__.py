"""Convert a table's rows to series on regular calendars."""
