"""SAM in a zoomed view of a 4K picture, in which the sample table is small."""

import cv2
import numpy as np
import pytest

from model_zoo.arrays import iou
from model_zoo.sam.crops import cuts, in_sight
from tests.model_zoo.sam import table
from tests.model_zoo.sam.table import overhead, overhead_mask

SHAPE = 2160, 3840
LEFT, TOP, SHRINKING = 2500, 700, 4
SIGHT = LEFT - 20, TOP - 10, LEFT + 180, TOP + 130


def in_4k(pixels):
    small = cv2.resize(pixels.view(np.uint8), None, None, 1 / SHRINKING, 1 / SHRINKING, cv2.INTER_AREA)
    whole = np.zeros(SHAPE + pixels.shape[2:], np.uint8)
    whole[TOP : TOP + len(small), LEFT : LEFT + small.shape[1]] = small
    return whole.view(pixels.dtype)


def at(x, y):
    return LEFT + x / SHRINKING, TOP + y / SHRINKING


@pytest.fixture(scope="module")
def picture():
    return in_4k(overhead)


@pytest.fixture(scope="module")
def zoomed():
    return table.segmenter().zoomed(SIGHT, SHAPE)


def test_each_tool_draws_what_is_a_few_cells_of_the_whole_picture(zoomed, picture):
    can, holder = (in_4k(overhead_mask(name)) for name in ("can", "holder"))
    assert iou(zoomed.click(picture, at(325, 160))[0].mask, holder) > 0.8
    assert iou(zoomed.box(picture, (*at(145, 355), *at(30, 210)))[0].mask, can) > 0.8
    assert iou(zoomed.scribble(picture, [at(60, 250), at(110, 320)])[0].mask, can) > 0.8
    can[5, 5] = True
    both = zoomed.add_part(picture, can, [at(325, 160)])
    assert iou(both, can | holder) > 0.85 and both[5, 5]
    assert np.array_equal(zoomed.remove_part(picture, both, [at(325, 160)]), can)
    assert not table.segmenter().is_prepared(picture)


def test_an_object_that_runs_past_the_crop_is_not_cut_off():
    zoomed, can = table.segmenter().zoomed((60, 260, 120, 320), overhead.shape), overhead_mask("can")
    assert cuts(zoomed.crop, can[zoomed.crop.slices], can.shape)
    assert iou(zoomed.click(overhead, (90, 290))[0].mask, can) > 0.9
    assert iou(zoomed.box(overhead, table.IN_OVERHEAD["can"])[0].mask, can) > 0.99


def test_the_whole_object_stays_on_offer_when_a_part_in_sight_comes_first():
    zoomed, basket = table.segmenter().zoomed((100, 130, 170, 200), overhead.shape), overhead_mask("basket")
    part, *others = zoomed.click(overhead, (135, 165))
    assert iou(part.mask, basket) < 0.5 and max(iou(other.mask, basket) for other in others) > 0.9


def test_the_crop_holds_what_is_in_sight_and_outlasts_small_pans():
    random = np.random.default_rng(0)
    for x, y, width, height in random.uniform((-300, -300, 301, 301), (3800, 2100, 1400, 1400), (300, 4)):
        crop = in_sight((x, y, x + width, y + height), SHAPE)
        assert 0 <= crop.left <= max(x, 0) + 1 and min(x + width, 3840) - 1 <= crop.left + crop.width <= 3840
        assert 0 <= crop.top <= max(y, 0) + 1 and min(y + height, 2160) - 1 <= crop.top + crop.height <= 2160
    assert len({in_sight((x, 500, x + 600, 900), SHAPE) for x in range(1000, 1200)}) <= 2


@pytest.mark.parametrize("sight", [(-50, -50, 3900, 2200), (0, 0, 1920, 1080)])
def test_a_slight_zoom_gets_no_crop(sight):
    assert in_sight(sight, SHAPE) is None
