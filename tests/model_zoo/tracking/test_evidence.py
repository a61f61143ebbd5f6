import numpy as np
import pytest
import torch

from model_zoo.tracking import way_back
from model_zoo.tracking.colours import Colours
from model_zoo.windows import Patch
from tests.scenes import square

SHAPE = 300, 400
TABLE, CUP, HAND = (90, 90, 90), (30, 60, 200), (220, 160, 130)
ON_CUP, ON_HAND = square(SHAPE, 100, 100, 40), square(SHAPE, 140, 100, 40)


def colours(mask, shade=1.0):
    picture = np.full((*SHAPE, 3), TABLE, np.uint8)
    picture[ON_CUP], picture[ON_HAND] = CUP, HAND
    return Colours.of((shade * picture).astype(np.uint8), Patch.of(mask))


def test_a_hand_in_the_mask_brings_new_colours_and_a_shadow_does_not():
    given = [colours(ON_CUP)]
    assert colours(ON_CUP | ON_HAND).evidence(given)["new_colours"] == pytest.approx(0.5, abs=0.1)
    assert colours(ON_CUP, shade=0.92).evidence(given)["new_colours"] < 0.2


def test_a_mask_beside_the_object_has_its_colours_around_it():
    seen = colours(ON_HAND).evidence([colours(ON_CUP)])
    assert seen["colours"] < 0.1 < seen["colours_around"]
    assert colours(ON_HAND).evidence([colours(ON_CUP), colours(ON_HAND)])["colours"] == pytest.approx(1)


@pytest.mark.parametrize("mask", [square(SHAPE, 0, 0, 1), np.ones(SHAPE, bool)])
def test_a_speck_and_a_whole_picture_have_colours(mask):
    assert colours(mask).evidence([colours(mask)])["colours"] == pytest.approx(1)


@pytest.mark.parametrize(
    ("columns", "returned", "left_out"), [((4, 6), 1, 0), ((4, 8), 0.5, 0), ((4, 5), 1, 0.5), ((0, 2), 0, 1)]
)
def test_tracking_back_tells_a_right_mask_from_one_that_spills_lacks_a_part_or_is_elsewhere(
    columns, returned, left_out
):
    def logits(first, last):
        return np.tile(np.where(np.isin(np.arange(32) // 4, range(first, last)), 1, -1), (32, 1)).astype(np.float32)

    features, way = torch.randn(8, 8, 256, generator=torch.Generator().manual_seed(0)), way_back.WayBack()
    way.add(features, logits(1, 3))
    seen = way_back.evidence(way.trace(features.roll(3, 1)).numpy(), logits(*columns))
    assert seen == pytest.approx({"returned": returned, "left_out": left_out}, abs=0.01)
