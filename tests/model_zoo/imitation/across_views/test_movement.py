"""A made-up person, whose movement both cameras measure with noise, and whose pictures in the two share only a room."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d

from model_zoo.imitation import ERRORS, DemoStep, Example, Features, Guidance, Pin, Step
from model_zoo.imitation.across_views.bridge import comparable
from model_zoo.imitation.across_views.movement import are_across
from model_zoo.imitation.across_views.tracks import track_of
from model_zoo.imitation.alignment.aligner import align
from model_zoo.imitation.vectors import standard, unit

STEPS = [DemoStep(5 * number, 5 * number + 5, text) for number, text in enumerate("abcde")]
SHOWN = (0, 25, 1)
_RANDOM = np.random.default_rng(0)
_AMOUNT, _FORWARD, _BENDING = standard(gaussian_filter1d(_RANDOM.normal(size=(3, 400)), 3), 1)
_PLACES = standard(gaussian_filter1d(_RANDOM.normal(size=(400, 6)), 15, axis=0), 0)


def filmed(fixed, *pieces, room=0):
    """Each piece is a start, an end and a pace."""
    ticks = np.concatenate([np.arange(10 * start, 10 * end, pace) for start, end, pace in pieces]).astype(int)
    random = np.random.default_rng(int(fixed))
    movement = 0.5 * random.normal(size=(len(ticks), 4 if fixed else 13))
    movement[:, : 1 + fixed] = np.exp(movement[:, : 1 + fixed] + _AMOUNT[ticks, None])
    movement[:, 2 if fixed else 1] -= _FORWARD[ticks]
    movement[:, 3 if fixed else 9] += _BENDING[ticks]
    rows = np.zeros((len(ticks[2::5]), 32), np.float32)
    rows[:, room] = 5
    rows[:, 10 + 10 * fixed :][:, :6] = _PLACES[ticks[2::5]]
    arrays = dict.fromkeys(("rows", "meanings", "looks"), unit(rows))
    return Features(len(ticks) / 10, arrays | {"fixed": np.array(fixed), "movement": movement.astype(np.float32)})


EXO = filmed(True, SHOWN)


def errors(timeline):
    return [(step.kind, step.text) for step in timeline.steps if step.kind in ERRORS]


@pytest.mark.parametrize("fixed_demonstration", [True, False])
def test_an_uneven_pace_is_followed_and_is_no_error(fixed_demonstration):
    imitation = filmed(not fixed_demonstration, (1, 12, 1.4), (12, 25, 0.7))
    timeline = align("", filmed(fixed_demonstration, SHOWN), imitation, STEPS)
    assert [step.kind for step in timeline.steps] == ["ok"] * 5
    assert np.interp([2, 7.9, 15], timeline.times, timeline.demo_times) == pytest.approx([3.8, 12, 17], abs=0.5)


def test_a_missed_step_is_found():
    assert errors(align("", EXO, filmed(False, (0, 10, 0.8), (15, 25, 0.8)), STEPS)) == [("missed", "c")]


def test_a_swap_is_an_error_unless_the_procedure_allows_it():
    imitation = filmed(False, (0, 5, 1), (10, 15, 1), (5, 10, 1), (15, 25, 1))
    found = errors(align("", EXO, imitation, STEPS))
    assert ("out_of_order", "c") in found
    assert set(found) <= {("out_of_order", "c"), ("out_of_order", "b")}
    assert not errors(align("", EXO, imitation, [*STEPS[:2], replace(STEPS[2], after=(0,)), *STEPS[3:]]))


def test_work_that_was_not_shown_is_extra():
    timeline = align("", EXO, filmed(False, (0, 10, 1), (30, 36, 1), (10, 25, 1)), STEPS)
    [extra] = [step for step in timeline.steps if step.kind in ERRORS]
    assert extra.kind == "extra"
    assert (extra.start, extra.end) == pytest.approx((10, 16), abs=1.5)


def test_another_room_gets_no_confident_timeline():
    timeline = align("", EXO, filmed(False, SHOWN, room=1), STEPS)
    assert {step.kind for step in timeline.steps} == {"uncertain"}
    assert "different things" in timeline.note


def test_other_work_in_the_same_room_is_uncertain_until_a_person_pins_it():
    other_work = filmed(False, (25, 0, -1))
    other_work.arrays["movement"][:, 1:] *= -1
    assert {step.kind for step in align("", EXO, other_work, STEPS).steps} == {"uncertain"}
    assert not align("", EXO, other_work, STEPS, Guidance([Pin(12, 12)])).note


def test_long_videos_are_compared_by_their_rows_with_the_amount_of_movement():
    exo, ego = (replace(video, duration=600) for video in (EXO, filmed(False, SHOWN)))
    assert not are_across(exo, ego, Guidance())
    exo_rows, ego_rows = comparable(exo, ego)
    assert np.diag(exo_rows @ ego_rows.T).mean() > (exo_rows @ ego_rows.T).mean() + 0.1
    assert comparable(ego, ego)[0].shape == ego.rows.shape


def test_a_pin_prevails_over_the_movement():
    timeline = align("", EXO, filmed(False, SHOWN), STEPS, Guidance([Pin(8, 12)]))
    [pinned] = [step for step in timeline.steps if step.text == "c"]
    assert pinned.start <= 8 < pinned.end


def test_a_cut_and_a_low_frame_rate_do_not_show_in_the_movement():
    smooth = filmed(False, SHOWN)
    smooth.arrays["movement"][:] = np.exp(np.sin(np.arange(250) / 20))[:, None]
    cut, held = smooth.arrays["movement"].copy(), np.zeros((250, 13), np.float32)
    cut[100] = 50
    held[1::2] = 2 * smooth.arrays["movement"][1::2]
    times = np.arange(0.5, 24.5, 0.2)
    for movement in cut, held:
        amount = track_of(replace(smooth, arrays=smooth.arrays | {"movement": movement}), times, 0.2).amount
        assert amount == pytest.approx(track_of(smooth, times, 0.2).amount, abs=0.1)


def test_an_example_from_the_same_kind_of_camera_is_preferred_to_movement():
    ego = filmed(False, SHOWN)
    assert are_across(EXO, ego, Guidance(examples=[Example(EXO, [])]))
    assert not are_across(EXO, ego, Guidance(examples=[Example(ego, [])]))
    assert not are_across(EXO, Features(25, {"rows": ego.rows}), Guidance())


@pytest.mark.parametrize("count", [1, 2, 20])
@pytest.mark.parametrize("still", [False, True])
def test_any_number_of_steps_against_two_seconds_gives_each_step_once(count, still):
    steps = [DemoStep(number * 0.4, number * 0.4 + 0.05, str(number)) for number in range(count)]
    imitation = filmed(False, (3, 5, 1))
    imitation.arrays["movement"][:] *= not still
    accepted = Step("missed", None, None, 0, 0.05, 1, "0")
    for guidance in Guidance(), Guidance(accepted=[accepted]):
        timeline = align("", EXO, imitation, steps, guidance)
        assert sorted(step.demo_start for step in timeline.steps if step.demo_start is not None) == [
            step.start for step in steps
        ]
        assert np.isfinite([timeline.error_score, *timeline.demo_times]).all()
