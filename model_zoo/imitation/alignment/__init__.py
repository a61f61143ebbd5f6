"""Finds a procedure's steps in a video, and those that are missed, extra or out of order. `aligner` is the way in."""
