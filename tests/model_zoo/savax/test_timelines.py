from dataclasses import replace

import numpy as np
import pytest
import torch

from benchmarks.savax_learning import SMALL
from model_zoo import ModelError, savax
from model_zoo.imitation import ERRORS, Features, Guidance, Pin, Step
from model_zoo.imitation.alignment.aligner import align
from model_zoo.savax import checkpoint
from model_zoo.savax import detector as detector_module
from model_zoo.savax.card import Card, EncoderRecord, Validation
from model_zoo.savax.records import Guess
from model_zoo.savax.relations import relate
from model_zoo.savax.settings import ALIGNED
from model_zoo.savax.step_network import StepNetwork
from model_zoo.savax.timelines import _uncovered, best_guess
from tests.model_zoo.savax.performances import WIDTH, perform

SHOWN, STEPS = perform(range(6), seed=0)
LENIENT, STRICT = 1 - 1e-4, 1e-4
FORMS = {"paper": SMALL.model_copy(update={"queries": 20}), "aligned": ALIGNED}


def load(folder, form, threshold=LENIENT, validation=None):
    """The weights are random, so the threshold decides the verdicts."""
    torch.manual_seed(0)
    settings = FORMS[form].model_copy(update={"feature_width": WIDTH, "words": 2})
    limits = {"step_threshold": threshold, "video_threshold": LENIENT, "validation": validation}
    card = Card(settings=settings, encoder=EncoderRecord(kind="files"), vocabulary=["stir", "UNK"], **limits)
    checkpoint.write(folder, card, checkpoint.build(settings))
    return savax.load(folder, "cpu")


def layout(timeline):
    return [(step.kind, step.start, step.end, step.demo_start) for step in timeline.steps], timeline.demo_times


def kinds(timeline):
    return {step.text: step.kind for step in timeline.steps}


@pytest.mark.parametrize("form", FORMS)
def test_the_steps_are_the_alignments_and_a_missed_one_shows(tmp_path, form):
    tried, _ = perform(range(5), seed=1)
    timeline = load(tmp_path, form).compare(SHOWN, tried, STEPS)
    assert kinds(timeline) == {step.text: "missed" if step is STEPS[5] else "ok" for step in STEPS}
    assert layout(timeline) == layout(align("", SHOWN, tried, STEPS))
    assert timeline.error_score >= 0.5
    assert "The alignment found the steps" in timeline.note
    assert bool(timeline.kept) == (form == "paper")


@pytest.mark.parametrize("form", FORMS)
def test_a_flagged_step_says_who_flagged_it_and_an_accepted_one_is_left_alone(tmp_path, form):
    tried, done = perform(range(6), seed=1)
    accepted = Step("ok", done[0].start, done[0].end, STEPS[0].start, STEPS[0].end, 0, "mine")
    timeline = load(tmp_path, form, STRICT).compare(SHOWN, tried, STEPS, Guidance(accepted=[accepted]))
    assert timeline.steps[0] == accepted
    assert len(timeline.steps) == 6
    for step in timeline.steps[1:]:
        assert step.kind == "wrong"
        assert step.evidence.reason.startswith("SAVA-X") and f"{step.error_score:.2f}" in step.evidence.reason
        assert step.start <= step.evidence.time <= step.end
        assert step.demo_start <= step.evidence.demo_time <= step.demo_end
        assert np.interp((step.start + step.end) / 2, timeline.times, timeline.errors) >= 0.5


@pytest.mark.parametrize("form", FORMS)
def test_allowed_orders_and_pins_are_followed(tmp_path, form):
    detector, (swapped, _) = load(tmp_path, form), perform([0, 1, 4, 2, 3, 5], seed=1)
    in_order = detector.compare(SHOWN, swapped, STEPS)
    assert set(kinds(in_order).values()) & set(ERRORS)
    assert layout(in_order) == layout(align("", SHOWN, swapped, STEPS))
    free = [replace(step, after=()) for step in STEPS]
    assert not set(kinds(detector.compare(SHOWN, swapped, free)).values()) & set(ERRORS)
    pinned = detector.compare(SHOWN, swapped, free, Guidance([Pin(3, STEPS[5].start + 3)]))
    assert [step.text for step in pinned.steps if step.start is not None and step.start <= 3 < step.end] == ["step 5"]


@pytest.mark.parametrize(("form", "words"), [("paper", {"stir", "UNK"}), ("aligned", {"Step", *"23456"})])
def test_only_steps_with_no_text_are_named(tmp_path, form, words):
    detector, (tried, _) = load(tmp_path, form), perform(range(6), seed=1)
    if form == "paper":
        detector.network.captioner.logit.bias.data[0] = -99  # A caption that never ends is never empty.
    first, *others = detector.compare(SHOWN, tried, [STEPS[0], *(replace(step, text="") for step in STEPS[1:])]).steps
    assert first.text == "step 0"
    assert all(step.text and set(step.text.rstrip(".").split()) <= words for step in others)


def test_a_reason_quotes_no_guessed_name_which_it_would_outlive(tmp_path):
    swapped, _ = perform([0, 1, 3, 2, 4, 5], seed=1)
    timeline = load(tmp_path, "aligned").compare(SHOWN, swapped, [replace(step, text="") for step in STEPS])
    reasons = [step.evidence.reason for step in timeline.steps if step.kind == "out_of_order"]
    assert reasons and all("the step shown at" in reason for reason in reasons)


def test_the_papers_form_shows_its_own_steps_only_if_it_is_proven_and_the_alignment_is_lost(tmp_path, monkeypatch):
    def lost(*arguments):
        found = align(*arguments)
        return replace(found, steps=[replace(step, kind="uncertain") for step in found.steps])

    tried, _ = perform(range(6), seed=1)
    monkeypatch.setattr(detector_module, "align", lost)
    timeline = load(tmp_path, "paper").compare(SHOWN, tried)
    assert "these are SAVA-X's own" in timeline.note
    assert {step.kind for step in timeline.steps} == {"ok"}
    assert all(step.demo_end == pytest.approx(step.end * SHOWN.duration / tried.duration) for step in timeline.steps)
    assert set(kinds(load(tmp_path, "paper").compare(SHOWN, tried, STEPS)).values()) == {"uncertain"}

    unproven = load(tmp_path, "paper", validation=Validation(error_steps=12, mean_auprc=0.2, chance=0.18))
    timeline = unproven.compare(SHOWN, tried)
    assert set(kinds(timeline).values()) == {"uncertain"}
    assert "better than chance: its validation's error AUPRC was 20%, against 18% by chance" in timeline.note


def test_the_papers_form_thins_long_features_and_says_which_moments_it_kept(tmp_path):
    detector, (tried, _) = load(tmp_path, "paper"), perform(range(6), seed=1, seconds=100)
    timeline = detector.compare(SHOWN, tried, STEPS)
    assert (len(timeline.kept), len(timeline.demo_kept)) == (180, round(0.9 * SHOWN.duration))
    assert 0.9 * tried.duration < timeline.kept[-1] < tried.duration
    with pytest.raises(ModelError, match=r"768 wide, but savax .* reads 32"):
        detector.compare(SHOWN, Features(9, {"rows": np.ones((9, 768), np.float32)}))


def answering(done, shown):
    return [Step("ok", a.start, a.end, b.start, b.end, 0, "") for a, b in zip(done, shown, strict=True)]


def test_relations_do_not_depend_on_what_is_shown_nor_on_the_room():
    tried, done = perform(range(6), seed=1, wrong=[2])
    turn = np.linalg.qr(np.random.default_rng(0).standard_normal((WIDTH, WIDTH)))[0].astype(np.float32)
    others = [Features(each.duration, {"rows": each.rows @ turn + room}) for each, room in ((SHOWN, 3), (tried, -1))]
    own, turned = relate(SHOWN, tried, answering(done, STEPS)), relate(*others, answering(done, STEPS))
    np.testing.assert_allclose(own.imitation, turned.imitation, atol=1e-3)
    assert own.imitation[:, :, 0].mean(1).argmin() == 2


def test_every_step_of_three_hours_is_scored_and_a_window_scores_alike_in_any_batch():
    (shown, steps), (tried, done) = (perform(range(150), seed, seconds=70) for seed in (0, 1))
    relations, network = relate(shown, tried, answering(done, steps)), StepNetwork(ALIGNED).eval()
    assert len(set(network.error_scores(relations))) == 150
    few, many = relations[np.arange(3)], relations[np.arange(20)]
    torch.testing.assert_close(network([few, many])[:3], network([few]), atol=1e-5, rtol=0)


def test_a_step_takes_the_guess_that_fits_it_or_none():
    whole, near, unsure = Guess(0, 60, 0), Guess(9, 19, 0, confidence=0.8), Guess(10, 20, 0, confidence=0.1)
    step = Step("ok", 10, 20, 0, 1, 0, "")
    assert best_guess([whole, near, unsure], step) == near
    assert best_guess([Guess(20, 30, 0), Guess(0, 5, 0)], step) is None


def test_the_surer_of_overlapping_guesses_is_shown():
    wide, inner, hidden = (
        Guess(0, 10, 0, confidence=0.6),
        Guess(2, 4, 0, confidence=0.9),
        Guess(5, 6, 0, confidence=0.1),
    )
    assert _uncovered([wide, inner, hidden], 0.1) == [(2, 4, inner), (4, 10, wide)]
