from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from model_zoo.imitation import Evidence, Example, Features, Step, Timeline
from model_zoo.imitation.verdicts.wrong_steps import judge

SECONDS = 30, 20, 40, 30, 20, 30
SHOWN = list(pairwise(np.cumsum([0.0, *SECONDS]).tolist()))
WIDTH = 96
ACTIONS = np.random.default_rng(0).normal(size=(len(SECONDS), WIDTH))
SLIP = np.random.default_rng(1).normal(size=WIDTH)


def performance(person, seconds=SECONDS, slip=None, size=1.0, style=0.4, room=None, rate=1, scale=1, **arrays):
    """Each person does each action in a style of their own. The `slip` shows in the second half of that step."""
    random, rows = np.random.default_rng([2, person]), []
    manners = ACTIONS + style * random.normal(size=ACTIONS.shape)
    for number, length in enumerate(seconds):
        rows.append(manners[number] + 0.3 * random.normal(size=(round(length * rate), WIDTH)))
        if number == slip:
            rows[-1][len(rows[-1]) // 2 :] += size * SLIP
    walls = 3 * np.random.default_rng([3, person if room is None else room]).normal(size=WIDTH)
    features = Features(float(sum(seconds)), {"rows": scale * (np.vstack(rows) + walls), **arrays})
    spans = pairwise(np.cumsum([0.0, *seconds]).tolist())
    steps = [Step("ok", *span, *shown, 0, "step") for span, shown in zip(spans, SHOWN, strict=True)]
    if slip is not None:
        steps[slip] = replace(steps[slip], kind="wrong")
    return Example(features, steps)


DEMONSTRATION = performance(0).features
RIGHT = [performance(person, np.round(np.multiply(SECONDS, 0.8 + person / 10))) for person in range(1, 6)]


def judged(imitation, examples=(), demonstration=DEMONSTRATION, steps=None):
    steps = steps or [replace(step, kind="ok") for step in imitation.steps]
    times = np.arange(imitation.features.duration).tolist()
    found = Timeline("test", 0, steps, times, [0] * len(times), times)
    timeline = judge(found, demonstration, imitation.features, examples)
    assert all(0 <= step.error_score <= timeline.error_score <= 1 for step in timeline.steps)
    assert all(step.kind_at(0.5) == step.kind for step in timeline.steps)
    return timeline


def wrong(timeline):
    return [number for number, step in enumerate(timeline.steps) if step.kind == "wrong"]


@pytest.mark.parametrize("examples", [[], RIGHT])
@pytest.mark.parametrize("pace", [0.4, 1, 3])
def test_another_person_room_and_pace_are_no_error(examples, pace):
    timeline = judged(performance(9, np.multiply(SECONDS, pace)), examples)
    assert timeline.error_score < 0.4
    assert all(step.evidence.reason for step in timeline.steps)


def test_examples_from_one_room_do_not_make_a_stranger_wrong():
    same = [performance(person, style=0.02, room=0) for person in range(6)]
    assert not wrong(judged(performance(9, style=0.8), same[1:], same[0].features))


@pytest.mark.parametrize(("rate", "scale"), [(1, 1), (0.2, 1e-3), (5, 1e3)])
def test_a_step_that_looks_otherwise_is_wrong_on_any_encoder_and_shows_the_moment(rate, scale):
    boxes = np.linspace((0, 0, 0.5, 0.5), (0.5, 0.5, 1, 1), round(sum(SECONDS) * rate))
    imitation = performance(9, slip=2, size=3, style=0.1, rate=rate, scale=scale, boxes=boxes)
    timeline = judged(imitation, demonstration=performance(0, style=0.1, scale=scale).features)
    assert wrong(timeline) == [2]
    step = timeline.steps[2]
    assert step.evidence.reason == "It looks less like the demonstration than most of the other steps do."
    assert 70 <= step.evidence.time <= 90
    assert abs(step.evidence.time - step.evidence.demo_time) < 15
    assert step.evidence.box == tuple(boxes[int(step.evidence.time * rate)])
    assert step.evidence.demo_box is None
    assert timeline.errors[60] == step.error_score > timeline.errors[40]


def test_a_step_that_is_cut_short_is_wrong_and_gives_the_times():
    timeline = judged(performance(9, (30, 20, 4, 30, 20, 30)), RIGHT)
    assert wrong(timeline) == [2]
    assert timeline.steps[2].evidence.reason == "It took 4 s, where the right examples take 36 to 52 s."


def test_a_step_in_two_pieces_is_timed_as_one():
    imitation = performance(9)
    steps = list(imitation.steps)
    steps[2:3] = replace(steps[2], end=53), replace(steps[2], start=53)
    assert not wrong(judged(imitation, RIGHT, steps=steps))


def test_a_mistake_that_was_corrected_once_is_found_again():
    imitation = performance(9, slip=3)
    mistakes = [performance(person, slip=3) for person in (6, 7)]
    assert not wrong(judged(imitation, RIGHT))
    timeline = judged(imitation, RIGHT + mistakes)
    assert wrong(timeline) == [3]
    assert "the examples in which this step went wrong" in timeline.steps[3].evidence.reason
    assert not wrong(judged(performance(9), RIGHT + mistakes))


def test_one_example_that_may_be_mislabelled_makes_no_verdict_sure():
    imitation = performance(9)
    steps = [replace(step, kind="wrong") if number == 3 else step for number, step in enumerate(imitation.steps)]
    mislabelled = Example(imitation.features, steps)
    once, often = (judged(imitation, [mislabelled] * count).steps[3].error_score for count in (1, 6))
    assert 0.5 < once <= 2 / 3 < often


def test_a_bad_history_alone_flags_nothing():
    timeline = judged(performance(9), [performance(person, slip=3) for person in range(1, 9)])
    assert not wrong(timeline)
    assert max(timeline.steps, key=lambda step: step.error_score) is timeline.steps[3]
    assert timeline.steps[3].evidence.reason == "No check failed, but this step went wrong in 8 of 8 examples."


def test_someone_who_now_gets_it_right_is_not_blamed_for_looking_as_they_did():
    assert not wrong(judged(performance(9), [*RIGHT, performance(9, slip=3), performance(9, slip=3, size=2)]))


def test_from_exo_to_ego_looks_are_not_checked_until_an_example_shares_the_view():
    exo = replace(DEMONSTRATION, arrays=DEMONSTRATION.arrays | {"fixed": np.array(True)})
    imitation = performance(9, slip=2, size=3, style=0.1, fixed=np.array(False))
    timeline = judged(imitation, demonstration=exo)
    assert not wrong(timeline)
    assert "not checked" in timeline.note
    timeline = judged(imitation, [performance(1, style=0.1, fixed=np.array(False))], exo)
    assert wrong(timeline) == [2]
    assert "example" in timeline.steps[2].evidence.reason
    assert not timeline.note


def test_the_alignments_findings_stay():
    imitation, why = performance(9), Evidence("It came early.", 1, 2)
    steps = list(imitation.steps)
    steps[0] = replace(steps[0], kind="missed", start=None, end=None, error_score=0.9, evidence=why)
    steps[1] = replace(steps[1], kind="extra", demo_start=None, demo_end=None, error_score=0.6, evidence=why)
    steps[2] = replace(steps[2], kind="out_of_order", error_score=0.7, evidence=why)
    steps[3] = replace(steps[3], kind="uncertain", error_score=0.5)
    steps[4] = replace(steps[4], error_score=0.49, evidence=why)
    assert judged(imitation, RIGHT, steps=steps).steps[:5] == steps[:5]


def test_still_videos_one_step_and_empty_examples_give_finite_scores():
    still = Features(3, {"rows": np.ones((1, WIDTH), np.float16)})
    steps = [Step("ok", 0, 3, 0, 3, 0, "step")]
    timeline = judged(Example(still, steps), [Example(still, []), Example(still, steps)], still)
    assert timeline.steps[0].kind == "ok"
