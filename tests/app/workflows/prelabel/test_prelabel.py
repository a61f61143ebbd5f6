"""Pre-labelling, on coloured squares. A blue one is a hand, which carries the red one."""

import shutil
import sys
from types import SimpleNamespace

import pytest

from app.errors import UserError
from app.masks.rle import rle_to_mask
from app.project import Place, State
from app.project.prompts import Prompt, put_prompts
from app.workflows import classes, prelabel, propagate
from app.workflows.prelabel import parcels
from app.workflows.prelabel.overview import overview
from app.workflows.runtime.console import follow
from app.workflows.team.assignments import assign
from app.workflows.viewer import queue
from tests.app.workflows.prelabel import stand_ins
from tests.app.workflows.prelabel.stand_ins import EGO, EXO
from tests.app.workflows.propagate.conftest import matcher, tracker  # noqa: F401
from tests.app.workflows.propagate.world import World, box, number_of
from tests.scenes import Person

CARRIED = {n: (20 + 3 * n, 10) for n in range(5)}


@pytest.fixture
def finder(monkeypatch, namer, matcher, tracker):  # noqa: F811
    return stand_ins.install(monkeypatch)


@pytest.fixture
def film(workspace, tmp_path, finder):
    def make(name="a"):
        world = World(workspace, tmp_path / name, EGO, EXO, fps=1)
        with workspace.project.write() as writer:
            for object_id in world.objects:
                writer.edit_object(
                    writer.begin_step(world.take, "setup", "none", undoable=False), object_id, deleted=True
                )
        return world

    return make


def run(workspace, take_ids=None, **options):
    report = prelabel.Report()
    prelabel.start(workspace, take_ids, prelabel.Options(**options), report).wait()
    return report


def found(world):
    """Return each object's name, and its places in both views."""
    with world.workspace.project.read() as reader:
        things = reader.objects(world.take)
    world.objects = [thing.id for thing in things]
    return [(thing.name, world.places(0, n), world.places(1, n)) for n, thing in enumerate(things)]


def test_the_classes_within_reach_are_suggested_in_every_view_and_queued(workspace, film):
    world = film()
    classes.add(workspace, ["green tray", "red cup", "plate"])
    assert run(workspace).lines() == ["Pre-labelled 1 take: 2 new objects and 20 suggestions."]
    cup, tray = found(world)
    assert cup == ("red cup", CARRIED, dict.fromkeys(range(5), (90, 30)))
    assert tray[:2] == ("green tray", dict.fromkeys(range(5), (36, 22)))
    with workspace.project.read() as reader:
        assert [(each.class_id, each.class_suggested) for each in reader.objects(1)] == [(2, True), (1, True)]
        assert {label.state for _, label in reader.annotations(1)} == {State.SUGGESTED}
        assert "blobs, from a box by colour finder" in {label.model for _, label in reader.annotations(1)}
        assert len(queue.waiting_objects(reader, workspace.author)) == 2


def test_with_no_list_or_one_class_only_that_is_found(workspace, film):
    bare = film()
    run(workspace)
    assert [each[1] for each in found(bare)] == [CARRIED]
    classes.add(workspace, ["green tray", "red cup"])
    run(workspace, [(listed := film("b")).take], classes=["green tray"])
    assert [each[0] for each in found(listed)] == ["green tray"]


def test_a_class_whose_name_says_nothing_is_found_from_an_example_in_another_take(workspace, tmp_path, film):
    taught, world = World(workspace, tmp_path / "taught", EXO, fps=1), film()
    classes.add(workspace, ["part 17"])
    assert run(workspace, [world.take]).objects == 0
    taught.say(0, box(90, 30))
    Person(workspace, taught.take).do("class", object_id=taught.objects[0], class_id=1)
    run(workspace, [world.take], again=True)
    assert [each[:2] for each in found(world)] == [("part 17", CARRIED)]


def test_nothing_is_found_twice_and_what_a_person_deleted_stays_away(workspace, tmp_path, film, finder):
    world = World(workspace, tmp_path, EGO, EXO, fps=1)
    world.say(2, box(26, 10) & ~box(30, 14))
    classes.add(workspace, ["green tray", "red cup"])
    assert run(workspace).objects == 1
    seen = finder.pictures
    assert run(workspace).passed_over == 1 and finder.pictures == seen
    Person(workspace, 1).do("delete", object_id=3)
    assert run(workspace, again=True).objects == 0
    assert world.places() == {2: (26, 10)}
    with workspace.project.read() as reader:
        assert (reader.object(1).class_id, reader.object(1).class_suggested) == (2, True)


def test_it_goes_on_past_a_bad_take_and_leaves_finished_ones_alone(workspace, tmp_path, film):
    bad, good, done = film("bad"), film("good"), film("done")
    assign(workspace, [done.take], None, "done")
    shutil.move(tmp_path / "bad", tmp_path / "away")
    report = run(workspace)
    assert (report.takes, report.passed_over, len(report.failures)) == (1, 1, 1) and found(good) and not found(done)
    assert [take["state"] for take in overview(workspace, 9)["takes"]] == ["failed", "done", "not yet"]
    shutil.move(tmp_path / "away", tmp_path / "bad")
    assert run(workspace).takes == 1 and found(bad) == found(good)


@pytest.mark.parametrize("share", [0.05, 0.5])
def test_a_stopped_run_goes_on_to_the_same_result(workspace, film, finder, monkeypatch, share):
    whole, stopped = film("a"), film("b")
    run(workspace, [whole.take])
    real = prelabel.label_take

    def stopping(workspace, step, request, chooser, progress):
        def report(done, total):
            if done > share:
                workspace.jobs.running()[0].cancel()
            progress(done, total)

        real(workspace, step, request, chooser, report)

    with monkeypatch.context() as patch:
        patch.setattr(prelabel, "label_take", stopping)
        assert run(workspace).takes == 0
    seen = finder.pictures
    assert run(workspace).takes == 1 and found(stopped) == found(whole)
    assert (finder.pictures == seen) == (share == 0.5)


def test_boxes_and_points_are_outlined_and_tracked_and_nothing_else_is_added(workspace, tmp_path, finder):
    world = World(workspace, tmp_path, EGO, EXO, fps=1)
    first, second = (Place(thing, world.views[1].id, 1) for thing in world.objects)
    given = {first: Prompt([89 / 160, 0.6, 97 / 160, 0.77], [], "f"), second: Prompt(None, [[62 / 160, 0.67]], "f")}
    with workspace.project.write() as writer:
        put_prompts(writer, given)
    assert run(workspace).objects == 0 == finder.pictures
    assert world.places(0) == CARRIED and world.places(1, 1) == dict.fromkeys(range(5), (60, 30))
    assert world.annotations(1)[1].model == "blobs" and world.annotations(1)[1].state == State.SUGGESTED


def test_the_button_makes_one_step_to_undo(workspace, film):
    world = film()
    assert follow(prelabel.start_on_show(workspace, world.take, 1)).startswith("Pre-labelled 1 take: 1 new object")
    Person(workspace, world.take).do("undo")
    assert not found(world)


@pytest.mark.parametrize(
    ("options", "said"), [({"every": -1}, "above zero"), ({"most": 0}, "from 1"), ({"classes": ["x"]}, "no class")]
)
def test_bad_options_are_refused(workspace, film, options, said):
    film()
    with pytest.raises(UserError, match=said):
        run(workspace, **options)


def test_a_workers_parcel_gives_the_same_labels_and_takes_corrections(workspace, tmp_path, film, monkeypatch):
    here, there, _ = film("a"), film("b"), film("gone")
    classes.add(workspace, ["green tray", "red cup"])
    run(workspace, [here.take])
    shutil.rmtree(tmp_path / "gone")
    monkeypatch.setitem(sys.modules, "ray", SimpleNamespace(get=lambda reference: reference[0]))
    monkeypatch.setattr(parcels, "_host", parcels._host.__wrapped__)
    monkeypatch.setattr(
        parcels.cluster, "spread", lambda _, work, parts, order: (work(each, [(order,)]) for each in parts)
    )
    monkeypatch.setattr("app.workflows.runtime.models.Models.classifier", lambda models: models.describer())
    report = run(workspace, ray="local")
    assert (report.takes, len(report.failures)) == (1, 1) and found(there) == found(here)
    assert follow(propagate.start(workspace, there.take, there.objects, 1)) == "There was nothing left to propagate."


def test_an_object_of_an_earlier_half_minute_is_known_when_it_comes_back_late(workspace, tmp_path, finder):
    shown, away = [EGO[0]] * 4, [[]] * 48
    world = World(workspace, tmp_path, [*shown, *away, *shown], fps=1)
    assert run(workspace).objects == 1
    world.objects = [3]
    assert world.places()[55] == (20, 10)


def test_a_scattered_outline_gives_way_to_a_clean_one_from_another_frame(workspace, film, monkeypatch):
    def outline(self, image, corners):
        (own,) = self.click(image, ((corners[0] + corners[2]) / 2, (corners[1] + corners[3]) / 2))
        if number_of(image) == (0, 0):
            own.mask[:, int(corners[0]) + 1 :: 2] = False
        return [own]

    monkeypatch.setattr(stand_ins.BlobSam, "box", outline)
    world = film()
    classes.add(workspace, ["red cup"])
    run(workspace)
    assert [name for name, *_ in found(world)] == ["red cup"]
    assert all(rle_to_mask(label.rle).sum() > 30 for label in world.annotations().values())
