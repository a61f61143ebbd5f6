"""Pins, accepted steps and examples guide the detector, and its evidence is shown while it is true."""

import csv
import io
import threading
from dataclasses import replace

import pytest

from app.errors import UserError
from app.workflows import compare
from app.workflows.compare import analysis, display, edits, evidence, guidance, library, memory, realignment, report
from app.workflows.runtime.workspace import Workspace
from model_zoo.imitation import Evidence, Pin
from model_zoo.imitation.verdicts.differences import Outlines
from model_zoo.runtime.priority import give_way
from tests.procedures import SPILT, STEPS, Cook, Reviewer, spelt

OPEN, STIR, POUR, WIPE = 1, 2, 3, 4


@pytest.fixture
def person(workspace, tmp_path, scripted):
    return Reviewer(workspace, tmp_path)


def is_in(time, segment):
    return bool(segment.span) and segment.span[0] <= time < segment.span[1]


def test_a_pin_realigns_in_one_step_to_undo_and_outlives_a_restart(workspace, tmp_path, lettered, monkeypatch):
    cook = Cook(workspace, tmp_path, "abcd", "axcd")
    before, chart = cook.segments(), cook.shown()["figure"]
    assert not is_in(10, cook.step("b"))
    # Neither a video nor a file of features is read.
    monkeypatch.setattr(compare, "cached_features", None)
    cook.do("pin", times=(10, 4))
    after = cook.segments()
    assert is_in(10, cook.step("b")) and not any(each.accepted for each in after)
    assert cook.step("b").id == next(each.id for each in before if each.text == "b")
    assert "1 pin" in cook.shown()["drew_on"] and cook.shown()["figure"]["data"] != chart["data"]
    for given in ({"time": 10}, {"demo_time": 4}):
        moment = display.show(workspace, display.PlayerRequest(comparison_id=cook.id, side=32, **given))
        assert moment.times == {"span": 10, "demo_span": 4}
    assert cook.do("undo").notice == "Undid the pin."
    assert (cook.segments(), cook.shown()["pins"], cook.shown()["figure"]) == (before, (), chart)
    cook.do("redo")
    with Workspace(workspace.project.folder) as again:
        assert display.open_comparison(again, cook.id)["pins"] == (Pin(10, 4),)
    assert cook.segments() == after
    cook.do("unpin", times=(10, 0))
    assert [each.span for each in cook.segments()] == [each.span for each in before]


def test_a_pin_does_not_wait_for_a_long_job(workspace, tmp_path, lettered):
    cook = Cook(workspace, tmp_path, "abc", "abc")

    def work(_):
        while not threading.Event().wait(0.01):
            give_way()

    long = workspace.jobs.start("Long", work)
    edits.apply(workspace, edits.Edit(token="pin", comparison_id=cook.id, kind="pin", times=(1, 4)))
    for job in set(workspace.jobs.running()) - {long}:
        job.wait()
    assert is_in(1, cook.step("b")) and long.ended is None


def test_pins_never_contradict_accepted_steps(person):
    person.do("accept", OPEN)
    with pytest.raises(UserError, match="contradicts the accepted step “open the jar”"):
        person.do("pin", times=(1, 4))
    for times in ((4, 4), (4.1, 5), (99, 2.5)):
        person.do("pin", times=times)
    assert person.shown()["pins"] == (Pin(4.1, 5), Pin(8, 2.5))
    person.do("accept", STIR)
    assert person.shown()["pins"] == (Pin(4.1, 5),)


def test_a_pin_says_so_when_the_videos_have_to_be_read_again(person, workspace, scripted):
    scripted.encoding = "another"
    person.do("accept", OPEN)
    assert not any(job.result for job in workspace.jobs.recent())
    person.do("pin", times=(4, 4))
    assert "Press Analyse" in workspace.jobs.recent()[-1].result
    analysis.analyse(workspace, person.id)
    assert scripted.guidance[-1].pins == (Pin(4, 4),)


def test_one_action_says_which_step_a_stretch_is_and_the_rest_follows(workspace, tmp_path, lettered):
    cook = Cook(workspace, tmp_path, "abcd", "acbd")
    cook.do("accept", cook.step("a").id)
    cook.do("place", cook.step("d").id, times=(9, 6))
    assert (cook.step("d").span, cook.step("d").kind, cook.step("d").accepted) == ((6, 9), "ok", True)
    assert not is_in(7, cook.step("b"))
    cook.do("place", cook.step("b").id, times=(9, 12))
    assert cook.step("b").kind == "out_of_order"
    cook.do("place", cook.step("c").id, times=(0, 3))
    assert not cook.step("a").accepted and not is_in(1, cook.step("a"))


def test_the_suggestion_that_a_person_has_gone_on_to_stays_put(person, monkeypatch, scripted):
    moved = [*STEPS[:2], replace(STEPS[2], start=4), replace(STEPS[3], end=7.5)]
    monkeypatch.setattr("tests.procedures.STEPS", moved)
    person.do("accept", OPEN, held=POUR)
    assert [(each.id, each.span) for each in person.segments()[2:]] == [(POUR, (3, 6)), (WIPE, (6, 7.5))]
    assert "1 accepted step." in person.shown()["drew_on"]


def test_a_deleted_suggestion_comes_back_only_when_asked_for(person, workspace):
    person.do("delete", WIPE)
    person.do("accept", OPEN)
    assert len(person.segments()) == 3
    analysis.analyse(workspace, person.id)
    assert len(person.segments()) == 4


def test_a_pin_is_asked_for_in_the_middle_of_the_longest_doubt(workspace, tmp_path, scripted, monkeypatch):
    unsure = [replace(STEPS[0], kind="uncertain", start=n, end=n + 1, demo_start=n, demo_end=n + 1) for n in range(6)]
    monkeypatch.setattr("tests.procedures.STEPS", [unsure[0], replace(unsure[1], kind="ok"), *unsure[2:5]])
    person = Reviewer(workspace, tmp_path)
    assert person.shown()["most_doubtful"] == 4
    person.do("pin", times=(3.5, 3.5))
    assert person.shown()["most_doubtful"] == 1


def test_a_corrected_timeline_teaches_the_next_at_once(workspace, tmp_path, lettered):
    cook = Cook(workspace, tmp_path, "abcd", "axyd")
    other = cook.beside("aaxyd")
    before = other.step("b")
    for text, times in (("c", (3, 6)), ("b", (6, 9))):
        cook.do("place", cook.step(text).id, times=times)
    cook.accept_all()
    encoded = len(lettered._encoder.seen)
    realignment.catch_up(workspace, other.id)
    workspace.jobs.wait()
    assert is_in(10, other.step("b")) and not is_in(10, before)
    assert other.shown()["drew_on"].endswith("1 example (axyd).")
    assert len(lettered._encoder.seen) == encoded and not other.shown()["undo"]


def test_an_analysis_reads_the_examples_whose_features_are_not_kept(workspace, tmp_path, lettered):
    cook = Cook(workspace, tmp_path, "abcd", "axyd")
    other = cook.beside("aaxyd")
    cook.accept_all()
    lettered.encoding = "another encoder"
    analysis.start(workspace, [other.id]).wait()
    assert lettered._encoder.seen[-3:] == ["abcd", "aaxyd", "axyd"], "the timeline comes first"
    assert other.shown()["drew_on"].endswith("1 example (axyd).")


def test_examples_are_bounded_and_never_held_out_takes(workspace, tmp_path, scripted, monkeypatch):
    monkeypatch.setattr(guidance, "MOST_EXAMPLES", 2)
    person = Reviewer(workspace, tmp_path)
    others = [Reviewer(workspace, tmp_path, name, (1, spelt(tmp_path, name))) for name in ("old", "new", "bit", "val")]
    for other in others:
        other.do("accept", OPEN) if other is others[2] else other.accept_all()
    with workspace.project.write() as writer:
        writer.update_take(others[3].shown()["videos"]["span"]["take_id"], split="val")
    assert "held out for val" in others[3].shown()["standing"]
    analysis.analyse(workspace, person.id)
    assert person.shown()["drew_on"].endswith("2 examples (new, old).")
    library.remove(workspace, others[1].id)
    next(workspace.project.media.rglob("old.mp4")).unlink()
    analysis.analyse(workspace, person.id)
    assert [len(example.steps) for example in scripted.guidance[-1].examples] == [1]
    assert person.shown()["drew_on"].endswith("1 example (bit). Left out: 1 example whose video has not been read.")


def test_a_further_demonstration_has_no_wrong_step(person, workspace, tmp_path):
    (person.id,) = library.create(workspace, 1, [spelt(tmp_path, "again")], demonstrate=True)
    analysis.analyse(workspace, person.id)
    assert [kind for kind, *_ in person.outline()] == ["ok", "missed", "ok", "extra"]
    assert not any(person.shown()["figure"]["data"][0]["y"])
    person.accept_all()
    assert display.open_procedure(workspace, 1)["examples"][0]["state"] == "further demonstration"


def test_features_that_cannot_be_kept_serve_pins_but_are_read_again_for_an_analysis(workspace, tmp_path, lettered):
    lettered.encoding = ""
    cook = Cook(workspace, tmp_path, "abc", "acb")
    cook.do("pin", times=(1, 1))
    assert lettered._encoder.seen == ["abc", "acb"]
    analysis.analyse(workspace, cook.id)
    assert lettered._encoder.seen == ["abc", "acb"] * 2


def test_features_in_memory_are_bounded(workspace, tmp_path, lettered, monkeypatch):
    monkeypatch.setattr(memory._features, "max_bytes", 1)
    cook = Cook(workspace, tmp_path, "abc", "acb")
    cook.do("pin", times=(1, 4))
    assert is_in(1, cook.step("b")) and lettered._encoder.seen == ["abc", "acb"]
    assert memory._features.nbytes == 18 * 32 * 4


@pytest.mark.parametrize(
    ("kind", "fields", "holds"),
    [
        ("accept", {}, True),
        ("text", {"text": "tip"}, True),
        ("kind", {"verdict": "wrong"}, True),
        ("accept", {"threshold": 0.7}, False),
        ("kind", {"verdict": "out_of_order"}, False),
        ("move", {"edge": 1, "times": (4.5, 0)}, False),
        ("split", {"times": (4, 4)}, False),
        ("place", {"times": (0, 2)}, False),
    ],
)
def test_evidence_lasts_as_long_as_it_is_true(person, workspace, kind, fields, holds):
    person.do(kind, POUR, **fields)
    rows = csv.DictReader(io.StringIO(report.download(workspace, person.id, "csv", 0.5)[1].decode("utf-8-sig")))
    assert (SPILT.reason in [row["reason"] for row in rows]) == holds
    assert any(step["evidence"] for step in person.shown()["steps"]) == holds


def test_evidence_goes_when_the_procedure_makes_it_untrue(workspace, tmp_path, lettered):
    cook = Cook(workspace, tmp_path, "abcde", "acdb")
    cook.do("pin", times=(10, 4))
    cook.accept_all()
    other = cook.beside("abcde")
    assert "must come first" in cook.step("b").evidence.reason and cook.step("e").evidence
    other.give("0:00 a\n0:03 b\n0:06 c (after 1)\n0:09 d (after 1)\n0:12-0:14 e")
    assert [(cook.step(text).kind, cook.step(text).evidence) for text in "be"] == [
        ("out_of_order", None),
        ("missed", None),
    ]


def test_a_repeats_reason_goes_when_the_step_that_it_repeats_was_not_done(workspace, tmp_path, scripted, monkeypatch):
    again = replace(STEPS[3], evidence=Evidence("It is done twice.", 6.5, 1))
    monkeypatch.setattr("tests.procedures.STEPS", [*STEPS[:3], again])
    person = Reviewer(workspace, tmp_path)
    person.accept_all()
    assert person.segments()[-1].evidence == again.evidence
    person.do("kind", OPEN, verdict="missed")
    assert person.segments()[-1].evidence is None


def test_the_report_and_the_page_outline_the_zoomed_moments(person, workspace, monkeypatch):
    def outline(_, picture, demo_picture):
        crops.append((picture.shape, demo_picture.shape))
        return Outlines([[(0, 0), (1, 0), (0.5, 1)]], [])

    crops = []
    monkeypatch.setattr(evidence, "differences_between", outline)
    about, found = evidence.outlines_of_step(workspace, person.id, POUR)
    assert (about, found.span, found.demo_span) == (SPILT, [[(0.5, 0.5), (1, 0.5), (0.75, 1)]], [])
    page, lenient = (report.download(workspace, person.id, "html", threshold)[1].decode() for threshold in (0.5, 0.7))
    assert SPILT.reason in page and "shown at 5.0 s" in page and '<polygon points="0.5000,0.5000 ' in page
    assert "Yellow outlines" in page and "Yellow outlines" not in lenient
    assert SPILT.reason not in lenient and "<polygon points" not in lenient
    with workspace.project.read() as reader:
        view = reader.view(1)
    assert crops == [((view.height // 2, view.width // 2, 3),) * 2]
