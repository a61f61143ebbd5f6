from fractions import Fraction

import pytest

from app.masks.rle import mask_to_rle
from app.project import Annotation, How, Place, State
from app.workflows.takes import set_offset, timeline
from tests.scenes import Person, square, video_take

RLE = mask_to_rle(square((64, 96), 5, 5))


def label(workspace, take_id, view, marks):
    with workspace.project.write() as writer:
        step = writer.begin_step(take_id, "someone", "set-up")
        object_id = writer.add_object(step, "cup")
        for frame, doubtful in marks.items():
            mask = Annotation(State.SUGGESTED, RLE, How.TRACKED, "model", doubtful=doubtful)
            writer.put(step, [(Place(object_id, view.id, frame), mask)])
    return object_id


def test_views_of_different_rates_pair_by_time_to_the_last_frame(workspace, tmp_path):
    views = Person(workspace, video_take(workspace, tmp_path, (120, Fraction(30000, 1001)), (100, 25))).views
    time, pairs = 0, []
    while (later := timeline.step(workspace, views, views[0].id, time, 1)) != time:
        time = later
        pairs.append(tuple(timeline.frames_at(workspace, views, time).values()))
    assert pairs == [(n, min(round(n * 25 / 29.97), 99)) for n in range(1, 120)]


def test_stepping_goes_on_past_the_end_of_the_lead_view(workspace, tmp_path):
    take_id = video_take(workspace, tmp_path, (10, 10), (10, 10))
    set_offset(workspace, Person(workspace, take_id).views[1].id, 0.5)
    ego, exo = views = Person(workspace, take_id).views
    times = [0]
    for _ in range(20):
        times.append(timeline.step(workspace, views, ego.id, times[-1], 1))
    assert times == pytest.approx([min(n, 14) / 10 for n in range(21)])
    assert timeline.frames_at(workspace, views, times[-1]) == {exo.id: 9}
    assert timeline.step(workspace, views, ego.id, 0.5, -99) == 0


def test_jumps_find_labelled_unlabelled_and_doubtful_frames(workspace, tmp_path):
    take_id = video_take(workspace, tmp_path, (10, 10), (10, 10))
    ego, exo = views = Person(workspace, take_id).views
    cup = label(workspace, take_id, exo, {3: False, 4: False, 7: True})
    label(workspace, take_id, ego, {1: False})

    def jump(time, target, forwards=True, object_id=cup, views=views):
        return timeline.jump(workspace, views, ego.id, time, target, forwards, object_id)

    assert jump(0, "labelled") == pytest.approx(0.3)
    assert jump(0, "labelled", object_id=None) == pytest.approx(0.1)
    assert jump(0.29, "labelled") == pytest.approx(0.4)
    assert jump(0.9, "doubtful", forwards=False) == pytest.approx(0.7)
    assert jump(0.7, "doubtful") is None
    assert jump(0.2, "unlabelled", views=[exo]) == pytest.approx(0.5)


def test_a_track_shows_each_frame_and_never_hides_a_doubtful_one(workspace, tmp_path):
    take_id = video_take(workspace, tmp_path, (10, 10), (10, 10))
    exo = Person(workspace, take_id).views[1]
    key = f"{label(workspace, take_id, exo, {3: False, 4: False, 7: True, 8: False})}:{exo.id}"
    assert timeline.tracks(workspace, take_id, -0.051, 0.949, 10) == {key: "0003300530"}
    assert timeline.tracks(workspace, take_id, 0.249, 0.549, 6) == {key: "333300"}
    assert timeline.tracks(workspace, take_id, 0, 1, 2) == {key: "35"}
