"""A project's classes and attributes: the rules for their list."""
