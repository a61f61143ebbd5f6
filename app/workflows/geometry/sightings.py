"""Stored masks as sightings."""

from app.masks.rle import Rle, rle_to_crop
from model_zoo.geometry import Sighting


def sighting_of(view_id: int, frame: int, rle: Rle) -> Sighting:
    """The mask must not be empty."""
    return Sighting.of_crop(view_id, frame, *rle_to_crop(rle), (rle.height, rle.width))
