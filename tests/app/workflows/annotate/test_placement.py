"""A click's matches, in a take whose cameras are known."""

import numpy as np
import pytest

from app.project import State
from app.workflows.geometry.calibration import calibrate
from app.workflows.viewer.expected import expected
from model_zoo import Candidate, Match, Matcher
from tests import studio
from tests.scenes import Person, stand_in
from tests.studio import CUP

LOOK_ALIKE = np.array([-0.6, -0.4, 0.2])
AWAY = studio.camera_at((0, -3, 1.5), aim=(0, -9, 1))


class Seeing(Matcher):
    """Offers, in each view, the places and scores that a test has set. What is `overlooked` needs a hint."""

    name, uses_hints = "seeing", True

    def __init__(self, cameras, offers, overlooked=()):
        self.cameras, self.offers, self.overlooked = cameras, offers, overlooked

    def prepare(self, image):
        pass

    def _match(self, query, mask, target, text):
        raise AssertionError("It takes hints.")

    def _match_with(self, query, mask, target, text, hints):
        view = next(view for view, camera in enumerate(self.cameras) if np.array_equal(studio.room(camera), target))
        camera, offers = self.cameras[view], self.offers[view]
        if view in self.overlooked and hints.where is not None:
            seen, (rows, columns) = studio.sighting(camera, view, CUP), hints.where.shape
            if hints.where[int(seen.y * rows), int(seen.x * columns)] == 1 and hints.where.mean() < 0.03:
                offers = [(CUP, 0.7)]
        return Match(True, [Candidate(studio.disc(camera, place), score) for place, score in offers])


@pytest.fixture
def clicked(workspace, tmp_path, squares, monkeypatch):
    def click(cameras, offers, overlooked=(), calibrated=True):
        take_id, file = studio.photographed_take(workspace, tmp_path, cameras)
        if calibrated:
            calibrate(workspace, take_id, [file])
        stand_in(monkeypatch, "matcher", Seeing(cameras, offers, overlooked))
        person = Person(workspace, take_id)
        person.paint(*studio.pixel(cameras[0], CUP))
        return person

    return click


def is_on(person, view, place):
    x, y = studio.pixel(studio.cameras(4)[view], place)
    return bool(person.annotation(view).rle) and person.mask(view)[y, x]


def guides(person):
    found = expected(person.workspace, person.take_id, person.frames, person.selected).guides
    return [found.get(view.id) for view in person.views]


@pytest.mark.parametrize(("calibrated", "chosen"), [(True, CUP), (False, LOOK_ALIKE)])
def test_the_candidate_that_agrees_beats_a_better_look_alike(clicked, calibrated, chosen):
    person = clicked(studio.cameras(), {1: [(CUP, 0.8)], 2: [(LOOK_ALIKE, 0.7), (CUP, 0.2)]}, calibrated=calibrated)
    assert is_on(person, 1, CUP) and is_on(person, 2, chosen)
    assert person.annotation(2).state == State.SUGGESTED and not person.annotation(2).doubtful


def test_a_vetoed_match_can_still_be_picked(clicked):
    person = clicked(studio.cameras(), {1: [(CUP, 0.8)], 2: [(LOOK_ALIKE, 0.7)]})
    assert (person.annotation(2).rle, person.annotation(2).author) == (None, "the cameras' geometry")
    person.do("alternative", 2, index=0)
    assert is_on(person, 2, LOOK_ALIKE)


def test_the_views_that_agree_say_where_to_look(clicked):
    person = clicked(studio.cameras(), {1: [(LOOK_ALIKE, 0.3)], 2: [(CUP, 0.8)]}, overlooked=[1])
    assert is_on(person, 1, CUP)
    assert person.annotation(1).model == "seeing"


def test_a_correction_reweighs_the_other_views_and_is_undone_with_them(clicked):
    cameras = studio.cameras()
    nearer = CUP + 0.45 * (studio.STANDS[0] - CUP)
    person = clicked(cameras, {1: [(nearer, 0.8)], 2: [(nearer, 0.6), (CUP, 0.3)]})
    assert is_on(person, 2, nearer)
    person.do("clear", 1, only_here=True)
    person.paint(*studio.pixel(cameras[1], CUP), view=1, size=6)
    assert is_on(person, 2, CUP)
    person.do("undo")
    assert is_on(person, 2, nearer)


def test_a_camera_that_looks_away_says_out_of_view(clicked):
    person = clicked([*studio.cameras(2), AWAY], {1: [(CUP, 0.8)], 2: [((0, -6, 1), 0.8)]})
    assert person.annotation(2).rle is None
    assert [guide and guide.kind for guide in guides(person)] == [None, "curve", "out_of_view"]


def test_one_mask_gives_a_line_through_the_object_and_two_give_its_spot(clicked):
    cameras = studio.cameras()
    person = clicked(cameras, {1: [(CUP, 0.8)], 2: [(LOOK_ALIKE, 0.7)]})
    _, line, spot = guides(person)
    assert (line.kind, spot.kind) == ("curve", "spot")
    for view, guide in ((1, line), (2, spot)):
        assert np.hypot(*(np.vstack(guide.lines) - studio.pixel(cameras[view], CUP)).T).min() < 3 < guide.reach < 20
