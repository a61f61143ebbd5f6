import pytest

from app.project import How
from app.project.undo import undo
from app.workflows import propagate
from tests.app.workflows.propagate.test_whole_take import path, run, together, walk
from tests.app.workflows.propagate.world import RED, Gate, box


def twins(split, join=60, count=60):
    """One square that is two, at y = 10 and y = 20, from frame `split` to frame `join`."""
    return [[(RED, 5 + n, y) for y in ((10, 20) if split <= n < join else (10,))] for n in range(count)]


def correct(world, frame, mask, view=0):
    step = world.say(frame, mask, view)
    return step, propagate.after_correction(world.workspace, step, world.objects[0], world.views[view].id, frame)


@pytest.fixture
def tracked(film, tracker):
    def make(frames, *options):
        world = film(frames)
        world.say(0, box(5))
        run(world, *options)
        tracker.steps.clear()
        return world

    return make


def test_only_the_affected_stretch_is_tracked_and_one_undo_takes_it_all_back(tracked, tracker, workspace):
    world = tracked(twins(20, 40))
    before = world.annotations()
    step, job = correct(world, 30, box(35, 20))
    assert job.wait(60)
    assert world.places() == path(range(60)) | path(range(20, 40), 20)
    frames = [frame for _, frame in tracker.steps]
    assert sorted(frames) == [*range(17, 30), *range(31, 43)] and set(frames[:2]) == {29, 31}
    assert run(world).result == "There was nothing left to propagate."
    with workspace.project.write() as writer:
        undo(writer, step)
    assert world.annotations() == before


def test_it_stops_at_a_persons_mask_and_at_the_end_of_the_suggestions(tracked):
    world = tracked(twins(5), None, 0, 4.0)
    world.say(15, box(20), how=How.ACCEPTED)
    assert correct(world, 30, box(35, 20))[1].wait(60)
    assert world.places() == path(range(16)) | path(range(16, 41), 20)


def test_nothing_is_tracked_where_nothing_was(film, tracker):
    world = film(twins(0))
    assert correct(world, 0, box(5))[1] is None
    run(world, None, 0, 1.0)
    tracker.steps.clear()
    assert correct(world, 55, box(60, 20))[1].wait(60)
    assert not tracker.steps


def test_a_later_correction_takes_over_and_each_undoes_its_own_stretch(tracked, tracker, workspace):
    world = tracked(twins(5))
    gate = Gate(tracker, 0, 42)
    _, first = correct(world, 30, box(35, 20))
    assert gate.reached.wait(60)
    step, second = correct(world, 33, box(38, 20))
    gate.opened.set()
    assert first.wait(60) and second.wait(60) and first.cancelled
    assert world.places() == path(range(5)) | path(range(5, 60), 20)
    with workspace.project.write() as writer:
        undo(writer, step)
    assert world.places()[6] == (11, 20)


def test_propagating_finishes_a_correction_that_was_cut_short(tracked, tracker):
    world = tracked(twins(5))
    gate = Gate(tracker, 0, 38)
    _, job = correct(world, 30, box(35, 20))
    assert gate.reached.wait(60)
    job.cancel()
    gate.opened.set()
    assert job.wait(60)
    run(world)
    assert world.places() == path(range(5)) | path(range(5, 60), 20)


def test_a_running_propagation_goes_on_from_a_correction_behind_it(film, tracker, workspace):
    world = film(twins(5))
    world.say(0, box(5))
    gate = Gate(tracker, 0, 30)
    job = propagate.start(workspace, world.take, world.objects, None)
    assert gate.reached.wait(60)
    correct(world, 20, box(25, 20))
    gate.opened.set()
    workspace.jobs.wait()
    assert job.wait() and world.places() == path(range(5)) | path(range(5, 60), 20)


def test_clearing_a_wrong_correction_brings_the_old_track_back(tracked):
    world = tracked(twins(20, 40))
    assert correct(world, 30, box(35, 20))[1].wait(60)
    assert correct(world, 30, "clear")[1].wait(60)
    assert world.places() == path(set(range(60)) - {30})


def test_not_visible_takes_the_track_off_a_look_alike(tracked):
    decoy = [[(RED, 25 + 5 * n, 10)] for n in range(20)]
    world = tracked([*walk(20), *decoy])
    assert world.places()[39] == (120, 10)
    assert correct(world, 30, None)[1].wait(60)
    places = world.places()
    assert [places[frame] for frame in range(22, 40)] == [None] * 18 and places[10] == (15, 10)


def test_a_correction_overrules_the_matcher_in_its_view(film, matcher):
    world = film(walk(), together(walk(y=5), walk(y=38)))
    world.say(0, box(5))
    run(world)
    assert correct(world, 10, box(15, 38), view=1)[1].wait(60)
    assert world.places(1) == path(range(30), 38) and world.places() == path(range(30))


def test_a_correction_that_loses_the_object_leaves_the_track_that_has_it(film):
    world = film([[(RED, 5 + n + 80 * (n >= 15), 10)] for n in range(30)])
    world.say(29, box(114))
    run(world)
    assert world.places()[14] is None
    assert correct(world, 5, box(10))[1].wait(60)
    assert world.places() == {n: (5 + n + 80 * (n >= 15), 10) for n in range(30)}
    assert run(world).result == "There was nothing left to propagate."


def test_not_visible_finds_nothing_where_nothing_was_found(tracked):
    world = tracked([[(RED, 5 + 5 * n, 10) if n < 13 else (RED, 5, 20)] for n in range(30)])
    assert correct(world, 12, None)[1].wait(60)
    assert [world.places()[frame] for frame in range(12, 30)] == [None] * 18
