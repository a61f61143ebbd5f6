"""Asks a matcher: about one pair of pictures, or about a project's pairs as a run."""
