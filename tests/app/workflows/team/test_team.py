import numpy as np
import pytest

from app.errors import UserError
from app.project import State
from app.workflows.compare import display, edits
from app.workflows.team import accounts, assignments, notices
from app.workflows.viewer import summaries
from tests.procedures import Reviewer
from tests.scenes import Person, photo_take

pytestmark = pytest.mark.usefixtures("cheap_passwords")


@pytest.fixture
def team(workspace, tmp_path, squares):
    """Ana has painted an object, and Ben has it selected."""
    take_id = photo_take(workspace, tmp_path)
    ana, ben = (
        Person(workspace.acting_as(*accounts.add(workspace.project, n, "password")), take_id) for n in ("Ana", "Ben")
    )
    ana.paint(20, 20)
    ben.selected = ana.selected
    return ana, ben


def now(person):
    return summaries.contents(person.workspace, person.take_id, person.frames).revision


def notices_for(person):
    return summaries.contents(person.workspace, person.take_id, person.frames).notices


@pytest.mark.parametrize("view", [0, 1], ids=["on an accepted mask", "on a suggestion"])
def test_two_peoples_strokes_on_different_parts_both_stay(team, view):
    ana, ben = team
    seen, before = now(ben), ben.mask(view)
    outcomes = [person.paint(x, 40, view, seen=seen) for person, x in [(ana, 40), (ben, 60), (ana, 80), (ben, 30)]]
    y, x = np.argwhere(before)[0]
    outcomes.append(ana.do("erase", view, points=[(x + 0.5, y + 0.5)], size=1, seen=seen))
    assert ben.mask(view)[40, [30, 40, 50, 60, 80]].tolist() == [True, True, False, True, True]
    assert (before & ~ben.mask(view)).sum() == 1
    assert not any(outcome.conflict for outcome in outcomes) and notices_for(ana) == notices_for(ben) == []


def test_strokes_that_collide_tell_both_people_and_keep_the_rest(team):
    ana, ben = team
    seen = now(ben)
    ana.do("brush", points=[(20, 20), (60, 20)], size=8, seen=seen)
    hers = ana.mask(0)
    outcome = ben.do("erase", points=[(20, 20), (35, 20)], size=4, seen=seen)
    assert outcome.conflict and "Ana" in outcome.notice
    assert ben.mask(0)[20, [20, 30, 55]].tolist() == [False, False, True]
    (notice,) = notices_for(ana)
    assert "Ben" in notice and "“thing” in ego" in notice and notices_for(ben) == []
    notices.dismiss(ana.workspace, ana.take_id, notice)
    assert notices_for(ana) == []

    versions = summaries.history(ben.workspace, ben.place(0))
    assert [version["author"] for version in versions] == ["Ben", "Ana", "Ana"]
    ben.do("restore", revision=versions[1]["revision"])
    assert np.array_equal(ben.mask(0), hers)


def test_a_stroke_is_not_added_to_another_thing_that_was_chosen_meanwhile(team):
    ana, ben = team
    seen = now(ben)
    ana.do("alternative", 1, seen=seen)
    assert ben.paint(5, 20, 1, seen=seen).conflict
    assert ben.mask(1)[10, [5, 25]].tolist() == [True, False]
    assert len(notices_for(ana)) == 1


def test_an_edit_of_what_was_on_show_or_of_another_mask_is_no_conflict(team):
    ana, ben = team
    seen = now(ben)
    ana.paint(40, 20)
    assert not ben.paint(50, 50, view=1, seen=seen).conflict
    assert not ben.paint(60, 20, seen=now(ben)).conflict
    assert ben.mask(0)[20, [20, 40, 60]].all()


def test_accepting_a_suggestion_never_replaces_the_correction_that_another_has_just_made(team):
    ana, ben = team
    seen = now(ben)
    ana.paint(50, 50, view=1)
    hers = ana.annotation(1)
    assert ben.do("accept", seen=seen).conflict
    assert ben.annotation(1) == hers


@pytest.mark.parametrize(
    ("first", "second"), [("clear", "brush"), ("brush", "clear"), ("brush", "delete"), ("delete", "brush")]
)
def test_crossing_a_clearing_or_a_deletion_is_told_too(team, first, second):
    seen = now(team[1])
    for person, kind in zip(team, (first, second), strict=True):
        outcome = person.paint(50, 30, seen=seen) if kind == "brush" else person.do(kind, seen=seen)
    assert outcome.conflict
    assert len(notices_for(team[0])) == (first != "delete")


def test_two_names_typed_at_once(team):
    ana, ben = team
    assert not ana.do("name", text="mug", was="object 1").conflict
    assert "“mug”" in ben.do("name", text="cup", was="thing").notice
    assert "“cup”" in notices_for(ana)[0]
    ben.do("undo")
    assert ben.objects()[0].name == "mug"


def test_undo_takes_back_only_ones_own_work(team):
    ana, ben = team
    assert "nothing" in ben.do("undo").notice
    ben.paint(60, 20)
    his = ben.annotation(0)
    assert "Ben" in ana.do("undo").notice
    assert len(ben.objects()) == 1
    assert ben.annotation(0) == his and his.state == State.ACCEPTED


def test_timelines_tell_of_conflicts_and_undo_only_ones_own(team, tmp_path, scripted):
    ana, ben = (person.workspace for person in team)
    pair = Reviewer(ana, tmp_path).id
    shown = display.open_comparison(ben, pair)
    fields = {"comparison_id": pair, "step_id": shown["steps"][0]["id"], "seen": shown["revision"]}
    assert not edits.apply(ana, edits.Edit(token="1", kind="text", text="hers", **fields)).conflict
    assert "Ana's" in edits.apply(ben, edits.Edit(token="2", kind="undo", **fields)).notice
    assert edits.apply(ben, edits.Edit(token="3", kind="text", text="his", **fields)).conflict
    edits.apply(ben, edits.Edit(token="4", kind="undo", **fields))
    assert display.open_comparison(ben, pair)["steps"][0]["text"] == "hers"


def test_takes_move_through_their_statuses_and_progress_is_counted(team, workspace, tmp_path):
    ana, ben = team
    other = photo_take(workspace, tmp_path, name="other")
    assignments.assign(ana.workspace, [other], "ben", None)
    ben.do("accept")
    found = assignments.progress(workspace)
    assert [(take["assignee"], take["status"], take["decided"]) for take in found.takes] == [
        ("Ana", "in progress", 2),
        ("Ben", "to do", 0),
    ]
    assert [(person["name"], person["decided"], person["takes"]["to do"]) for person in found.people] == [
        ("Ana", 1, 0),
        ("Ben", 1, 1),
    ]
    assignments.assign(ana.workspace, [ana.take_id], None, "done")
    ben.paint(5, 5)
    assert assignments.progress(workspace).takes[0]["status"] == "done"
    for assignee, status, message in [("Cy", None, "no account"), (None, "nearly", "one of")]:
        with pytest.raises(UserError, match=message):
            assignments.assign(workspace, [other], assignee, status)


def test_accounts(workspace):
    project = workspace.project
    accounts.add(project, " Zoë ", "pässword one")
    assert accounts.log_in(project, "zoë", "wrong") is accounts.log_in(project, "nobody", "") is None
    token = accounts.log_in(project, "ZOE\u0308", "pa\u0308ssword one")
    assert accounts.identify(project, token) == (("Zoë", "admin"), True)
    stored = b"".join(path.read_bytes() for path in project.folder.glob("project.sqlite*"))
    assert "pässword".encode() not in stored and token.encode() not in stored
    for name, password, message in [
        ("zoë", "password", "already"),
        ("", "password", "name"),
        ("Al", "short", "password"),
    ]:
        with pytest.raises(UserError, match=message):
            accounts.add(project, name, password)
    accounts.set_password(project, "Zoë", "another one")
    assert accounts.identify(project, token) == (None, True)
    token = accounts.log_in(project, "Zoë", "another one")
    accounts.remove(project, "Zoë")
    assert accounts.identify(project, token) == (None, False)
