"""Fills a mask's holes and drops its specks."""

import cv2
import numpy as np

from app.masks.rle import Crop, Rle, crop_to_rle, rle_to_crop


def share_in_one_piece(rle: Rle) -> float:
    """Return how much of a mask that is not empty lies in its largest piece."""
    sizes = cv2.connectedComponentsWithStats(rle_to_crop(rle).pixels.astype(np.uint8), connectivity=8)[2]
    areas = sizes[1:, cv2.CC_STAT_AREA]
    return float(areas.max() / areas.sum())


def cleaned(rle: Rle, holes: float, specks: float) -> Rle:
    """Fill holes of up to `holes` times the mask's area, then drop pieces under `specks` times its largest."""
    crop = rle_to_crop(rle)
    if not crop.pixels.size:
        return rle
    # With a border, all that is open to the outside is one region, which holds the corner.
    pixels = np.pad(crop.pixels, 1)
    _, regions, sizes, _ = cv2.connectedComponentsWithStats((~pixels).view(np.uint8), connectivity=4)
    is_hole = sizes[:, cv2.CC_STAT_AREA] <= holes * np.count_nonzero(pixels)
    is_hole[regions[0, 0]] = False
    filled = pixels | is_hole[regions]
    _, pieces, sizes, _ = cv2.connectedComponentsWithStats(filled.view(np.uint8), connectivity=8)
    areas = sizes[:, cv2.CC_STAT_AREA]
    kept = filled & (areas >= specks * areas[1:].max())[pieces]
    if np.array_equal(kept, pixels):
        return rle
    return crop_to_rle(Crop(kept[1:-1, 1:-1], crop.top, crop.left), rle.height, rle.width)
