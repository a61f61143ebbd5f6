import json
import math

import pytest

from app.errors import UserError
from app.project import How, Mark, State
from app.project.undo import redo, undo
from app.workflows import propagate
from app.workflows.propagate import whole_take
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes import set_offset
from model_zoo import Candidate, Match
from tests.app.workflows.propagate.world import GREEN, RED, Gate, box, number_of


def walk(count=30, colour=RED, y=10):
    return [[(colour, 5 + number, y)] for number in range(count)]


def path(frames, y=10):
    return {number: (5 + number, y) for number in frames}


def together(*views):
    return [[thing for frame in frames for thing in frame] for frames in zip(*views, strict=True)]


def run(world, every=None, *limits):
    job = propagate.start(world.workspace, world.take, world.objects, every, *limits)
    assert job.wait(60)
    return job


def test_a_mask_is_carried_both_ways_and_undone_in_one_step(film, workspace):
    world = film(walk())
    world.say(12, box(17))
    job = run(world)
    assert world.places() == path(range(30)) and job.result == "Made 29 suggestions."
    made = world.annotations()[0]
    assert (made.state, made.how, made.author, made.model, made.score) == (
        (State.SUGGESTED, How.TRACKED, "colours", "colours", 0.9)
    )
    assert json.loads(json.dumps(made.extra)) == made.extra and job.done == 29
    with workspace.project.write() as writer:
        step = writer.step_to_undo(world.take, workspace.author)
        undo(writer, step)
    assert world.places() == path([12])
    with workspace.project.write() as writer:
        redo(writer, step)
    assert world.places() == path(range(30))


def test_the_tracker_rests_while_nothing_changes_around_the_object(film, tracker):
    waits_then_steps = [[(RED, 5 + (number >= 6), 10)] for number in range(10)]
    world = film(together(waits_then_steps, walk(10, GREEN, 30)))
    world.say(0, box(5))
    run(world)
    assert world.places() == {number: (5 + (number >= 6), 10) for number in range(10)}
    assert tracker.steps == [(0, 6)]


def test_an_object_that_is_back_as_it_was_given_gets_that_mask_and_is_followed_from_there(film, tracker):
    world = film([[(RED, x, 10)] for x in (5, 25, 45, 5, 7)])
    world.say(0, box(5))
    run(world)
    assert [place[0] for place in world.places().values()] == [5, 25, 45, 5, 7]
    assert tracker.steps == [(0, 1), (0, 2), (0, 4)]


def test_a_mask_that_was_only_copied_says_so_and_is_finished(film, tracker):
    world = film([[(RED, 5 + 3 * (number >= 2), 10)] for number in range(4)])
    world.say(0, box(5))
    run(world)
    made = world.annotations()
    assert [(made[frame].author, made[frame].model, made[frame].score) for frame in (1, 2, 3)] == [
        ("copied, as nothing moved", "copied, as nothing moved", None),
        ("colours", "colours", 0.9),
        ("copied, as nothing moved, from colours", "copied, as nothing moved, from colours", 0.9),
    ]
    run(world)
    assert [found.revision for found in world.annotations().values()] == [found.revision for found in made.values()]
    tracker.name = "other weights"
    run(world)
    assert world.annotations()[3].model == "copied, as nothing moved, from other weights"


def test_objects_meet_each_frame_together(film, tracker):
    world = film(together(walk(10), walk(10, GREEN, 30)))
    world.say(0, box(5))
    world.say(4, box(9, 30), thing=1)
    run(world)
    assert (world.places(), world.places(thing=1)) == (path(range(10)), path(range(10), 30))
    assert [frame for _, frame in tracker.steps] == [1, 2, 3, 4, 5, 5, 6, 6, 7, 7, 8, 8, 9, 9, 3, 2, 1, 0]


def test_a_gpu_steps_every_view_in_one_batch(film, tracker, monkeypatch):
    monkeypatch.setattr(whole_take, "is_on_cpu", lambda workspace: False)
    world = film(walk(4), walk(4, y=20))
    world.say(0, box(5))
    world.say(1, box(6, 20), view=1)
    run(world)
    assert (world.places(), world.places(1)) == (path(range(4)), path(range(4), 20))
    assert tracker.batches == [[(0, 1), (1, 2)], [(0, 2), (1, 3)], [(0, 3)], [(1, 0)]]


def test_two_tracks_that_land_on_one_thing_are_doubted(film):
    world = film(together(walk(6), [*walk(3, y=20), [], [], []]))
    world.say(0, box(5))
    world.say(0, box(5, 20), thing=1)
    run(world)
    assert [found.doubtful for found in world.annotations(thing=1).values()] == [False] * 3 + [True] * 3


def test_a_rate_and_a_range_choose_the_same_moments_in_every_view(film, workspace):
    world = film(walk(45), walk(45))
    set_offset(workspace, world.views[1].id, 0.3)
    world.say(4, box(9))
    run(world, 1.0, 0.5, 3.0)
    assert world.places() == path([4, 10, 20, 30]) and world.places(1) == path([7, 17, 27])


def test_a_finer_rate_fills_in_between_what_is_there(film, tracker):
    world = film(walk())
    world.say(0, box(5))
    run(world, 1.0)
    tracker.steps.clear()
    run(world)
    assert world.places() == path(range(30)) and len(tracker.steps) == 27


def test_two_masks_share_the_frames_between_them_and_not_visible_ends_a_stretch(film, tracker):
    world = film(walk())
    world.say(2, box(7), how=How.IMPORTED)
    world.say(12, box(17), how=How.PICKED, state=State.SUGGESTED)
    world.say(20, None)
    given = world.annotations()
    run(world)
    assert world.places() == path(range(20)) | {20: None}
    stepped = [frame for _, frame in tracker.steps]
    between_marks = [[frame for frame in stepped if start <= frame < end] for start, end in ((0, 2), (2, 12), (12, 30))]
    assert between_marks == [[1, 0], [3, 4, 5, 6, 7, 11, 10, 9, 8], [*range(13, 20)]]
    assert all(world.annotations()[frame] == annotation for frame, annotation in given.items())


def test_hidden_frames_are_suggested_not_visible_and_a_jump_is_doubtful(film):
    world = film([*walk(3), [], [], [(RED, 25, 10)]])
    world.say(0, box(5))
    assert run(world).result == "Made 5 suggestions. Doubtful: 1 stretch, of 1 label."
    marks = [found.mark for found in world.annotations().values()]
    assert marks[2:] == [Mark.SUGGESTED, Mark.SUGGESTED_NOT_VISIBLE, Mark.SUGGESTED_NOT_VISIBLE, Mark.DOUBTFUL]


@pytest.mark.parametrize("stop", [(0, 20), (0, 3), (1, 12), (1, 27)])
def test_a_cancelled_run_keeps_its_results_and_goes_on_after_a_restart(film, tracker, matcher, workspace, stop):
    world = film(walk(), walk(y=20))
    world.say(8, box(13))
    gate = Gate(tracker, *stop)
    job = propagate.start(workspace, world.take, world.objects, None)
    assert gate.reached.wait(60)
    assert 0 < job.done < job.total and job.seconds_left > 0
    job.cancel()
    gate.opened.set()
    assert job.wait(60)
    before = [world.annotations(view) for view in (0, 1)]
    assert len(before[0]) > 10
    with Workspace(workspace.project.folder) as world.workspace:
        run(world)
        assert (world.places(), world.places(1)) == (path(range(30)), path(range(30), 20))
        for view, kept in enumerate(before):
            now = world.annotations(view)
            assert all(now[frame].revision == annotation.revision for frame, annotation in kept.items())
        calls = len(tracker.steps), len(matcher.asked)
        assert run(world).result == "There was nothing left to propagate."
        assert (len(tracker.steps), len(matcher.asked)) == calls


def test_undoing_a_running_propagation_stops_it(film, tracker, workspace):
    world = film(walk())
    world.say(0, box(5))
    gate = Gate(tracker, 0, 10)
    job = propagate.start(workspace, world.take, world.objects, None)
    assert gate.reached.wait(60)
    with workspace.project.write() as writer:
        undo(writer, writer.step_to_undo(world.take, workspace.author))
    gate.opened.set()
    assert job.wait(60) and job.cancelled and world.places() == path([0])


def test_the_other_frames_outvote_a_look_alike_that_wins_one(film, matcher):
    world = film(walk(), together(walk(y=5), walk(y=38)))
    matcher.fooled = {(1, 0)}
    world.say(0, box(5))
    run(world)
    assert world.places(1) == path(range(30), 5)
    assert {(found.how, found.model) for found in world.annotations(1).values()} == {
        (How.MATCHED, "colour matcher"),
        (How.TRACKED, "colours"),
    }


def test_a_larger_and_weaker_match_votes_but_the_tracker_draws_its_frame(film, matcher, monkeypatch):
    ask = matcher._match

    def spilling_at_the_end(query, mask, target, text):
        found = ask(query, mask, target, text)
        frame = number_of(target)[1]
        return Match(True, [Candidate(box(5 + frame) | box(3 + frame), 0.55)]) if frame > 22 else found

    monkeypatch.setattr(matcher, "_match", spilling_at_the_end)
    world = film(walk(), walk())
    world.say(0, box(5))
    run(world)
    assert max(matcher.asked) > (1, 22)
    assert world.places(1) == path(range(30))


def test_a_close_rival_makes_the_whole_track_doubtful(film, matcher):
    world = film(walk(), together(walk(y=5), walk(y=38)))
    matcher.fooled = {(1, frame) for frame in range(15)}
    world.say(0, box(5))
    run(world)
    assert all(found.doubtful for found in world.annotations(1).values())


def test_a_long_take_is_searched_period_by_period_and_finds_a_late_arrival(film, matcher):
    world = film(walk(60), [[]] * 40 + walk(60)[40:], fps=1)
    world.say(0, box(5))
    run(world)
    assert world.places(1) == dict.fromkeys(range(40)) | path(range(40, 60))
    assert len(matcher.asked) == 16


def test_an_object_hidden_in_the_query_view_is_matched_from_the_persons_mask(film):
    world = film([*walk(2), *[[]] * 28], [[]] * 10 + walk()[10:])
    world.say(0, box(5))
    run(world)
    assert world.places(1) == dict.fromkeys(range(10)) | path(range(10, 30))


def test_a_view_that_never_shows_the_object_is_not_visible_throughout(film, matcher):
    world = film(walk(), walk(), walk(colour=GREEN))
    world.say(0, box(5))
    run(world)
    assert world.places(1) == path(range(30)) and world.places(2) == dict.fromkeys(range(30))
    matcher.asked.clear()
    assert run(world).result == "There was nothing left to propagate." and not matcher.asked


@pytest.mark.parametrize("seeded", [(0,), (0, 1)])
def test_another_view_finds_the_object_again_where_the_tracker_lost_it(film, seeded):
    hidden_then_far = [*walk(5), *[[]] * 5, *[[(RED, 120, 30)]] * 20]
    world = film(hidden_then_far, walk())
    for view in seeded:
        world.say(0, box(5), view)
    run(world)
    assert world.annotations()[20].doubtful
    assert world.places() == path(range(5)) | dict.fromkeys(range(5, 10)) | dict.fromkeys(range(10, 30), (120, 30))
    assert run(world).result == "There was nothing left to propagate."


def test_a_look_alike_that_stood_beside_the_object_is_not_taken_for_it(film):
    world = film(together([*walk(5), *[[]] * 25], [[(RED, 120, 30)]] * 30), walk())
    world.say(0, box(5))
    world.say(0, box(5), view=1)
    run(world)
    assert world.places() == path(range(5)) | dict.fromkeys(range(5, 30))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((0,), "above zero"),
        ((math.nan,), "above zero"),
        ((None, 2, 1), "start before"),
        ((None, 50, 60), "No frame"),
        ((10, 0.5, 0.9), "No frame"),
    ],
)
def test_a_bad_rate_or_range_is_refused_and_leaves_no_step(film, workspace, arguments, message):
    world = film(walk(10))
    edit = world.say(0, box(5))
    with pytest.raises(UserError, match=message):
        run(world, *arguments)
    with workspace.project.read() as reader:
        assert reader.step_to_undo(world.take, workspace.author) == edit


def test_an_object_with_no_mask_from_a_person_is_refused(film):
    world = film(walk(3))
    world.say(0, None)
    world.say(1, box(6), how=How.MATCHED, state=State.SUGGESTED)
    with pytest.raises(UserError, match="nothing to propagate"):
        run(world)
