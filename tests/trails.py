"""Evidence as the tracker gives it, for a mask that is plainly right and for one that is plainly not."""

SURE = {"presence": 8.0, "quality": 0.95}
UNSURE = {"presence": 0.5, "quality": 0.4}
