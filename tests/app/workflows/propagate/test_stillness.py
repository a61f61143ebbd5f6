import numpy as np
import pytest

from app.workflows.propagate.stillness import Snapshot

DESK, WALL = 50, 220


def scene(left, size, contrast, seed, light=0):
    """A dark box on a dark desk, just below a bright wall, with a sensor's noise."""
    picture, mask = np.full((240, 400, 3), float(DESK)), np.zeros((240, 400), bool)
    picture[:60], mask[62 : 62 + size[1], left : left + size[0]] = WALL, True
    picture[mask] -= contrast
    return (picture + light + np.random.default_rng(seed).normal(0, 1.5, picture.shape)).astype(np.uint8), mask


@pytest.mark.parametrize("size", [(80, 80), (8, 8), (120, 10), (150, 150)])
@pytest.mark.parametrize("contrast", [8, 22])
def test_a_faint_object_beside_something_bright_is_seen_to_stay_and_to_move(size, contrast):
    snapshot = Snapshot.of(*scene(20, size, contrast, seed=0))
    assert snapshot.holds_in(scene(20, size, contrast, seed=1, light=2)[0])
    for shift in (size[0] // 3, size[0] + 30):
        assert not snapshot.holds_in(scene(20 + shift, size, contrast, seed=1)[0])


def test_an_object_with_no_edge_to_see_is_left_to_the_tracker():
    picture, mask = scene(20, (8, 8), 2, seed=0)
    assert not Snapshot.of(picture[62:], mask[62:]).holds_in(scene(200, (8, 8), 2, seed=1)[0][62:])
