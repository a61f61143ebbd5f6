import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from pycocotools import mask as coco

from app.masks.rle import mask_to_rle, runs_to_rle
from app.masks.stack import MaskStack


@st.composite
def rles(draw):
    """Any runs that fill the picture, also those of no length that other tools write."""
    height, width = draw(st.integers(1, 200)), draw(st.integers(1, 200))
    edges = draw(st.lists(st.integers(0, height * width) | st.sampled_from([0, height, height * width]), max_size=12))
    return runs_to_rle(np.diff([0, *sorted(edges), height * width]), height, width)


def assert_decodes(rles, order):
    stack = MaskStack(*([getattr(rle, name, None) for rle in rles] for name in ("height", "width", "counts")))
    for index in order:
        mask, rle = stack.mask(index), rles[index]
        assert mask is None if rle is None else np.array_equal(mask, coco.decode(rle.to_coco()))


@given(st.lists(rles() | st.none(), min_size=1, max_size=6))
@settings(max_examples=300, deadline=None)
def test_each_mask_is_what_pycocotools_decodes(rles):
    assert_decodes(rles, range(len(rles)))


def test_several_blocks_in_any_order():
    random = np.random.default_rng(0)
    rles = [mask_to_rle(random.random(random.integers(1, 30, 2)) < random.random()) for _ in range(600)]
    assert_decodes(rles, random.permutation(600).tolist())
