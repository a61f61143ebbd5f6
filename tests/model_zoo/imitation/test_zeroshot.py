from itertools import pairwise

import numpy as np
import pytest

from model_zoo import ModelError, load_detector
from model_zoo.imitation import ERRORS, DemoStep, Step
from model_zoo.runtime.priority import Cancelled, Urgency, urgency
from tests.model_zoo.imitation.procedures import (
    ALL,
    FPS,
    Film,
    colour_detector,
    from_elsewhere,
    held,
    perform,
    well_formed,
)

DETECTOR = colour_detector()
DEMONSTRATION = DETECTOR.encode(Film(perform()))
STEPS = [DemoStep(6 * number, 6 * number + 6, f"Move the {name} block") for number, name in enumerate(ALL)]
FRAMES = perform()
RED, GREEN, BLUE, YELLOW = (FRAMES[6 * FPS * number : 6 * FPS * (number + 1)] for number in range(4))


def judged(frames, steps=(), demonstration=DEMONSTRATION):
    imitation = DETECTOR.encode(Film(frames))
    timeline = well_formed(DETECTOR.compare(demonstration, imitation, steps), demonstration, imitation)
    for step in timeline.steps:
        assert step.kind_at(0.5) == step.kind
        assert step.kind not in ERRORS or step.evidence.reason
    return timeline


def errors(timeline):
    return [step for step in timeline.steps if step.kind in ERRORS]


@pytest.mark.parametrize("pace", [0.4, 1, 1.5])
def test_a_correct_imitation_is_ok_at_any_pace(pace):
    timeline = judged(perform(pace=pace))
    assert {step.kind for step in timeline.steps} == {"ok"}
    assert timeline.error_score < 0.3
    assert np.abs(np.array(timeline.times) * pace - timeline.demo_times).mean() < 0.5


def test_pauses_and_idle_ends_are_no_errors():
    frames = held(RED[0], 10) + RED + GREEN + held(BLUE[0], 20) + BLUE + YELLOW + held(FRAMES[-1], 10)
    timeline = judged(frames, STEPS)
    assert [step.kind for step in timeline.steps] == ["ok"] * 4
    assert np.interp(32, timeline.times, timeline.demo_times) == pytest.approx(12, abs=1)


def test_other_footage_before_and_after_is_no_error():
    elsewhere = [np.roll(255 - frame, 9 * number, 1) for number, frame in enumerate(RED[: 3 * FPS])]
    timeline = judged(elsewhere + FRAMES + elsewhere, STEPS)
    assert [step.kind for step in timeline.steps] == ["ok"] * 4
    assert timeline.steps[0].start == pytest.approx(3, abs=1)


@pytest.mark.parametrize("left_out", range(4))
def test_a_step_that_is_left_out_is_missed_where_it_was_due(left_out):
    timeline = judged(perform([name for name in ALL if name != ALL[left_out]]), STEPS)
    assert [step.text for step in timeline.steps] == [step.text for step in STEPS]
    assert [step.text for step in errors(timeline)] == [STEPS[left_out].text]
    assert timeline.steps[left_out].kind == "missed"


def test_a_missed_step_is_found_among_its_own_steps():
    missed = errors(judged(RED + BLUE + YELLOW))
    assert {step.kind for step in missed} == {"missed"}
    assert (missed[0].demo_start, missed[-1].demo_end) == pytest.approx((6, 12), abs=1)


def test_an_imitation_that_stops_halfway_has_no_later_step_called_done():
    steps = judged(perform(ALL[:2])).steps
    assert {step.kind for step in steps if step.demo_start < 11} == {"ok"}
    assert {step.kind for step in steps if step.demo_start > 11} - {"uncertain"} == {"missed"}


def test_a_step_done_twice_is_extra():
    (extra,) = errors(judged(RED + GREEN + GREEN + BLUE + YELLOW, STEPS))
    assert (extra.kind, extra.text) == ("extra", "Again: Move the green block")
    assert (extra.start, extra.end) == pytest.approx((12, 18), abs=1.5)


def test_swapped_steps_are_out_of_order():
    moved = errors(judged(RED + BLUE + GREEN + YELLOW, STEPS))
    assert [(step.kind, step.text) for step in moved] == [("out_of_order", STEPS[number].text) for number in (2, 1)]


def test_a_gap_between_the_users_steps_is_not_judged():
    timeline = judged(RED + BLUE + YELLOW, [STEPS[3], STEPS[0], STEPS[2]])
    assert [(step.kind, step.demo_start) for step in timeline.steps] == [("ok", 0), ("ok", 12), ("ok", 18)]


def test_steps_with_no_text_are_numbered():
    texts = [step.text for step in judged(FRAMES).steps]
    assert texts == [f"Step {number}" for number in range(1, len(texts) + 1)]


def test_unrelated_and_motionless_videos_are_uncertain():
    noise = list(np.random.default_rng(0).integers(0, 256, (80, 6, 8, 3)).repeat(16, 1).repeat(16, 2))
    still = held(RED[0], 10)
    for timeline in judged(noise), judged(still), judged(FRAMES, demonstration=DETECTOR.encode(Film(still))):
        assert {step.kind for step in timeline.steps} == {"uncertain"}
        assert timeline.note


@pytest.mark.parametrize("seed", range(10))
def test_any_recut_gives_a_well_formed_timeline(seed):
    random = np.random.default_rng(seed)
    starts = random.integers(0, len(FRAMES) - 20, random.integers(1, 6))
    frames = [frame for start in starts for frame in FRAMES[start : start + random.integers(16, 90)]]
    bounds = np.sort(random.uniform(0, 24, 9)).tolist()
    steps = [DemoStep(*span, f"step {span}") for span in pairwise(bounds) if random.random() < 0.8] * (seed % 2)
    timeline = judged(from_elsewhere(frames) if seed % 3 == 0 else frames, steps)
    assert {step.text for step in steps} <= {step.text for step in timeline.steps}


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ([DemoStep(3, 2)], "does not end after"),
        ([DemoStep(0, float("nan"))], "does not end after"),
        ([DemoStep(0, 5), DemoStep(4, 8)], "overlap"),
        ([DemoStep(40, 50)], "outside"),
    ],
)
def test_bad_steps_are_refused(steps, message):
    with pytest.raises(ModelError, match=message):
        DETECTOR.compare(DEMONSTRATION, DEMONSTRATION, steps)


@pytest.mark.parametrize(
    ("kind", "low", "high"),
    [
        ("ok", "wrong", "ok"),
        ("out_of_order", "out_of_order", "ok"),
        ("missed", "missed", "uncertain"),
        ("extra", "extra", "uncertain"),
        ("uncertain", "uncertain", "uncertain"),
    ],
)
def test_the_threshold_decides_the_kind(kind, low, high):
    step = Step(kind, 0, 1, 0, 1, 0.4, "")
    assert (step.kind_at(0.4), step.kind_at(0.41)) == (low, high)


@pytest.mark.parametrize(
    ("name", "checkpoint", "message"),
    [("best", None, "no detector called"), ("savax", None, "needs a checkpoint"), ("zeroshot", "x", "no checkpoint")],
)
def test_a_wrong_choice_of_detector_is_explained(name, checkpoint, message):
    with pytest.raises(ModelError, match=message):
        load_detector(name, checkpoint)


def test_a_comparison_can_be_cancelled():
    with urgency(Urgency.BATCH, lambda: True), pytest.raises(Cancelled):
        DETECTOR.compare(DEMONSTRATION, DEMONSTRATION)
