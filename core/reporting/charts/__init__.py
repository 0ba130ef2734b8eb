"""Pure functions that build plotly figures, and the data of the client-side charts."""
