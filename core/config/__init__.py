"""`Recipe`, its defaults and migrations, and its resolution against a series or a panel."""
