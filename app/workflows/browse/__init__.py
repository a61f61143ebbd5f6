"""Views of all the data: the table of takes, and the grid of masks."""
