import numpy as np
import pytest
from scipy.ndimage import binary_fill_holes

from app.formats.coco import read_segmentation
from app.masks.polygons import joined, outlines
from app.masks.rle import mask_to_rle, rle_to_mask


@pytest.mark.parametrize("seed", range(60))
def test_polygons_give_back_every_pixel_but_for_holes(seed):
    random = np.random.default_rng(seed)
    mask = random.random(random.integers(1, 24, 2)) < random.uniform(0.05, 0.8)
    mask[0, 0] = True
    pieces, has_hole = outlines(mask_to_rle(mask))
    filled = binary_fill_holes(mask)
    assert has_hole == (filled != mask).any()
    for polygons in (pieces, [joined(pieces)]):
        drawn = read_segmentation([each.ravel().tolist() for each in polygons], *mask.shape)
        assert (rle_to_mask(drawn) == filled).all()
