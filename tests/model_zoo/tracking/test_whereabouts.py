import cv2
import numpy as np
import pytest

from model_zoo.tracking.colours import Colours
from model_zoo.tracking.crops import Crop
from model_zoo.tracking.frames import Frame
from model_zoo.tracking.pieces import without_strays
from model_zoo.tracking.readings import Readings
from model_zoo.tracking.tracker import TrackedMask
from model_zoo.tracking.whereabouts import Glimpse, Spots, could_be
from model_zoo.windows import Patch, Window
from tests.scenes import square

SHAPE, SIDE = (360, 640), 24
YELLOW, BLUE = (200, 180, 0), (0, 40, 200)
HOME, TWIN, AWAY = (100, 100), (140, 100), (480, 240)


def room(*things, pan=0):
    """Each thing is a place and a colour. All have the same pattern."""
    random = np.random.default_rng(0)
    picture = cv2.resize(random.integers(60, 140, (18, 32, 1), np.uint8).repeat(3, -1), SHAPE[::-1])
    pattern = cv2.resize(random.integers(0, 50, (4, 4), np.uint8), (SIDE, SIDE))[..., None]
    for (x, y), colour in things:
        picture[y : y + SIDE, x : x + SIDE] = pattern + colour
    return Frame(np.roll(picture, pan, 1))


def at(place):
    return Patch(Window(*place, SIDE, SIDE), np.ones((SIDE, SIDE), bool))


def glimpse(frame, place):
    return Glimpse(frame.sketch, at(place), Colours.of(frame.image, at(place)))


@pytest.fixture
def first():
    return glimpse(room((HOME, YELLOW), (TWIN, YELLOW)), HOME)


def test_what_lay_there_all_along_or_has_other_colours_is_not_the_object(first):
    later = room((TWIN, YELLOW), (AWAY, YELLOW), ((300, 50), BLUE))
    assert [could_be(later, at(place), [first], first) for place in (AWAY, TWIN, (300, 50))] == [True, False, False]


def test_a_track_that_strayed_may_go_back_to_the_given_mask(first):
    later = room((HOME, YELLOW), (TWIN, YELLOW), (AWAY, YELLOW))
    assert could_be(later, at(HOME), [first], glimpse(later, AWAY))


def test_a_new_spot_of_the_objects_colours_is_offered_once(first):
    spots, later = Spots(first, first), room((TWIN, YELLOW), (AWAY, YELLOW), ((300, 50), BLUE))
    assert spots.next(room((TWIN, YELLOW)).sketch) is None
    assert spots.next(later.sketch).overlap(at(AWAY)) > 0.5
    assert spots.next(later.sketch) is None


@pytest.mark.parametrize("pan", [0, 8])
def test_a_mask_loses_a_look_alike_that_was_beside_it_and_keeps_a_new_piece(first, pan):
    piece = 100, 140
    later = room((HOME, YELLOW), (TWIN, YELLOW), (piece, BLUE), pan=pan)
    window = Window(40, 40, 160, 160)
    own, twin, new = (square(SHAPE, x + pan, y, SIDE) for x, y in (HOME, TWIN, piece))
    logits = np.where((own | twin | new)[window.slices], 5, -5).astype(np.float32)
    seen = Readings(Crop(window, 224), np.stack([logits] * 3), np.ones(3), 5, [], None, None)
    kept = without_strays(seen, at((HOME[0] + pan, HOME[1])), later.sketch, first)
    assert np.array_equal(kept.logits > 0, (own | new)[window.slices])


def test_a_pan_is_measured_and_a_cut_is_abrupt():
    before = room().sketch
    panned = room(pan=20).sketch.motion_since(before)
    assert panned.of_camera and not panned.is_abrupt
    np.testing.assert_allclose(panned.shift(at((300, 200))), [20, 0], atol=2)
    assert not room((AWAY, YELLOW)).sketch.motion_since(before).of_camera
    assert Frame(255 - room().image).sketch.motion_since(before).is_abrupt


def test_working_out_only_the_objects_part_of_a_4k_frame_gives_the_same():
    random, shape = np.random.default_rng(0), (2160, 3840)
    for x, y in [(0, 0), (3790, 2110), *random.integers(0, 2000, (4, 2)).tolist()]:
        mask = square(shape, x, y, 50)
        cover = cv2.resize(mask.astype(np.float32), (192, 192), interpolation=cv2.INTER_AREA)
        np.testing.assert_allclose(Patch.of(mask).cover(Window.whole(shape), 192), cover, atol=0.07)
        stretched = cv2.resize(cover - 0.5, shape[::-1], interpolation=cv2.INTER_CUBIC) > 0
        assert np.count_nonzero(TrackedMask(cover - 0.5, shape, 1, False).mask != stretched) < 40
