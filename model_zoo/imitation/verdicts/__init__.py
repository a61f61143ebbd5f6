"""Judges how the steps that were found were done, and shows why. `wrong_steps` is the way in."""
