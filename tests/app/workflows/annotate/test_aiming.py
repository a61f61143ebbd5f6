"""An edit changes what the person meant, and nothing else."""

import pytest

from app.errors import UserError
from app.project import Mark
from app.workflows import propagate, takes
from app.workflows.viewer import summaries
from tests import scenes
from tests.scenes import Person, photo_take, suggest_everywhere, video_take

EGO, EXO, EXO2 = 0, 1, 2


@pytest.fixture
def person(workspace, tmp_path, squares, monkeypatch):
    scenes.stand_in(monkeypatch, "segmenter", scenes.SquareSam())
    return Person(workspace, photo_take(workspace, tmp_path, exos=2))


def marks(person, object_id=None):
    return [(now := person.annotation(view, object_id)) and now.mark for view in range(3)]


def test_with_the_pointer_in_no_view_a_key_goes_to_the_doubtful_one(person):
    (person.selected,) = suggest_everywhere(person.workspace, 1, 1, [0], doubtful=lambda place: place.view_id == 3)
    person.do("not_visible", EGO, pointed=False)
    assert marks(person) == [Mark.SUGGESTED, Mark.SUGGESTED, Mark.NOT_VISIBLE]
    person.do("not_visible", EXO)
    assert marks(person) == [Mark.SUGGESTED, Mark.NOT_VISIBLE, Mark.NOT_VISIBLE]


def test_the_key_never_hides_an_accepted_mask_but_its_views_button_does(person):
    person.paint(40, 30)
    for _ in range(3):
        outcome = person.do("not_visible", EGO)
    assert marks(person) == [Mark.ACCEPTED, Mark.NOT_VISIBLE, Mark.NOT_VISIBLE] and "decided" in outcome.notice
    assert "Point at" in person.do("clear", pointed=False).notice
    person.do("not_visible", EGO, only_here=True, overrule=True)
    assert marks(person) == [Mark.NOT_VISIBLE] * 3


@pytest.mark.parametrize("kind", ["not_visible", "alternative", "extent", "clear"])
@pytest.mark.parametrize("pointed", [None, EGO, EXO, EXO2])
def test_a_key_changes_the_view_that_the_page_shows_for_it(person, kind, pointed):
    person.do("click", points=[(40, 30)])
    person.do("accept", EXO, only_here=True)
    targets = summaries.contents(person.workspace, 1, person.frames, person.selected).targets
    shown = targets[0 if pointed is None else person.views[pointed].id][kind]
    person.do(kind, pointed or 0, pointed=pointed is not None, token="the key")
    with person.workspace.project.read() as reader:
        assert reader.step_by_token("the key").view_id == shown


@pytest.mark.parametrize("kind", ["accept", "not_visible", "alternative"])
def test_no_key_reaches_a_view_that_an_enlarged_one_covers(person, kind):
    person.paint(40, 30)
    before = [person.annotation(view) for view in range(3)]
    person.do(kind, EGO, only_here=True)
    assert [person.annotation(view) for view in range(3)] == before


def test_a_click_where_the_object_is_not_visible_is_about_another_object(person):
    hidden = person.paint(40, 30).selected
    person.do("not_visible", EXO)
    other = person.do("click", EXO, points=[(70, 40)]).selected
    assert other != hidden and marks(person, hidden)[EXO] == Mark.NOT_VISIBLE
    person.selected = hidden
    assert person.do("click", EXO, points=[(70, 40)]).selected == other
    person.selected = hidden
    assert person.do("add", EXO, points=[(20, 50)]).selected == hidden
    assert marks(person)[EXO] == Mark.ACCEPTED


def test_a_removed_take_cannot_be_edited(person):
    person.paint(40, 30)
    takes.set_removed(person.workspace, 1, True)
    for kind in ("accept", "undo", "accept_range"):
        with pytest.raises(UserError, match="has been removed"):
            person.do(kind)
    with pytest.raises(UserError, match="has been removed"):
        propagate.start(person.workspace, 1, [person.selected], None)
    assert summaries.contents(person.workspace, 1, person.frames).removed


def test_a_propagation_that_changes_nothing_leaves_undo_and_redo_alone(workspace, tmp_path, squares, monkeypatch):
    monkeypatch.setattr("app.workflows.propagate.whole_take._propagate", lambda *_: None)
    person = Person(workspace, video_take(workspace, tmp_path))
    person.paint(20, 30)
    person.paint(60, 30)
    person.do("undo")
    assert propagate.start(workspace, 1, [person.selected], None).wait()
    shown = summaries.contents(workspace, 1, person.frames)
    assert (shown.undo, shown.redo) == ("brush stroke", "brush stroke")
    person.do("redo")
    assert person.mask(EGO)[30, 60]


def test_undo_stops_a_propagation_that_has_written_nothing_yet(workspace, tmp_path, squares, monkeypatch):
    monkeypatch.setattr("app.workflows.propagate.whole_take._propagate", lambda *_: squares.gate.wait())
    person = Person(workspace, video_take(workspace, tmp_path))
    person.paint(20, 30)
    squares.gate.clear()
    job = propagate.start(workspace, 1, [person.selected], None)
    assert person.do("undo", wait=False).notice == "Stopped the propagation."
    assert job.cancelled and person.annotation(EGO)
