"""Read each file format into a grid of cells."""
