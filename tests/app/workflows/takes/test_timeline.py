from fractions import Fraction

import pytest

from app.masks.rle import mask_to_rle
from app.project import Annotation, How, Place, State
from app.workflows.takes import labels, set_offset, timeline
from app.workflows.viewer import bars, moments, summaries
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
    assert bars.tracks(workspace, take_id, -0.051, 0.949, 10) == {key: "0003300530"}
    assert bars.tracks(workspace, take_id, 0.249, 0.549, 6) == {key: "333300"}
    assert bars.tracks(workspace, take_id, 0, 1, 2) == {key: "35"}


@pytest.fixture
def views(workspace, tmp_path):
    """Ten seconds, at ten frames a second."""
    return Person(workspace, video_take(workspace, tmp_path, (100, 10), (100, 10))).views


@pytest.mark.parametrize(
    ("frames", "window", "bar"),
    [
        ([10, 20, 30, 50, 60], (0.01, 8.01), "0355330003330000"),
        ([9, 10, 20, 21, 30], (0.01, 4.01), "03553300"),
        ([10, 20, 30], (1.11, 1.91), "33355555"),
        ([0, 1, 2, 4, 5, 6], (-0.051, 0.649), "3330333"),
    ],
)
def test_labels_join_into_a_bar_which_a_missing_one_breaks(workspace, views, frames, window, bar):
    cup = label(workspace, 1, views[1], {frame: frame == 20 for frame in frames})
    assert bars.tracks(workspace, 1, *window, len(bar)) == {f"{cup}:{views[1].id}": bar}


def test_a_take_opens_at_its_first_label_in_any_view(workspace, views):
    assert summaries.open_take(workspace, 1).first_label is None
    label(workspace, 1, views[0], {99: False})
    assert summaries.open_take(workspace, 1).first_label == pytest.approx(9.9)
    label(workspace, 1, views[1], {43: False, 50: False})
    assert summaries.open_take(workspace, 1).first_label == pytest.approx(4.3)


@pytest.mark.parametrize(
    ("time", "pixel", "snapped"),
    [(2.4, 0.02, 2), (4.1, 0.02, 4.3), (6.8, 0.02, 7), (9.8, 0.02, 9.8), (2.4, 0.001, 2.4), (7.2, 1, 4.3)],
)
def test_the_scrubber_snaps_to_a_label_or_else_to_the_rate_unless_zoomed_in(workspace, views, time, pixel, snapped):
    label(workspace, 1, views[1], {20: False, 43: False})
    assert labels.snapped(workspace, views, None, time, 1, pixel) == pytest.approx(snapped)


def test_playing_stops_at_labels_and_keeps_other_frames_masks_apart(workspace, views):
    label(workspace, 1, views[1], {20: False, 30: True})

    def shown(time, **how):
        moment = moments.show(workspace, moments.MomentRequest(take_id=1, time=time, **how))
        return moment.frames[views[1].id], len(moment.contents.masks), [mask["frame"] for mask in moment.nearby]

    assert shown(2.3, since=1.8) == (20, 1, [])
    assert shown(2.3, since=2) == (23, 0, [20])
    assert shown(2.7, since=2.3) == (27, 0, [30])
    assert shown(3.7, since=3.3) == (37, 0, [])
    assert shown(2.3) == (23, 0, [])
