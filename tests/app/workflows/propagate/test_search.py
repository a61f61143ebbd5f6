"""Propagation through a take whose cameras are known. Things are coloured discs, and the first camera is the ego."""

import cv2
import numpy as np
import pytest

from app.masks.rle import mask_to_rle, rle_to_mask
from app.project import Annotation, How, Place, State
from app.workflows import propagate
from app.workflows.geometry.calibration import calibrate
from app.workflows.propagate.origins import GEOMETRY
from app.workflows.takes import create_take
from model_zoo import Candidate, Match, Matcher
from tests import studio
from tests.app.workflows.propagate.world import RED, blobs, centre
from tests.media_files import write_picture
from tests.scenes import stand_in
from tests.studio import CUP

SECONDS = range(15)
ORANGE = 255, 128, 0
FLOOR, SHELF = np.array([-0.6, -0.4, 0.2]), np.array([-0.5, 0.6, 1.5])
CAMERAS = studio.cameras(4)


class Gullible(Matcher):
    """Prefers orange to red, and offers only its favourite among what it is allowed."""

    name, uses_hints = "gullible", True

    def __init__(self):
        self.whole_pictures = 0

    def _match_with(self, query, mask, target, text, hints):
        self.whole_pictures += target.shape[:2] == (studio.HEIGHT, studio.WIDTH)
        allowed = np.ones(target.shape[:2]) if hints.where is None else cv2.resize(hints.where, target.shape[1::-1])
        for colour, score in ((ORANGE, 0.9), (RED, 0.8)):
            for blob in blobs(target, colour):
                if allowed[blob].max() > 0.5 and not any((blob & other).any() for other in hints.taken):
                    return Match(True, [Candidate(blob, score)])
        return Match(False, [Candidate(np.zeros(target.shape[:2], bool), 0)])


class Shoot:
    """`things` takes a view and a second, and gives the colours and places that it shows then."""

    def __init__(self, workspace, folder, things, calibrated):
        for view, camera in enumerate(CAMERAS):
            room = studio.room(camera)
            for second in SECONDS:
                picture = room.copy()
                for colour, place in things(view, second):
                    picture[studio.disc(camera, place)] = colour
                write_picture(folder / f"cam{view}" / f"{second}.png", picture)
        named = {f"cam{view}": camera for view, camera in enumerate(CAMERAS)}
        ego, *exos = (folder / name for name in named)
        self.workspace, self.take = workspace, create_take(workspace, "studio", ego, exos, False, 1)
        if calibrated:
            calibrate(workspace, self.take, [studio.write_calibration(folder / "rig.json", named)])
        with workspace.project.write() as writer:
            self.views, step = writer.views(self.take), writer.begin_step(self.take, "ann", "edit")
            self.cup = writer.add_object(step, "cup")
            given = Annotation(State.ACCEPTED, mask_to_rle(studio.disc(CAMERAS[0], CUP)), How.DRAWN, "ann")
            writer.put(step, [(Place(self.cup, self.views[0].id, 0), given)])

    def run(self):
        job = propagate.start(self.workspace, self.take, [self.cup], None)
        assert job.wait(60)
        return job.result

    def labels(self, view):
        with self.workspace.project.read() as reader:
            return [reader.annotation(Place(self.cup, self.views[view].id, second)) for second in SECONDS]

    def places(self, view):
        """Name what each second's mask is on."""
        known = {"cup": CUP, "floor": FLOOR, "shelf": SHELF}

        def name(mask):
            return min(
                known, key=lambda one: np.abs(centre(mask)[::-1] - studio.pixel(CAMERAS[view], known[one])).sum()
            )

        return [label.rle and name(rle_to_mask(label.rle)) for label in self.labels(view)]


@pytest.fixture
def gullible(workspace, monkeypatch):
    workspace.models.choose(matcher="zeroshot")
    return stand_in(monkeypatch, "matcher", Gullible())


@pytest.fixture
def shoot(workspace, tmp_path, tracker, gullible):
    def propagated(things, calibrated=True):
        made = Shoot(workspace, tmp_path, things, calibrated)
        made.run()
        return made

    return propagated


@pytest.mark.parametrize(("calibrated", "found"), [(True, "cup"), (False, "floor")])
def test_the_other_cameras_say_where_to_look_past_a_look_alike(shoot, calibrated, found):
    take = shoot(lambda view, second: [(RED, CUP)] + [(ORANGE, FLOOR)] * (view == 1), calibrated)
    assert [take.places(view) for view in (1, 2, 3)] == [[name] * 15 for name in (found, "cup", "cup")]


def test_a_look_alike_does_not_stand_in_for_a_hidden_object(shoot):
    take = shoot(lambda view, second: [(ORANGE, FLOOR)] if view == 1 else [(RED, CUP)])
    assert take.places(1) == [None] * 15 and take.places(2) == ["cup"] * 15


def test_whole_pictures_are_searched_only_until_the_place_is_settled(shoot, gullible):
    take = shoot(lambda view, second: [(RED, CUP)])
    assert all(take.places(view) == ["cup"] * 15 for view in range(4))
    assert gullible.whole_pictures <= 3


def test_a_track_that_jumps_to_a_look_alike_is_taken_back_for_good(shoot, tracker):
    tracker.reach = 1000
    take = shoot(lambda view, second: [(RED, FLOOR if view == 1 and second > 12 else CUP)])
    assert take.places(1) == ["cup"] * 13 + [None] * 2
    assert take.labels(1)[-1].model == GEOMETRY
    revisions = [label.revision for label in take.labels(1)]
    assert take.run() == "There was nothing left to propagate."
    assert [label.revision for label in take.labels(1)] == revisions


def test_an_object_that_shows_only_briefly_is_found_where_the_others_put_it(shoot, gullible):
    take = shoot(lambda view, second: [(RED, CUP)] * (view != 1 or second in (8, 9)))
    assert take.places(1) == [None] * 8 + ["cup"] * 2 + [None] * 5
    looks = gullible.whole_pictures
    assert take.run() == "There was nothing left to propagate." and gullible.whole_pictures == looks


def test_what_lay_there_while_the_object_was_elsewhere_is_not_the_object(shoot):
    def things(view, second):
        # In the end only two cameras see anything, and they agree on a look-alike that was there all along.
        return [(RED, CUP)] * (second < 9) + [(ORANGE, SHELF)] * (view in (2, 3))

    take = shoot(things)
    assert all(take.places(view) == ["cup"] * 9 + [None] * 6 for view in range(4))
