import numpy as np
import pytest

from app.masks.rle import mask_to_rle, rle_to_mask
from app.project import How, Mark, Place, State
from app.workflows import propagate
from app.workflows.takes import create_take
from model_zoo.runtime.priority import Cancelled
from tests.app.workflows.propagate.test_corrections import correct, twins
from tests.app.workflows.propagate.test_whole_take import path, run, together, walk
from tests.app.workflows.propagate.world import RED, SHAPE, box
from tests.media_files import write_picture


def test_a_seed_is_tracked_and_matched_within_the_callers_step_and_goes_on_after_a_stop(film, workspace, tracker):
    world = film(walk(12), walk(12, y=20))
    step = world.propose(4, box(9, 20), view=1)

    def stop(done, total):
        if done == 5:
            raise Cancelled

    with pytest.raises(Cancelled):
        propagate.run(workspace, step, world.objects, propagate.Schedule(None), stop)
    left = 24 - len(world.annotations(1))
    assert left <= 23 - 5 and propagate.run(workspace, step, world.objects, propagate.Schedule(None)) == left
    assert (world.places(), world.places(1)) == (path(range(12)), path(range(12), 20))
    assert {found.mark for view in (0, 1) for found in world.annotations(view).values()} == {Mark.SUGGESTED}
    assert world.annotations(1)[4].model == "finder"
    with workspace.project.read() as reader:
        assert reader.step_to_undo(world.take, workspace.author) == step
    tracker.steps.clear()
    world.say(4, box(9, 20), view=1, how=How.ACCEPTED)
    assert run(world).result == "There was nothing left to propagate." and not tracker.steps


def test_photos_are_matched(workspace, tmp_path, tracker, matcher):
    for name, x in (("ego", 5), ("exo", 70)):
        write_picture(tmp_path / f"{name}.png", (box(x)[..., None] * RED).astype(np.uint8))
    take = create_take(workspace, "photos", tmp_path / "ego.png", [tmp_path / "exo.png"], False)
    with workspace.project.write() as writer:
        step, (ego, exo) = writer.begin_step(take, "someone", "pre-labelling"), writer.views(take)
        thing = writer.add_object(step, "square")
        writer.put(step, [(Place(thing, exo.id, 0), propagate.seed(mask_to_rle(box(70)), "finder", 0.9))])
    assert propagate.run(workspace, step, [thing], propagate.Schedule(1.0)) == 1
    with workspace.project.read() as reader:
        found = reader.annotation(Place(thing, ego.id, 0))
    assert found.state == State.SUGGESTED and np.array_equal(rle_to_mask(found.rle, SHAPE), box(5))


@pytest.mark.parametrize("tracked_before", [True, False])
def test_a_later_mask_on_another_thing_overrules_every_seed_and_its_track(film, tracked_before):
    world = film(twins(0, count=20))
    for frame in (3, 4, 15):
        world.propose(frame, box(5 + frame))
    if tracked_before:
        run(world)
        assert correct(world, 9, box(14, 20))[1].wait(60)
    else:
        world.say(9, box(14, 20))
        run(world)
    assert world.places() == path(range(20), 20)


def test_a_seed_stands_where_the_persons_track_agrees_with_it_or_is_lost(film):
    world = film([*walk(8), [], *[[(RED, 120, 30)]] * 4])
    world.propose(0, box(5))
    world.propose(11, box(120, 30))
    run(world)
    assert correct(world, 2, box(7))[1].wait(60)
    assert [frame for frame, found in world.annotations().items() if found.model == "finder"] == [0, 11]


def test_a_cleared_seed_no_longer_holds_its_view(film):
    world = film(walk(12), together(walk(12, y=5), walk(12, y=38)))
    world.propose(0, box(5))
    world.propose(0, box(5, 38), view=1)
    run(world)
    assert world.places(1) == path(range(12), 38)
    world.say(0, "clear", view=1)
    run(world)
    assert world.places(1) == path(range(12), 5)
    world.say(0, "clear")
    assert not propagate.with_seeds(world.workspace, world.take, world.objects)


def test_an_unsure_seed_is_flagged(film):
    world = film(walk(6))
    world.propose(2, box(7), score=0.2)
    run(world)
    assert world.annotations()[2].doubtful
