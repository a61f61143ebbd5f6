"""Evidence as the tracker gives it, for a mask that is plainly right and for one that is plainly not."""

SURE = {"presence": 8.0, "agreement": 0.9, "returned": 0.85, "colours": 0.95, "colours_around": 0.2}
UNSURE = {"presence": 0.5, "agreement": 0.2, "returned": 0.1, "colours": 0.4, "colours_around": 0.5}
