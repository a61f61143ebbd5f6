"""Trains the models on a project's accepted work."""
