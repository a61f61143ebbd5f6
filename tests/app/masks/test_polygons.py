import numpy as np
import pytest
from scipy.ndimage import binary_fill_holes

from app.formats.coco import read_segmentation
from app.masks.polygons import joined, outlines
from app.masks.rle import mask_to_rle, rle_to_mask, runs_to_rle


@pytest.mark.parametrize("seed", range(60))
def test_polygons_give_back_every_pixel_but_for_holes(seed):
    random = np.random.default_rng(seed)
    mask = random.random(random.integers(1, 24, 2)) < random.uniform(0.05, 0.8)
    mask.flat[random.integers(mask.size)] = True
    pieces, has_hole = outlines(mask_to_rle(mask))
    filled = binary_fill_holes(mask)
    assert has_hole == (filled != mask).any()
    for polygons in (pieces, [joined(pieces)]):
        drawn = read_segmentation([each.ravel().tolist() for each in polygons], *mask.shape)
        assert (rle_to_mask(drawn) == filled).all()


def test_runs_of_no_length_as_other_tools_write_them_make_no_corner():
    square = outlines(runs_to_rle(np.array([0, 1, 0, 1, 1, 0, 1, 2, 0, 0, 2]), 4, 2))
    assert [piece.tolist() for piece in square.pieces] == [[[0, 0], [2, 0], [2, 2], [0, 2]]]
    assert outlines(runs_to_rle(np.array([3, 0, 5]), 4, 2)) == ([], False)


def test_an_island_in_a_hole_is_no_piece_of_its_own():
    mask = np.ones((5, 7), bool)
    mask[1:4, 1:4], mask[2, 2], mask[:, 5] = False, True, False
    pieces, has_hole = outlines(mask_to_rle(mask))
    assert has_hole and sorted(piece[0].tolist() for piece in pieces) == [[0, 0], [6, 0]]
