"""Labels takes with no click, as suggestions."""
