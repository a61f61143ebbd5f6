from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from app.errors import UserError
from app.masks.rle import mask_to_rle
from app.project import Annotation, How, Place, State
from app.workflows import annotate
from app.workflows.runtime.workspace import Workspace
from app.workflows.viewer import summaries
from tests.scenes import Person, photo_take, square, video_take

pytestmark = pytest.mark.usefixtures("squares")
EGO, EXO = 0, 1


@pytest.fixture
def person(workspace, tmp_path):
    return Person(workspace, photo_take(workspace, tmp_path))


def last_revision(person):
    return summaries.contents(person.workspace, person.take_id, {}).revision


def put(person, changes):
    with person.workspace.project.write() as writer:
        writer.put(writer.begin_step(person.take_id, "set-up", "set-up", undoable=False), changes)


@pytest.mark.parametrize(("query", "target"), [(EGO, EXO), (EXO, EGO)])
def test_a_mask_in_either_view_is_matched_and_described(person, query, target):
    person.paint(40, 30, query)
    assert person.annotation(query).state == State.ACCEPTED
    match = person.annotation(target)
    assert (match.state, match.how, match.model, match.score) == (State.SUGGESTED, How.MATCHED, "squares", 0.9)
    (thing,) = person.objects()
    assert (thing.name, thing.description, thing.described_by) == ("thing", "A small thing.", "namer")


def test_the_match_does_not_wait_for_the_description(person, namer):
    namer.gate.clear()
    person.paint(40, 30, wait=False)
    for job in person.workspace.jobs.running():
        if job.label == "Matching":
            job.wait()
    assert person.annotation(EXO).rle
    person.do("name", text="my mug", wait=False)
    namer.gate.set()
    person.workspace.jobs.wait()
    assert [(thing.name, thing.description) for thing in person.objects()] == [("my mug", "A small thing.")]


def test_alternatives_go_round_and_accepting_keeps_the_model(person):
    person.paint(40, 30)
    for kind, fields, index in [("alternative", {}, 1), ("alternative", {"by": -1}, 0), ("alternative", {"by": -1}, 2)]:
        person.do(kind, **fields)
        assert np.array_equal(person.mask(EXO), square((64, 96), 20 * index, 5))
    assert person.annotation(EXO).state == State.SUGGESTED
    person.do("accept")
    accepted = person.annotation(EXO)
    assert (accepted.state, accepted.model, accepted.author) == (State.ACCEPTED, "squares", person.workspace.author)


def test_a_suggested_absence_can_be_accepted_or_overruled(person, squares):
    squares.visible = False
    person.paint(40, 30)
    assert (person.annotation(EXO).state, person.annotation(EXO).rle) == (State.SUGGESTED, None)
    person.do("accept")
    assert person.annotation(EXO).state == State.NOT_VISIBLE
    person.do("undo")
    person.do("alternative")
    assert np.array_equal(person.mask(EXO), square((64, 96), 0, 5))


def test_hidden_in_one_of_two_exo_views(workspace, tmp_path):
    person = Person(workspace, photo_take(workspace, tmp_path, exos=2))
    person.paint(40, 30)
    person.do("not_visible", 2)
    person.do("accept")
    person.paint(50, 30)
    assert [person.annotation(view).state for view in range(3)] == [State.ACCEPTED, State.ACCEPTED, State.NOT_VISIBLE]


def test_not_visible_means_the_target_while_the_pointer_is_still_on_the_query(person):
    person.paint(40, 30)
    person.do("not_visible", EGO)
    assert [person.annotation(view).state for view in (EGO, EXO)] == [State.ACCEPTED, State.NOT_VISIBLE]


def test_a_late_match_never_replaces_a_persons_mask(person, squares):
    squares.gate.clear()
    person.paint(40, 30, wait=False)
    squares.asked.wait()
    person.paint(70, 40, EXO, wait=False)
    drawn = person.annotation(EXO)
    squares.gate.set()
    person.workspace.jobs.wait()
    assert person.annotation(EXO) == drawn


def test_a_late_match_of_an_undone_click_is_dropped_and_redo_brings_it(person, squares):
    squares.gate.clear()
    object_id = person.paint(40, 30, wait=False).selected
    squares.asked.wait()
    person.do("undo", wait=False)
    squares.gate.set()
    person.workspace.jobs.wait()
    assert (person.objects(), person.selected) == ([], None)
    person.do("redo")
    assert person.selected == object_id
    assert person.annotation(EXO).how == How.MATCHED


def test_a_match_that_was_not_yet_on_screen_is_neither_accepted_nor_painted_on(person, squares):
    person.paint(40, 30)
    seen = person.annotation(EGO).revision
    assert "no suggestion" in person.do("accept", seen=seen).notice
    assert person.annotation(EXO).state == State.SUGGESTED
    person.paint(70, 40, EXO, seen=seen)
    assert not person.mask(EXO)[5:15, :10].any()


def test_an_edit_sent_twice_is_made_once(person):
    stroke = person.edit("brush", points=[(40, 30)], size=8)
    with ThreadPoolExecutor(4) as pool:
        outcomes = list(pool.map(lambda _: annotate.apply(person.workspace, stroke), range(4)))
    assert {outcome.selected for outcome in outcomes} == {person.objects()[0].id}
    person.selected = outcomes[0].selected
    person.paint(60, 30)
    undo = person.edit("undo")
    annotate.apply(person.workspace, undo)
    annotate.apply(person.workspace, undo)
    assert len(person.objects()) == 1


def test_strokes_from_two_pages_on_one_mask_are_all_kept(person):
    person.paint(2, 2, size=1)
    strokes = [person.edit("brush", points=[(x + 0.5, 30.5)], size=1) for x in range(40)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda stroke: annotate.apply(person.workspace, stroke), strokes))
    assert person.mask(EGO)[30].nonzero()[0].tolist() == list(range(40))


def test_undo_takes_one_step_at_a_time_on_its_own_frame_and_outlives_a_restart(workspace, tmp_path):
    person = Person(workspace, video_take(workspace, tmp_path))
    ego, exo = (view.id for view in person.views)
    person.paint(20, 30)
    first = person.mask(EGO)
    person.paint(40, 30)
    person.frames = {ego: 15, exo: 12}
    person.paint(60, 30)
    with Workspace(workspace.project.folder) as reopened:
        again = Person(reopened, person.take_id)
        assert again.do("undo").time == pytest.approx(0.5)
        assert person.annotation(EGO) is person.annotation(EXO) is None
        assert again.do("undo").time is None
        assert np.array_equal(again.mask(EGO), first)
        again.do("undo")
        assert again.objects() == []
        assert "nothing to undo" in again.do("undo").notice
        for _ in range(3):
            again.do("redo")
    assert person.mask(EGO)[30, 60]


def test_a_new_edit_ends_what_could_be_redone(person):
    person.paint(20, 30)
    person.paint(40, 30)
    person.do("undo")
    person.paint(60, 30)
    assert "nothing to redo" in person.do("redo").notice


def test_delete_and_rename_are_undone(person):
    object_id = person.paint(20, 30).selected
    person.do("name", text='  <b>tasse</b> à "café"/1 ')
    assert person.do("delete").selected is None
    person.do("undo")
    assert [thing.name for thing in person.objects()] == ['<b>tasse</b> à "café"/1']
    person.do("undo")
    assert [thing.name for thing in person.objects()] == ["thing"]
    assert person.mask(EGO, object_id).any()


def test_a_new_description_reruns_a_matcher_that_reads_it(person, squares):
    squares.uses_text = True
    person.paint(20, 30)
    assert squares.texts[-1] == "a small thing"
    person.do("description", text="It is a green Mug.")
    assert squares.texts[-1] == "a green mug"


def test_matching_again_overrules_a_pick_but_not_an_accepted_mask(person):
    person.paint(20, 30)
    person.do("alternative")
    person.do("rematch", EXO)
    assert (person.annotation(EXO).how, person.annotation(EXO).score) == (How.MATCHED, 0.9)
    person.do("accept")
    assert "Every view is decided" in person.do("rematch").notice


def test_the_brush_keeps_a_masks_own_resolution(person):
    person.paint(20, 30)
    fine = square((256, 384), 101, 101, 3)
    put(person, [(person.place(EGO), Annotation(State.ACCEPTED, mask_to_rle(fine), How.IMPORTED, "file"))])
    person.paint(80, 10, size=4)
    added = person.mask(EGO) & ~fine
    assert person.mask(EGO)[fine].all()
    assert np.argwhere(added).mean(axis=0) == pytest.approx((39.5, 319.5), abs=1)
    assert added.sum() == pytest.approx(np.pi * 8**2, rel=0.2)


def test_erasing_everything_clears_the_mask(person):
    person.paint(20, 30)
    person.do("erase", points=[(20, 30)], size=40)
    assert person.annotation(EGO) is None


def test_a_range_is_accepted_and_undone_in_one_step_without_its_doubtful_frames(workspace, tmp_path):
    person = Person(workspace, video_take(workspace, tmp_path))
    person.paint(20, 30)
    rle, ego = person.annotation(EGO).rle, person.views[EGO].id

    def tracked(frame):
        return Annotation(State.SUGGESTED, None if frame == 8 else rle, How.TRACKED, "m", "m", 0.9, frame == 7)

    def states():
        with workspace.project.read() as reader:
            return {place.frame: now.state for place, now in reader.annotations(person.take_id, view_id=ego)}

    put(person, [(Place(person.selected, ego, frame), tracked(frame)) for frame in range(1, 30)])
    before = states()
    notice = person.do("accept_range", start=5 / 30, end=10 / 30).notice
    assert notice == "Accepted 5 suggestions of “thing”. 1 doubtful left for you to look at."
    assert states() == before | dict.fromkeys((5, 6, 9, 10), State.ACCEPTED) | {8: State.NOT_VISIBLE}
    person.do("undo")
    assert states() == before
    person.do("clear_range")
    assert states() == {0: State.ACCEPTED}


@pytest.mark.parametrize(
    ("kind", "fields", "message"),
    [
        ("click", {"points": [(96, 10)]}, "outside the picture, which is 96x64"),
        ("box", {"points": [(-9, 1), (-1, 9)]}, "outside the picture"),
        ("name", {"text": " "}, "needs a name"),
        ("delete", {"object_id": 99}, "Select an object"),
        ("clear", {"view_id": 99}, "no picture at this time"),
        ("clear", {"frames": {1: 5}}, "has no frame 5"),
    ],
)
def test_bad_edits_get_a_message_and_change_nothing(person, kind, fields, message):
    person.paint(20, 30)
    before = last_revision(person), person.objects()
    with pytest.raises(UserError, match=message):
        person.do(kind, **fields)
    assert (last_revision(person), person.objects()) == before
