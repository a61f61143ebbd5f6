"""An object's class and its attributes, as a person edits them."""

import pytest

from app.errors import UserError
from app.project.attributes import AttributeValues, values_at
from app.project.classes import update_class
from app.workflows.viewer import summaries
from app.workflows.viewer import values as shown_values
from tests import labels
from tests.labels import BROKEN, CUP, HELD, KNIFE, NOTE, PLATE, add_track, suggest_class, values
from tests.scenes import Person, video_take


@pytest.fixture
def person(workspace, tmp_path, squares, monkeypatch):
    monkeypatch.setattr("app.workflows.describe.teach", lambda *_: None)
    labels.define(workspace)
    person = Person(workspace, video_take(workspace, tmp_path, (100, 10), (70, 7)))
    person.selected = add_track(workspace, 1, "cup", 10, "ssss")
    add_track(workspace, 1, "Anna's", 40, "ssss")
    return person


def classes(person):
    return [(each.name, each.class_id, each.class_suggested) for each in person.objects()]


def test_a_name_follows_its_class_unless_it_says_something_else(workspace, person):
    suggest_class(workspace, 1, CUP)
    person.do("class", class_id=KNIFE)
    person.do("class", object_id=2, class_id=CUP)
    assert classes(person) == [("knife", KNIFE, False), ("Anna's", CUP, False)]
    shown = summaries.contents(workspace, 1, person.frames).objects
    assert [(each["label"], each["colour"]) for each in shown] == [("knife", "#009e73"), ("Anna's · cup", "#e69f00")]
    person.do("undo")
    person.do("undo")
    assert classes(person) == [("cup", CUP, True), ("Anna's", None, False)]


@pytest.mark.parametrize("kind", ["accept", "accept_range"])
def test_accepting_takes_the_class_that_was_on_show_and_no_other(workspace, person, kind):
    for object_id in (1, 2):
        suggest_class(workspace, object_id, PLATE)
    person.do(kind)
    assert [each.class_suggested for each in person.objects()] == [True, True]
    person.do(kind, classes={1: CUP, 2: PLATE})
    assert classes(person) == [("cup", CUP, False), ("Anna's", PLATE, True)]
    person.do(kind, object_id=None, hidden=[2], classes={1: KNIFE, 2: PLATE})
    assert classes(person) == [("cup", CUP, False), ("Anna's", PLATE, True)]


def test_a_removed_class_cannot_be_given(workspace, person):
    with workspace.project.write() as writer:
        update_class(writer, KNIFE, removed=True)
    with pytest.raises(UserError, match="removed from the list"):
        person.do("class", class_id=KNIFE)


def test_objects_of_one_class_differ_in_colour(workspace, person):
    for object_id in (1, 2):
        person.do("class", object_id=object_id, class_id=CUP)
    assert len({each["colour"] for each in summaries.contents(workspace, 1, person.frames).objects}) == 2


def test_a_span_takes_its_time_from_others_and_each_change_is_undone(workspace, person):
    states = [values(workspace)]
    for fields in (
        {"attribute_id": HELD, "value": "right hand"},
        {"attribute_id": HELD, "value": "left hand", "span": (1, 9)},
        {"attribute_id": BROKEN, "value": True, "span": (2, 6)},
        {"attribute_id": HELD, "value": "right hand", "span": (3, 5)},
        {"attribute_id": BROKEN, "value_id": 3, "span": (2, 8)},
        {"attribute_id": HELD, "value": "left hand"},
    ):
        person.do("value", **fields)
        states.append(values(workspace))
    person.do("drop_value", value_id=3)
    assert states[-1] == [
        (1, "left hand"),
        (1, "left hand", 1, 3),
        (1, "left hand", 5, 9),
        (1, "right hand", 3, 5),
        (1, True, 2, 8),
    ]
    with workspace.project.read() as reader:
        stored = AttributeValues(reader).of_take(1)
    assert [values_at(stored, None, time)[HELD].value[0] for time in (0, 2.9, 3, 5, 5.1)] == list("llrrl")
    assert shown_values.history(workspace, 1)[0] | {"created": 0} == {
        **{"by": workspace.author, "author": workspace.author, "created": 0, "deleted": True},
        **{"attribute_id": BROKEN, "value": True, "start": pytest.approx(2), "end": pytest.approx(8)},
    }
    for state in reversed(states):
        person.do("undo")
        assert values(workspace) == state
    for state in states[1:]:
        person.do("redo")
        assert values(workspace) == state


def test_a_span_holds_in_the_frames_that_were_on_show_at_its_ends(workspace, person):
    person.do("value", attribute_id=BROKEN, value=True, span=(1.47, 2.53))
    for time, holds in (1.3, False), (1.47, True), (2.53, True), (2.7, False):
        for view in person.views:
            frames = {view.id: workspace.frame_at(view, time)}
            assert bool(summaries.contents(workspace, 1, frames, 1).values) == holds


def test_undo_leaves_what_somebody_else_has_changed_since(workspace, person):
    person.do("value", attribute_id=NOTE, value="mine", span=(1, 2))
    Person(workspace.acting_as("other"), 1).do(
        "value", object_id=1, attribute_id=NOTE, value_id=1, value="theirs", span=(1, 2)
    )
    person.do("undo")
    assert values(workspace) == [(1, "theirs", 1, 2)]


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"span": (7, 3)}, "cannot end, at 3 s, before it starts"),
        ({"span": (20, 30)}, "outside the take"),
        ({"value": "foot"}, "left hand"),
        ({"attribute_id": 9}, "removed"),
        ({"value_id": 1, "object_id": 2}, "removed or replaced"),
    ],
)
def test_a_bad_value_is_refused_and_changes_nothing(workspace, person, fields, said):
    person.do("value", attribute_id=HELD, value="left hand", span=(1, 9))
    with pytest.raises(UserError, match=said):
        person.do("value", **{"attribute_id": HELD, "value": "right hand", "span": (2, 4)} | fields)
    assert values(workspace) == [(1, "left hand", 1, 9)]
