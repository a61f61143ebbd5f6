import pytest

from app.errors import UserError
from app.project.team import Assignments
from app.workflows import classes, takes
from app.workflows.describe.classing import own_step
from app.workflows.importing import Importer
from app.workflows.predict import run_jobs
from app.workflows.runtime import model_choices
from app.workflows.team import accounts, approvals, assignments, comments
from app.workflows.train import zeroshot
from tests.datasets import imported, write_processed
from tests.scenes import Person, photo_take


@pytest.fixture
def team(workspace, tmp_path, squares, cheap_passwords):
    """Ana annotates, Ben reviews, and Cy is the admin."""
    photo_take(workspace, tmp_path)
    made = [
        accounts.add(workspace.project, name, "password", role)
        for name, role in [("Cy", None), ("Ben", "reviewer"), ("Ana", None)]
    ]
    return [workspace.acting_as(*account) for account in reversed(made)]


def mark(workspace, status):
    assignments.assign(workspace, [1], None, status)


def standing(workspace):
    with workspace.project.read() as reader:
        return Assignments(reader).of(1)


def say(workspace, token="one", **fields):
    return comments.add(workspace, comments.Draft(**{"token": token, "take_id": 1, "text": "Too wide"} | fields))


def test_only_an_admin_chooses_models_trains_imports_or_removes(team, tmp_path):
    for person in team[:2]:
        for act in (
            lambda own: model_choices.use_matcher(own, "zeroshot"),
            lambda own: model_choices.use(own, {"device": "cpu"}),
            zeroshot.start,
            lambda own: Importer(own).from_path(tmp_path),
            lambda own: photo_take(own, tmp_path, name="more"),
            lambda own: takes.set_removed(own, 1, True),
            lambda own: classes.remove(own, "cup"),
            lambda own: run_jobs.delete(own, "first"),
        ):
            with pytest.raises(UserError, match="Only an admin"):
                act(person)
    accounts.set_password(team[0].project, "Ben", "another one")
    assert accounts.roles(team[0].project) == {"Ana": "annotator", "Ben": "reviewer", "Cy": "admin"}


def test_nobody_approves_their_own_take_while_another_could(team):
    ana, ben, _ = team
    Person(ben, 1).paint(20, 20)
    assignments.assign(ben, [1], "Ana", "done")
    for person, said in [(ana, "Only a reviewer"), (ben, "so Cy has to")]:
        with pytest.raises(UserError, match=said):
            mark(person, "reviewed")
    with pytest.raises(UserError, match="somebody else"):
        assignments.assign(ana, [1], "Ben", None)
    accounts.set_role(ben.project, "Cy", "annotator")
    mark(ben, "reviewed")
    assert standing(ben) == ("Ana", "reviewed")


def test_a_take_goes_back_with_a_reason_and_is_approved_once_that_is_resolved(team):
    ana, ben, _ = team
    Person(ana, 1).paint(20, 20)
    assignments.assign(ana, [1], "", "done")
    assert (approvals.inbox(ben).to_review, approvals.inbox(ana).to_review) == ([1], [])
    with pytest.raises(UserError, match="Say in a comment"):
        mark(ben, "sent back")
    assert say(ben, object_id=1) == say(ben, object_id=1) == 1
    mark(ben, "sent back")
    assert [(each["id"], each["comments"]) for each in approvals.inbox(ana).sent_back] == [(1, 1)]
    say(ana, "two", reply_to=1, text="Mended")
    for act, said in [(lambda: mark(ben, "reviewed"), "1 open comment"), (lambda: comments.delete(ana, 1), "admin")]:
        with pytest.raises(UserError, match=said):
            act()
    comments.resolve(ana, 1, True)
    mark(ben, "reviewed")
    (thread,) = comments.threads(ben, 1)
    assert (thread["resolved_by"], [each["text"] for each in thread["replies"]]) == ("Ana", ["Mended"])


@pytest.mark.parametrize("fields", [{"text": " \n"}, {"span": (2, 1)}, {"point": (1, 1)}, {"object_id": 9}])
def test_a_bad_comment_is_refused(team, fields):
    with pytest.raises(UserError):
        say(team[0], **fields)
    assert not comments.threads(team[0], 1)


def test_an_edit_reopens_an_approved_take_and_a_models_own_work_does_not(team):
    ana, ben = Person(team[0], 1), team[1]
    ana.paint(20, 20)
    for edit in (lambda: ana.paint(30, 20), lambda: ana.do("undo"), lambda: ana.do("name", text="pan")):
        mark(ben, "reviewed")
        with ben.project.write() as writer:
            writer.edit_object(own_step(writer, writer.object(1), "a model"), 1, description="A cup.")
        assert standing(ben) == ("Ana", "reviewed")
        edit()
        assert standing(ben) == ("Ana", "in progress")


def test_importing_the_same_labels_again_leaves_a_take_approved(workspace, tmp_path):
    imported(workspace, source := write_processed(tmp_path / "set"))
    mark(workspace, "reviewed")
    imported(workspace, source)
    assert standing(workspace)[1] == "reviewed"
