"""Estimates how fixed cameras stand, from what moves in their videos and from sightings of objects."""
