import numpy as np
import pytest

from app.errors import UserError
from app.project import Place
from app.workflows import classes, takes
from app.workflows.browse import grid, oddness, table, verdicts
from app.workflows.demo import sample_run, samples
from app.workflows.viewer import summaries
from tests import runs
from tests.datasets import imported, labels, write_coco
from tests.media_files import write_picture
from tests.scenes import Person, photo_take, square


def tiles(workspace, **wanted):
    found = []
    while True:
        after = Place(found[-1].object_id, found[-1].view_id, found[-1].frame) if found else None
        found += (page := grid.page(workspace, grid.Filter(**wanted), after))
        if len(page) < grid.PAGE:
            return found


def decide(workspace, token, kind, chosen=(), **more):
    return verdicts.apply(
        workspace, verdicts.Edit(token=token, kind=kind, revisions=[t.revision for t in chosen], **more)
    )


@pytest.fixture
def drawn(workspace, tmp_path, squares):
    """Two takes, each with a drawn mask and its suggested match."""
    for name in ("Ana", "Ben"):
        Person(workspace.acting_as(name), photo_take(workspace, tmp_path, name=name)).paint(20, 20)


def test_pages_list_each_mask_that_fits_once(workspace, tmp_path, drawn, monkeypatch):
    monkeypatch.setattr(grid, "PAGE", 3)
    runs.labelled_takes(workspace, tmp_path, ["kitchen"])
    for wanted, count in [
        ({}, 13),
        ({"state": "suggested"}, 2),
        ({"person": "Ben"}, 1),
        ({"take": 3, "name": "MASK"}, 4),
    ]:
        assert len({each.revision for each in tiles(workspace, **wanted)}) == len(tiles(workspace, **wanted)) == count
        assert grid.counts(workspace, grid.Filter(**wanted))["masks"] == count
    assert [each.object_id for each in tiles(workspace, show="objects")] == list(range(1, 8))


def test_a_verdict_on_two_takes_is_one_step_and_leaves_what_changed_meanwhile(workspace, drawn):
    before, shown = labels(workspace), tiles(workspace)
    assert decide(workspace, "a", "accept", shown).notice == "Accepted 2 masks."
    decide(workspace, "a", "accept", shown)
    assert [(each.mark, each.rle) for each in tiles(workspace)] == [("accepted", each.rle) for each in shown]
    assert decide(workspace, "b", "reject", shown).notice == "Rejected 2 masks. Left 2 masks that changed meanwhile."
    with pytest.raises(UserError, match="nothing to undo"):
        decide(workspace.acting_as("Ana"), "c", "undo", of="b")
    for token in "ba":
        decide(workspace, f"undo-{token}", "undo", of=token)
    assert labels(workspace) == before and tiles(workspace) == shown
    classes.add(workspace, ["pan"])
    decide(workspace, "d", "class", shown[:2], class_id=1)
    assert table.table(workspace, table.Filter(class_id=1), 99).found == [1]
    assert len(tiles(workspace, **{"class": 1})) == len(tiles(workspace, **{"class": "none"})) == 2


def test_the_odd_one_of_a_class_comes_first_with_no_model(workspace, tmp_path):
    file = write_coco(tmp_path / "set", {f"{name}.png": [("cup", square((64, 96), 20, 20))] for name in "abcde"})
    for shade, name in enumerate("abcde"):
        write_picture(
            tmp_path / f"set/{name}.png",
            np.full((64, 96, 3), (20, 30, 200) if name == "d" else (200, shade, 20), np.uint8),
        )
    imported(workspace, file)
    oddness.odd_first(workspace, grid.Filter())
    workspace.jobs.wait()
    order = oddness.odd_first(workspace, grid.Filter())
    assert not order.waiting and grid.of_objects(workspace, grid.Filter(), order.objects)[0].take == "d"


def test_neighbours_get_different_colours(workspace, tmp_path, squares):
    person = Person(workspace, photo_take(workspace, tmp_path))
    for _ in range(2):
        person.do("brush", object_id=None, points=[(20, 20)], size=4)
        with workspace.project.write() as writer:
            # The next id is one whose usual colour is the first's.
            step = writer.begin_step(1, "somebody", "filling")
            for number in range(19):
                writer.edit_object(step, writer.add_object(step, str(number)), deleted=True)
    assert len({each["colour"] for each in summaries.contents(workspace, 1, {}).objects}) == 2


def test_the_sample_runs_takes_go_when_a_real_take_comes(workspace, tmp_path, squares, monkeypatch):
    monkeypatch.setattr(sample_run, "_label", lambda own, take_id, _: runs.label(own, take_id))
    samples.add_samples(workspace, copy=False)
    for _ in range(2):
        sample_run.start_if_due(workspace)
        workspace.jobs.wait()
        assert takes.list_takes(workspace, "Model-labelled")[1] == 2
    photo_take(workspace, tmp_path)
    assert not tiles(workspace)
