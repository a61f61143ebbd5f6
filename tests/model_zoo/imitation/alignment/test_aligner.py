"""On generated features: each letter is a step with a look of its own, which changes as it is done."""

import tracemalloc
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from model_zoo import ModelError
from model_zoo.imitation import ERRORS, DemoStep, Example, Features, Guidance, Pin, Step
from model_zoo.imitation.alignment.aligner import align
from model_zoo.imitation.zeroshot import ZeroShot
from tests.model_zoo.imitation.procedures import well_formed

SECONDS, WIDTH = 10, 64


def performed(letters, seed=1, rate=1, noise=0.3, seconds=SECONDS):
    """Each seed is another room."""
    random, shares = np.random.default_rng(seed), np.linspace(0, 1, round(seconds * rate))[:, None]
    looks = [np.random.default_rng(ord(letter)).normal(size=(3, WIDTH)) for letter in letters]
    rows = np.vstack([own + first * (1 - shares) + last * shares for own, first, last in looks])
    rows += 2 * random.normal(size=WIDTH) + random.normal(0, noise, rows.shape)
    return Features(seconds * len(letters), {"rows": rows.astype(np.float32)})


def steps_of(letters):
    return [DemoStep(SECONDS * number, SECONDS * (number + 1), letter) for number, letter in enumerate(letters)]


def timeline_of(letters, shown, kinds=None):
    by_text = {step.text: step for step in steps_of(shown)}
    return [
        Step((kinds or {}).get(step.text, "ok"), step.start, step.end, own.start, own.end, 0, step.text)
        for step in steps_of(letters)
        if (own := by_text.get(step.text))
    ]


def aligned(tried, shown="abcdef", steps=None, **guidance):
    demonstration, imitation = performed(shown, seed=0), performed(tried) if isinstance(tried, str) else tried
    timeline = align("test", demonstration, imitation, steps or steps_of(shown), Guidance(**guidance))
    return well_formed(timeline, demonstration, imitation)


def errors(timeline):
    return {step.text: step.kind for step in timeline.steps if step.kind in ERRORS}


def span_of(timeline, text):
    return next((step.start, step.end) for step in timeline.steps if step.text == text)


@pytest.mark.parametrize("rate", [0.5, 1, 30])
def test_steps_are_found_in_another_room_at_any_rate(rate):
    timeline = aligned(performed("abcdef", rate=rate, seconds=14))
    assert [(step.kind, step.text) for step in timeline.steps] == [("ok", letter) for letter in "abcdef"]
    assert [step.start for step in timeline.steps] == pytest.approx(range(0, 84, 14), abs=2)


@pytest.mark.parametrize("gone", ["a", "c", "f", "def"])
def test_steps_that_are_left_out_are_missed_and_can_be_shown(gone):
    timeline = aligned("abcdef".replace(gone, ""))
    assert errors(timeline) == dict.fromkeys(gone, "missed")
    assert "".join(step.text for step in timeline.steps) == "abcdef"
    assert all(s.demo_start < s.evidence.demo_time < s.demo_end for s in timeline.steps if s.kind == "missed")


def test_a_swap_names_the_rule_that_it_breaks():
    timeline = aligned("abdcef")
    assert errors(timeline) == {"c": "out_of_order", "d": "out_of_order"}
    assert timeline.steps[2].evidence.reason == "It was done before “c”, which must come first."
    assert timeline.steps[3].evidence.reason == "It was done after “d”, but must come first."


def test_a_step_that_is_done_much_too_early_is_one_error():
    assert errors(aligned("aebcdf")) == {"e": "out_of_order"}


def test_an_order_that_the_procedure_allows_is_no_error():
    steps = steps_of("abcdef")
    steps[3], steps[4] = replace(steps[3], after=(1,)), replace(steps[4], after=(1,))
    assert not errors(aligned("abedcf", steps=steps))
    assert errors(aligned("adbcef", steps=steps)) == {"d": "out_of_order", "b": "out_of_order"}


@pytest.mark.parametrize(("verdict", "allowed"), [("ok", True), ("out_of_order", False)])
def test_an_example_allows_its_order_if_a_person_called_that_right(verdict, allowed):
    example = Example(performed("abdcef", seed=2), timeline_of("abdcef", "abcdef", {"d": verdict}))
    assert bool(errors(aligned("abdcef", examples=[example]))) != allowed


def test_an_example_teaches_another_way_of_doing_a_step():
    example = Example(performed("abXdef", seed=2), timeline_of("abcdef", "abcdef"))
    assert errors(aligned("abXdef"))
    taught = aligned("abXdef", examples=[example])
    assert not errors(taught)
    assert span_of(taught, "c") == pytest.approx((20, 30), abs=2)


def test_other_work_between_steps_is_extra_but_not_before_or_after_them():
    (extra,) = (step for step in aligned("YabcXdefZ").steps if step.kind != "ok")
    assert (extra.kind, extra.start, extra.end) == ("extra", pytest.approx(40, abs=2), pytest.approx(50, abs=2))


def test_unrelated_videos_get_no_verdict_but_where_they_are_pinned():
    timeline = aligned("uvwxyz")
    assert {step.kind for step in timeline.steps} == {"uncertain"}
    assert "too little in common" in timeline.note
    start, end = span_of(aligned("uvwxyz", pins=[Pin(45, 25)]), "c")
    assert start <= 45 <= end


def test_a_pin_settles_which_of_two_like_steps_was_done():
    steps = [replace(step, text=f"{step.text}{number}") for number, step in enumerate(steps_of("abbc"))]
    for demo_time, other in (15, "b2"), (25, "b1"):
        timeline = aligned("abc", "abbc", steps, pins=[Pin(15, demo_time)])
        assert errors(timeline) == {other: "missed"}
        assert np.interp(15, timeline.times, timeline.demo_times) == pytest.approx(demo_time)


def test_of_two_pins_that_contradict_each_other_the_later_holds():
    timeline = aligned("abcdef", pins=[Pin(5, 5), Pin(15, 15), Pin(25, 6)])
    start, end = span_of(timeline, "a")
    assert 15 < start <= 25 <= end
    assert "The pin at 5.0 s is not followed" in timeline.note


def test_the_rest_is_aligned_around_accepted_steps():
    accepted = [Step("wrong", 8.3, 23.1, 10, 20, 1, "b"), Step("missed", None, None, 40, 50, 1, "e")]
    timeline = aligned("abcdef", accepted=accepted)
    assert [step for step in timeline.steps if step.text in ("b", "e")] == accepted
    assert (span_of(timeline, "a")[1], span_of(timeline, "c")[0]) == pytest.approx((8.3, 23.1), abs=0.01)


@pytest.mark.parametrize("seed", range(25))
def test_any_steps_pins_and_accepted_steps_give_a_well_formed_timeline(seed):
    random = np.random.default_rng(seed)
    tried = performed(random.choice(list("abcdefxy"), random.integers(1, 9)), noise=random.uniform(0, 3))
    bounds = np.sort(random.uniform(0, 60, random.integers(2, 12))).tolist()
    steps = [DemoStep(*span, f"{span}") for span in pairwise(bounds)]
    pins = [Pin(random.uniform(0, tried.duration), random.uniform(0, 60)) for _ in range(random.integers(6))]
    spans = np.sort(random.uniform(0, tried.duration, 2 * random.integers(4))).reshape(-1, 2).tolist()
    accepted = [Step("ok", *span, *np.sort(random.uniform(0, 60, 2)).tolist(), 0, "mine") for span in spans]
    timeline = aligned(tried, steps=steps, pins=pins, accepted=accepted)
    assert set(accepted) <= set(timeline.steps)
    assert accepted or {step.text for step in steps} <= {step.text for step in timeline.steps}


@pytest.mark.parametrize("rows", [np.ones((1, 4)), np.ones((50, 4)), np.eye(4)[:2], np.eye(4) * 1e4, np.eye(4) * 1e-9])
@pytest.mark.parametrize("texts", [(), ["one"], list("abcdefghij")])
def test_features_that_say_next_to_nothing_still_give_a_timeline(rows, texts):
    video, detector = Features(10, {"rows": rows.astype(np.float32)}), ZeroShot()
    steps = detector.find_steps(video, texts)
    assert not texts or [step.text for step in steps] == texts
    assert len(well_formed(detector.compare(video, video, steps), video, video).steps) >= len(steps) > 0


def test_a_demonstrations_own_steps_are_cut_where_the_work_changes():
    starts = [step.start for step in ZeroShot().find_steps(performed("abcdefg", seconds=20))]
    assert starts == pytest.approx(range(0, 140, 20), abs=1)


def test_too_many_steps_are_refused():
    with pytest.raises(ModelError, match="200 steps, not 201"):
        ZeroShot().find_steps(performed("ab"), ["step"] * 201)


@pytest.mark.soak
def test_three_hours_of_200_steps_are_compared_within_two_gigabytes():
    letters = [chr(1000 + number) for number in range(200)]
    shown, tried = performed(letters, 0, seconds=54), performed(letters[:90] + letters[91:], seconds=54)
    steps = [DemoStep(54 * number, 54 * number + 54, letter) for number, letter in enumerate(letters)]
    tracemalloc.start()
    found = errors(ZeroShot().compare(shown, tried, steps))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found == {letters[90]: "missed"}
    assert peak < 2 << 30


@pytest.mark.parametrize("seed", range(8))
def test_pins_that_cross_at_random_are_followed(seed):
    letters, random = "abcdefghijklmnopqrst", np.random.default_rng(seed)
    shown, tried, pinned = performed(letters, 0), performed(letters), random.permutation(len(letters))[:6]
    times = SECONDS * random.permutation(len(letters))[:6] + 5.0
    pins = [Pin(time, SECONDS * number + 5.0) for time, number in zip(times, pinned, strict=True)]
    timeline = well_formed(align("", shown, tried, steps_of(letters), Guidance(pins)), shown, tried)
    by_text = {step.text: step for step in timeline.steps}
    for pin, number in zip(pins, pinned, strict=True):
        assert by_text[letters[number]].start <= pin.time < by_text[letters[number]].end


def test_a_step_whose_only_stretch_was_accepted_as_extra_is_missed():
    shown, tried, extra = performed("abcde", 0), performed("abcde"), Step("extra", 20, 30, None, None, 1, "")
    timeline = well_formed(align("", shown, tried, steps_of("abcde"), Guidance(accepted=[extra])), shown, tried)
    assert [step.text for step in timeline.steps if step.kind == "missed"] == ["c"]
