"""Tracks with made-up evidence, at one label a second."""

import threading
from contextlib import suppress

import numpy as np
import pytest

from app.masks.rle import mask_to_rle
from app.project import Annotation, How, Mark, Place, State
from app.workflows.propagate import doubts, trails
from app.workflows.takes import create_take
from app.workflows.team import assignments
from app.workflows.viewer import questions
from model_zoo.geometry import Camera, Lens, Rig
from model_zoo.runtime.priority import Cancelled
from tests.app.workflows.propagate.world import SHAPE, box
from tests.media_files import write_video
from tests.reliability.looking import sql
from tests.scenes import Person
from tests.trails import SURE, UNSURE

pytestmark = pytest.mark.usefixtures("squares")
SECONDS = 20


@pytest.fixture
def person(workspace, tmp_path):
    video = write_video(tmp_path / "view.mp4", SECONDS, fps=1)
    person = Person(workspace, create_take(workspace, "take", video, [video] * 3, copy=False))
    with workspace.project.write() as writer:
        person.selected = writer.add_object(writer.begin_step(1, "set-up", "set-up", undoable=False), "cup")
    return person


def track(person, view, unsure=(), place=lambda second: 10, matched=False):
    """Write a person's mask or a match at second 0, and suggestions after it. Those that are `unsure` lie elsewhere."""
    labels = [Annotation(State.ACCEPTED, mask_to_rle(box(place(0))), How.DRAWN, "ann")]
    if matched:
        labels = [Annotation(State.SUGGESTED, labels[0].rle, How.MATCHED, "m", extra={"evidence": {"match": 0.9}})]
    for second in range(1, SECONDS):
        mask, evidence = (box(100, 30), UNSURE) if second in unsure else (box(place(second)), SURE)
        extra = {"origin": [0, 0, matched, 0], "evidence": evidence}
        labels.append(Annotation(State.SUGGESTED, mask_to_rle(mask), How.TRACKED, "m", "m", 0.9, False, extra))
    with person.workspace.project.write() as writer:
        step = writer.begin_step(1, "set-up", "set-up", undoable=False)
        writer.put(step, [(Place(1, person.views[view].id, at), label) for at, label in enumerate(labels)])


def review(person):
    with doubts.reviewing(person.workspace, 1, [1]):
        pass


def stored(person):
    with person.workspace.project.read() as reader:
        return dict(reader.annotations(1))


def flagged(person, view):
    return [at.frame for at, each in stored(person).items() if at.view_id == person.views[view].id and each.doubtful]


def go_to(person, second):
    person.frames = dict.fromkeys(person.frames, second)


def test_a_stretch_is_flagged_with_a_reason_and_no_new_revision(person):
    track(person, 0, range(12, SECONDS))
    count = sql(person.workspace.project.database, "SELECT count(*) FROM revisions")
    review(person)
    assert flagged(person, 0) == list(range(12, SECONDS))
    assert questions.reason_of(stored(person)[1, 1, 15]) != "the model was unsure"
    assert sql(person.workspace.project.database, "SELECT count(*) FROM revisions") == count
    assert doubts.summary(person.workspace, 1, [1]) == " Doubtful: 1 stretch, of 8 labels."
    (take,) = assignments.progress(person.workspace).takes
    assert (take["decided"], take["suggested"], take["doubtful"]) == (1, 11, 8)


def test_accepting_where_it_asks_clears_the_stretch_and_undo_brings_it_back(person):
    track(person, 0, range(12, SECONDS))
    track(person, 1, range(17, SECONDS))
    review(person)
    before = stored(person)
    go_to(person, 15)
    person.do("accept")
    assert (flagged(person, 0), flagged(person, 1)) == ([], [17, 18, 19])
    person.do("undo")
    assert stored(person) == before
    person.do("redo")
    assert flagged(person, 0) == []


def test_accepting_the_sure_masks_unseen_settles_nothing(person):
    track(person, 0, range(12, SECONDS))
    review(person)
    person.do("accept_range")
    assert flagged(person, 0) == list(range(12, SECONDS))


def test_the_first_question_serves_several_views_and_the_key_goes_round_the_rest(person):
    track(person, 0, range(14, SECONDS))
    track(person, 1, range(17, SECONDS))
    track(person, 2, [3, 4])
    review(person)
    first, said = questions.following(person.workspace, 1, 1, 0, True)
    assert first >= 17 and said.startswith("Doubt 1 of 2.") and "6 labels" in said and "3 labels" in said
    second, _ = questions.following(person.workspace, 1, 1, first, True)
    assert second in flagged(person, 2)
    assert [questions.following(person.workspace, 1, 1, second, way)[0] for way in (True, False)] == [first] * 2


def test_what_lies_still_while_it_moves_in_two_other_views_is_doubted(person):
    for view in (1, 2):
        track(person, view, place=lambda second: 7 * second)
    track(person, 3, matched=True)
    review(person)
    assert len(flagged(person, 3)) > SECONDS / 2 and flagged(person, 1) == flagged(person, 2) == []
    assert "other cameras" in questions.reason_of(stored(person)[1, 4, 10])


def test_suggestions_with_no_evidence_keep_their_flags_and_are_asked_about(person):
    track(person, 0)
    old = Annotation(State.SUGGESTED, mask_to_rle(box(10)), How.TRACKED, "m", "m", 0.9, True)
    with person.workspace.project.write() as writer:
        writer.put(writer.begin_step(1, "old", "old"), [(Place(1, 2, 7), old)])
    review(person)
    assert stored(person)[1, 2, 7] == old
    assert questions.following(person.workspace, 1, None, 0, True)[0] == 7


def test_a_mask_that_a_person_makes_during_the_review_stays_as_it_is(person, monkeypatch):
    track(person, 0, range(12, SECONDS))
    read, once = trails.read, threading.Lock()

    def overtaken(*arguments):
        found = read(*arguments)
        if once.acquire(blocking=False):
            with person.workspace.project.write() as writer:
                hidden = Annotation(State.NOT_VISIBLE, None, How.DRAWN, "ben")
                writer.put(writer.begin_step(1, "ben", "edit"), [(Place(1, 1, 15), hidden)])
        return found

    monkeypatch.setattr(trails, "read", overtaken)
    review(person)
    assert (stored(person)[1, 1, 15].mark, stored(person)[1, 1, 15].extra) == (Mark.NOT_VISIBLE, {})
    assert 14 in flagged(person, 0)


def test_what_a_cancelled_job_made_is_flagged(person):
    with suppress(Cancelled), doubts.reviewing(person.workspace, 1, [1]):
        track(person, 0, range(12, SECONDS))
        raise Cancelled
    person.workspace.jobs.wait()
    assert flagged(person, 0) == list(range(12, SECONDS))


def abreast(person, monkeypatch, turned=()):
    """Cameras in a row, so that a thing is at one height in all. Those that are `turned` look the other way."""
    cameras = {}
    for number, view in enumerate(person.views):
        axes = np.diag([-1, 1, -1]) if number in turned else np.eye(3)
        lens = Lens("pinhole", *SHAPE[::-1], (100, 100), (80, 24))
        cameras[view.id] = Camera(lens, (axes @ np.column_stack([np.eye(3), [-0.2 * number, 0, 0]]))[None])
    monkeypatch.setattr(trails, "rig_of", lambda *_: Rig([cameras]))
    for number in range(3):
        track(person, number, place=lambda _, number=number: 90 - 20 * number)


@pytest.mark.parametrize(("left", "fits"), [(30, True), (140, False)])
def test_a_match_is_doubted_only_if_it_is_not_where_the_other_cameras_put_it(person, monkeypatch, left, fits):
    abreast(person, monkeypatch)
    track(person, 3, place=lambda _: left, matched=True)
    review(person)
    assert [len(flagged(person, view)) for view in range(4)] == [0, 0, 0, 0 if fits else SECONDS]
    assert fits or "disagree" in questions.reason_of(stored(person)[1, 4, 10])


@pytest.mark.parametrize("out_of_view", [False, True])
def test_a_camera_that_never_found_it_is_doubted_unless_it_cannot_see_the_place(person, monkeypatch, out_of_view):
    abreast(person, monkeypatch, turned=[3] * out_of_view)
    hidden = Annotation(State.SUGGESTED, None, How.MATCHED, "m", extra={"evidence": {}})
    with person.workspace.project.write() as writer:
        writer.put(writer.begin_step(1, "m", "m"), [(Place(1, 4, at), hidden) for at in range(SECONDS)])
    review(person)
    assert len(flagged(person, 3)) == (0 if out_of_view else SECONDS)
