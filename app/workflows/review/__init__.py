"""Going through their cases."""
