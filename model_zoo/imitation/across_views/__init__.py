"""Matches a fixed camera's moments with a head camera's, for the alignment. `movement` is the way in."""
