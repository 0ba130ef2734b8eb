"""One script per page: each reads widgets, calls `core` and renders the result."""
