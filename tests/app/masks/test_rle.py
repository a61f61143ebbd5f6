import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis.extra.numpy import array_shapes, arrays
from pycocotools import mask as coco

from app.masks.rle import covers, mask_to_rle, rle_to_mask, same_proportions


@settings(derandomize=True, deadline=None, max_examples=50)
@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=9)))
def test_masks_survive_and_agree_with_pycocotools(mask):
    height, width = mask.shape
    for layout in (mask, np.asfortranarray(mask), np.repeat(mask, 2, axis=1)[:, ::2]):
        rle = mask_to_rle(layout)
        assert np.array_equal(rle_to_mask(rle), mask)
        assert np.array_equal(coco.decode(rle.to_coco()), mask)
        assert rle.counts == coco.encode(np.asfortranarray(mask, np.uint8))["counts"].decode()
    found = [
        [covers(rle, (2 * x + 1, 2 * y + 1), (2 * width, 2 * height)) for x in range(width)] for y in range(height)
    ]
    assert np.array_equal(found, mask)


@pytest.mark.parametrize(
    ("shape", "other", "same"),
    [
        ((700, 700), (1408, 1408), True),
        ((448, 796), (2160, 3840), True),
        ((352, 640), (1080, 1920), True),
        ((1088, 1920), (1080, 1920), True),
        ((13, 24), (1080, 1920), True),
        ((1024, 1280), (960, 1280), False),
        ((1200, 1920), (1280, 1920), False),
        ((480, 480), (2160, 3840), False),
        ((96, 64), (64, 96), False),
    ],
)
def test_rounding_keeps_proportions_and_another_format_does_not(shape, other, same):
    assert same_proportions(shape, other) == same_proportions(other, (*shape, 3)) == same
