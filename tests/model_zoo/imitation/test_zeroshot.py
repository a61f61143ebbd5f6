import json
import tracemalloc
from itertools import pairwise

import numpy as np
import pytest

from model_zoo import ModelError, load_detector
from model_zoo.imitation import ERRORS, DemoStep, Features, Step
from model_zoo.runtime.priority import Cancelled, Urgency, urgency
from tests.model_zoo.imitation.procedures import ALL, FPS, Film, colour_detector, from_elsewhere, held, perform

DETECTOR = colour_detector()
DEMONSTRATION = DETECTOR.encode(Film(perform()))
STEPS = [DemoStep(6 * number, 6 * number + 6, f"Move the {name} block") for number, name in enumerate(ALL)]
FRAMES = perform()
RED, GREEN, BLUE, YELLOW = (FRAMES[6 * FPS * number : 6 * FPS * (number + 1)] for number in range(4))


def judged(frames, steps=(), demonstration=DEMONSTRATION):
    """Compare, and check what must hold of every timeline."""
    film = Film(frames)
    timeline = DETECTOR.compare(demonstration, DETECTOR.encode(film), steps)
    json.dumps(timeline.summary(), allow_nan=False)
    assert timeline.steps
    for step in timeline.steps:
        assert 0 <= step.error_score <= timeline.error_score <= 1
        assert step.text
        assert step.kind_at(0.5) == step.kind
        assert (step.start is None) == (step.kind == "missed")
        assert (step.demo_start is None) == (step.kind == "extra")
        assert step.start is None or 0 <= step.start < step.end <= film.duration + 1e-6
        assert step.demo_start is None or 0 <= step.demo_start < step.demo_end <= demonstration.duration
    assert all(a.end <= b.start for a, b in pairwise(step for step in timeline.steps if step.start is not None))
    assert len(timeline.times) == len(timeline.errors) == len(timeline.demo_times)
    assert 0 <= min(timeline.demo_times) <= max(timeline.demo_times) <= demonstration.duration + 1e-6
    return timeline


def errors(timeline):
    return [step for step in timeline.steps if step.kind in ERRORS]


@pytest.mark.parametrize("pace", [0.4, 1, 1.5])
def test_a_correct_imitation_is_ok_at_any_pace(pace):
    timeline = judged(perform(pace=pace))
    assert {step.kind for step in timeline.steps} == {"ok"}
    assert timeline.error_score < 0.3
    assert np.abs(np.array(timeline.times) * pace - timeline.demo_times).mean() < 0.5


def test_pauses_and_idle_ends_are_no_errors_and_are_not_encoded():
    frames = held(RED[0], 10) + RED + GREEN + held(BLUE[0], 20) + BLUE + YELLOW + held(FRAMES[-1], 10)
    timeline = judged(frames, STEPS)
    assert [step.kind for step in timeline.steps] == ["ok"] * 4
    assert np.interp(32, timeline.times, timeline.demo_times) == pytest.approx(12, abs=1)
    assert len(DETECTOR.encode(Film(frames)).arrays["times"]) <= len(DEMONSTRATION.arrays["times"]) + 2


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


def test_its_own_steps_are_cut_to_fit_what_was_missed():
    missed = errors(judged(RED + BLUE + YELLOW))
    assert {step.kind for step in missed} == {"missed"}
    assert (missed[0].demo_start, missed[-1].demo_end) == pytest.approx((6, 12), abs=1)


def test_a_step_done_twice_is_extra():
    (extra,) = errors(judged(RED + GREEN + GREEN + BLUE + YELLOW, STEPS))
    assert (extra.kind, extra.text) == ("extra", "Again: Move the green block")
    assert (extra.start, extra.end) == pytest.approx((12, 18), abs=1.5)


def test_swapped_steps_are_out_of_order():
    (moved,) = errors(judged(RED + BLUE + GREEN + YELLOW, STEPS))
    assert moved.kind == "out_of_order"
    assert moved.text in (STEPS[1].text, STEPS[2].text)


def test_the_right_movements_that_leave_the_wrong_state_are_wrong():
    assert [(step.kind, step.text) for step in errors(judged(perform(dropped="blue"), STEPS))] == [
        ("wrong", STEPS[2].text)
    ]


def test_a_gap_between_the_users_steps_is_not_judged():
    timeline = judged(RED + BLUE + YELLOW, [STEPS[3], STEPS[0], STEPS[2]])
    assert [(step.kind, step.demo_start) for step in timeline.steps] == [("ok", 0), ("ok", 12), ("ok", 18)]


def test_steps_are_named_after_the_thing_that_moves():
    texts = " ".join(step.text for step in judged(FRAMES).steps)
    assert texts.startswith("Step 1")
    assert sum(f"{name} block" in texts for name in ALL) >= 3


def test_unlike_views_are_lined_up_by_movement_but_not_judged():
    timeline = judged(from_elsewhere(RED + held(GREEN[0], 24) + GREEN + BLUE + YELLOW), STEPS)
    assert {step.kind for step in timeline.steps} == {"uncertain"}
    assert "movement" in timeline.note
    assert np.interp([20, 36], timeline.times, timeline.demo_times) == pytest.approx([6, 12], abs=1.5)


def test_a_repeat_is_found_across_views():
    (extra,) = errors(judged(from_elsewhere(RED + GREEN + GREEN + BLUE + YELLOW), STEPS))
    assert extra.kind == "extra"
    assert (extra.start, extra.end) == pytest.approx((12, 18), abs=1.5)


def test_unrelated_and_motionless_videos_are_uncertain():
    noise = list(np.random.default_rng(0).integers(0, 256, (80, 6, 8, 3)).repeat(16, 1).repeat(16, 2))
    still = held(RED[0], 10)
    for timeline in judged(noise), judged(still), judged(FRAMES, demonstration=DETECTOR.encode(Film(still))):
        assert {step.kind for step in timeline.steps} == {"uncertain"}
        assert timeline.note


@pytest.mark.parametrize("seed", range(30))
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


@pytest.mark.soak
def test_two_half_hours_are_compared_within_a_gigabyte():
    random = np.random.default_rng(0)
    embeddings = random.standard_normal((1800, 12032), np.float32)
    for row in range(1, len(embeddings)):
        embeddings[row] += 0.9 * embeddings[row - 1]
    patches = random.integers(-40, 40, (1800, 12, 16, 384), np.int8)

    def half_hour(rows):
        steps = {"bounds": np.linspace(0, 1800, 181), "things": np.array([""] * 180)}
        return Features(
            1800,
            {"times": np.arange(len(rows)) * 1.0, "embeddings": embeddings[rows], "patches": patches[rows], **steps},
        )

    demonstration, imitation = half_hour(np.arange(1800)), half_hour(np.r_[:900, 930:1800])
    tracemalloc.start()
    missed = errors(DETECTOR.compare(demonstration, imitation))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (missed[0].demo_start, missed[-1].demo_end) == pytest.approx((900, 930), abs=2)
    assert peak < 1 << 30
