"""The objects that wait for a person."""

from app.workflows.takes import set_removed
from app.workflows.team import accounts, assignments
from app.workflows.viewer.queue import queue
from tests import labels
from tests.labels import add_track
from tests.scenes import Person, photo_take, video_take


def walk(workspace, count):
    seen = [None]
    for _ in range(count):
        seen.append(queue(workspace, seen[-1]).item.object_id)
    return seen[1:]


def test_it_goes_round_what_is_undecided_and_opens_on_the_first_suggested_mask(workspace, tmp_path, squares):
    labels.define(workspace)
    take_id = video_take(workspace, tmp_path, (8, 2), (8, 2))
    for name, kinds in {"tracked": "ahhss", "finished": "an", "unclassed": "na", "deleted": "s"}.items():
        add_track(workspace, take_id, name, 10, kinds)
    labels.suggest_class(workspace, 3, labels.CUP, extra={"prelabelled": True})
    Person(workspace, take_id).do("delete", object_id=4)
    waiting = queue(workspace, None)
    assert (waiting.objects, waiting.takes, waiting.newest_prelabelled, waiting.item.time) == (2, 1, 3, 1.5)
    assert walk(workspace, 3) == [1, 3, 1]
    assert queue(workspace, 4).item.object_id == 1


def test_it_starts_in_a_persons_own_takes_and_leaves_out_other_peoples(workspace, tmp_path, cheap_passwords):
    for name in ("nobody's", "own", "other's", "done", "removed"):
        add_track(workspace, photo_take(workspace, tmp_path, name=name), name, 10, "s")
    for account in ("one", "two"):
        accounts.add(workspace.project, account, "a long password")
    for take_id, assignee, status in (2, "one", "to do"), (3, "two", "in progress"), (4, "one", "done"):
        assignments.assign(workspace, [take_id], assignee, status)
    set_removed(workspace, 5, True)
    assert walk(workspace.acting_as("one"), 3) == [2, 1, 2]
