import numpy as np
import pytest

from model_zoo.geometry import Camera, Rig
from tests import studio
from tests.studio import CUP

CAMERAS = dict(enumerate(studio.cameras(4)))
RIG = Rig([CAMERAS])
SEEN = [studio.sighting(camera, view, CUP) for view, camera in CAMERAS.items()]
ELSEWHERE = studio.sighting(CAMERAS[3], 3, (0, 0, 1.8))


def test_right_places_fit_and_wrong_ones_seldom_do():
    right, wrong = studio.verdicts(RIG, CAMERAS)
    assert right == 1 and wrong < 0.05
    assert RIG.place(SEEN) == pytest.approx(CUP, abs=1e-3)


def test_a_thing_of_another_size_does_not_fit():
    assert RIG.misfit([SEEN[0], SEEN[1]._replace(radius=6 * SEEN[1].radius)]) > 1


def test_views_that_disagree_expect_nothing():
    assert RIG.expect([*SEEN[:2], ELSEWHERE], 2, 0) is None


def test_the_most_that_agree_are_found_whichever_comes_first():
    assert sorted(RIG.agreeing([], [ELSEWHERE, *SEEN[:3]])) == SEEN[:3]
    assert RIG.agreeing(SEEN[:2], [ELSEWHERE]) == []


def test_a_moving_camera_says_nothing_on_a_frame_with_no_pose():
    rig = Rig([CAMERAS | {3: Camera(studio.FISHEYE, CAMERAS[3].poses, np.array([5]))}])
    assert rig.misfit([SEEN[0], ELSEWHERE]) == 0 and rig.misfit([SEEN[0], ELSEWHERE._replace(frame=5)]) > 1
    assert rig.expect(SEEN[:2], 3, 0) is None and rig.expect(SEEN[:2], 3, 5).kind == "spot"


def test_uncertain_cameras_widen_the_tolerance():
    shaken = CAMERAS | {2: studio.camera_at(studio.STANDS[2], aim=(0, 0, 1.2))}
    sure, unsure = (rig.expect(SEEN[:2], 2, 0).tolerances.min() for rig in (RIG, Rig([CAMERAS, shaken])))
    assert unsure > 3 * sure


def test_uncertainty_along_an_epipolar_line_excuses_nothing_across_it():
    def level(turn):
        return {0: studio.camera_at((-1, -3, 1), aim=(0, 0, 1)), 1: studio.camera_at((1, -3, 1), aim=(turn, 0, 1))}

    rig = Rig([level(0), level(0.5)])
    here, there, above = (studio.sighting(level(0)[view], view, (0, 0, z)) for view, z in ((0, 1), (1, 1), (1, 1.4)))
    assert rig.misfit([here, there]) < 0.1 and rig.misfit([here, above]) > 1
    assert np.median(rig.expect([here], 1, 0).tolerances) < 0.02
