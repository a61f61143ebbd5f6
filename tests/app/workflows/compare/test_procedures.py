"""A demonstration's steps, with the real detector. Each letter of a video's name is a step of three seconds."""

import random
from contextlib import suppress
from itertools import pairwise

import pytest

from app.errors import UserError
from app.formats.step_lists import read_step_list
from app.project.segments import TOUCHING
from app.workflows.compare import display, library, procedures, segments, step_names
from app.workflows.compare.procedures import Row
from app.workflows.exporting import export
from app.workflows.importing import Importer
from app.workflows.runtime.workspace import Workspace
from model_zoo.imitation import KINDS
from tests.procedures import Cook, spelt

pytestmark = pytest.mark.usefixtures("lettered")


def test_typed_steps_are_placed_shared_and_undone(workspace, tmp_path):
    cook = Cook(workspace, tmp_path, "abcd", "abdc", typed=False)
    other, found = cook.beside("acd"), cook.procedure()
    assert (found.author, found.revision) == ("zeroshot (letters)", None)
    notes = cook.give("crack\nwhisk\nsalt\npepper")
    assert notes == ["The detector placed 4 steps that had no time."]
    assert [step.span for step in cook.procedure().steps] == [(0, 3), (3, 6), (6, 9), (9, 12)]
    assert list(other.kinds()) == ["crack", "whisk", "salt", "pepper"] and other.step("pepper").span[
        0
    ] == pytest.approx(6, abs=0.6)
    assert f"4 steps by {workspace.author}" in other.shown()["drew_on"]
    assert cook.do("undo").notice == "Undid the change of the procedure."
    assert other.procedure() == found and "whisk" not in [each.text for each in other.segments()]
    cook.do("redo")
    assert other.segments()[1].text == "whisk"


@pytest.mark.parametrize(
    ("orders", "imitation", "is_allowed"),
    [
        ("after after after after", "abdc", False),
        ("after after after any", "abdc", True),
        ("after after any any", "adcb", True),
        ("after after any any", "badc", False),
        ("after after any after", "abdc", False),
        ("after after after 1", "adbc", True),
        ("after after after 1", "dabc", False),
    ],
)
def test_the_forms_orders_decide_what_is_an_error(workspace, tmp_path, orders, imitation, is_allowed):
    cook = Cook(workspace, tmp_path, "abcd", imitation)
    rows = [
        row.model_copy(update={"order": "only", "needs": order} if order.isdigit() else {"order": order})
        for row, order in zip(cook.rows(), orders.split(), strict=True)
    ]
    cook.give(rows)
    assert ("out_of_order" not in cook.kinds().values()) == is_allowed
    for format in ("csv", "vtt"):
        (file := tmp_path / "steps").write_bytes(procedures.download(workspace, cook.id, format)[1])
        assert procedures.read(file).rows == cook.rows() == rows


def test_one_action_allows_an_order_for_every_imitation(workspace, tmp_path):
    cook = Cook(workspace, tmp_path, "abcde", "acdbe")
    other = cook.beside("acbde")
    cook.do("pin", times=(10, 4))
    for times in ((4, 7), (7, 4)):
        other.do("pin", times=times)
    assert cook.kinds()["b"] == "out_of_order" and "out_of_order" in other.kinds().values()
    cook.do("accept", cook.step("b").id)
    cook.do("allow", cook.step("b").id)
    assert {*cook.kinds().values(), *other.kinds().values()} == {"ok"}
    assert [(row.order, row.needs) for row in cook.rows()][2:] == [("any", ""), ("only", "3"), ("after", "")]
    with pytest.raises(UserError, match="already allows"):
        cook.do("allow", cook.step("b").id)


def test_a_comparison_with_only_typed_steps_is_still_analysed_unasked(workspace, tmp_path, lettered):
    (key,) = library.create(workspace, spelt(tmp_path, "ab"), [spelt(tmp_path, "abb")])
    procedures.give(workspace, key, read_step_list("0:00 a\n0:03 b"))
    workspace.jobs.wait()
    shown = display.open_comparison(workspace, key)
    assert [(step["text"], step["span"]) for step in shown["steps"]] == [("a", None), ("b", None)]
    assert shown["needs_analysis"] and not workspace.jobs.recent()[-1].result and not lettered._encoder.seen


def test_a_boundary_and_a_name_change_everywhere_and_accept_nothing(workspace, tmp_path):
    cook = Cook(workspace, tmp_path, "abc", "abc")
    finished = cook.beside("aabc")
    finished.accept_all()
    spans = [each.span for each in finished.segments()]
    cook.do("move", cook.step("a").id, side="demo_span", edge=1, times=(4, 0))
    cook.do("text", cook.step("b").id, text="beat")
    assert not any(each.accepted for each in cook.segments())
    shown = [(each.text, each.demo_span, each.accepted) for each in finished.segments() if each.demo_span]
    assert shown == [("a", (0, 4), True), ("beat", (4, 6), True), ("c", (6, 9), True)]
    cook.give("0:00-0:01 a\n0:04-0:06 beat\n0:06-0:09 c")
    assert finished.step("a").demo_span == (0, 1) and [each.span for each in finished.segments()] == spans


@pytest.mark.parametrize("change", ["split", "merge", "delete", "replace"])
def test_accepted_work_outlives_its_step(workspace, tmp_path, change):
    cook = Cook(workspace, tmp_path, "abcd", "abcd")
    other = cook.beside("abcd-")
    for text in "bc":
        other.do("kind", other.step(text).id, verdict="wrong")
    before = [each for each in other.segments() if each.accepted]
    if change == "replace":
        cook.give("0:00-0:01 begin\n0:01-0:12 do the rest")
    else:
        cook.do(change, cook.step("b").id, side="demo_span", times=(4.5, 4.5))
    assert len(cook.procedure().steps) == {"split": 5, "merge": 3, "delete": 3, "replace": 2}[change]
    assert [each for each in other.segments() if each.accepted] == before
    require_sound(other)


def test_a_group_stays_one_when_its_steps_are_split_or_deleted(workspace, tmp_path):
    cook = Cook(workspace, tmp_path, "abcde", "abcde")
    cook.give("0:00 a\n0:03 b\n0:06 c (after 1)\n0:09 d (after 1)\n0:12 e (after 3)")
    cook.do("split", cook.step("c").id, side="demo_span", times=(7, 7))
    cook.do("delete", cook.step("b").id)
    rows = [(row.text, row.order, row.needs) for row in cook.rows()]
    assert rows == [("a", "after", ""), ("c", "after", ""), ("c", "any", ""), ("d", "any", ""), ("e", "only", "2, 3")]


def test_an_order_is_said_in_the_fewest_words_and_outlives_a_step_between(workspace, tmp_path):
    cook = Cook(workspace, tmp_path, "abcde", "abcde")
    cook.give("0:00 a\n0:03 b (after 1)\n0:06 c (after 2)\n0:09 d (after none)\n0:12 e (after 1-3)")
    assert [(row.order, row.needs) for row in cook.rows()] == [("after", "")] * 3 + [("only", ""), ("any", "")]
    cook.give("0:00 a\n0:03 b\n0:06 c\n0:09 d\n0:12 e (after 1, 2)")
    assert cook.rows()[-1].needs == "2"
    cook.do("delete", cook.step("b").id)
    assert cook.rows()[-1].needs == "1"


def test_undo_leaves_a_procedure_that_was_changed_since_beside_another_imitation(workspace, tmp_path):
    cook = Cook(workspace, tmp_path, "abc", "abc")
    other = cook.beside("acb")
    cook.do("text", cook.step("a").id, text="first")
    other.do("text", other.step("b").id, text="second")
    assert "The procedure stays" in cook.do("undo").notice
    assert [row.text for row in cook.rows()] == ["first", "second", "c"]


def test_a_models_names_are_no_step_to_undo_and_yield_to_a_persons(workspace, tmp_path):
    cook = Cook(workspace, tmp_path, "abc", "abc")
    cook.give([Row(start=start) for start in "036"])
    first, second, third = step_names.unnamed(workspace, 1)
    before = cook.shown()
    cook.do("text", cook.step("Step 1").id, text="mine")
    for step in (first, second):
        step_names.put_name(workspace, 1, step.id, "whisk the eggs", "namer")
    cook.do("accept", cook.step("whisk the eggs").id, seen=before["revision"])
    shown = [(step["text"], step["named_by"]) for step in cook.shown()["steps"]]
    assert shown == [("mine", None), ("whisk the eggs", "namer"), ("Step 3", None)]
    assert step_names.unnamed(workspace, 1) == [third] and "by namer" in display.open_procedure(workspace, 1)["credit"]
    assert [cook.do("undo").notice for _ in "ab"] == ["Undid the accept.", "Undid the change of text."]
    assert [each.text for each in cook.segments()] == ["whisk the eggs", "whisk the eggs", "Step 3"]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (Row(start="soon"), "Step 2: 'soon' is not a time"),
        (Row(start="1:00"), "Step 2: the step starts at 60 s"),
        (Row(start="3", order="only", needs="7"), "no such step"),
        (Row(start="3", order="only", needs="2"), "circle"),
    ],
)
def test_a_bad_row_is_named_and_changes_nothing(workspace, tmp_path, row, message):
    cook = Cook(workspace, tmp_path, "abc", "abc")
    before = cook.shown()
    with pytest.raises(UserError, match=message):
        cook.give([Row(start="0"), row])
    assert cook.shown() == before


def test_exports_carry_the_procedure_and_pins_or_say_so(workspace, tmp_path):
    cook = Cook(workspace, tmp_path, "abcd", "acb")
    cook.give("0:00 a\n0:03 b\n0:06 c (after 1)\n0:09")
    step_names.put_name(workspace, 1, cook.procedure().steps[3].id, "serve", "namer")
    cook.do("pin", times=(1, 2))
    cook.accept_all()
    said = export(workspace, tmp_path / "reports", "timelines").lines()
    assert "Only the reports show the pins of 1 timeline. A backup or an EgoMe export keeps them." in said
    listed = read_step_list((tmp_path / "reports/procedures/acb.csv").read_bytes())
    assert listed.placed(12)[0] == cook.procedure().demo_steps(with_names=True)
    assert (
        "Other tools do not see which orders are allowed in 1 pair."
        in export(workspace, tmp_path / "out", "egome").lines()
    )
    assert Importer(workspace).from_path(tmp_path / "out").unchanged == 1
    with Workspace(tmp_path / "other") as other:
        assert not Importer(other).from_path(tmp_path / "out").failures
        assert display.open_procedure(other, 1)["rows"] == cook.rows()
        theirs, own = display.open_comparison(other, 1), cook.shown()
    assert theirs["pins"] == own["pins"]
    assert [(s["number"], s["evidence"]) for s in theirs["steps"]] == [
        (s["number"], s["evidence"]) for s in own["steps"]
    ]


def require_sound(cook):
    timeline, steps = cook.segments(), cook.procedure().steps
    assert len({each.id for each in timeline}) == len(timeline)
    joined = [each.step_id for each in timeline if each.step_id in {step.id for step in steps}]
    assert len(set(joined)) == len(joined)
    for spans in (
        [step.span for step in steps],
        *([span for span, _ in segments.along(timeline, side)] for side in segments.SIDES),
    ):
        assert all(a <= b + TOUCHING for a, b in pairwise([0, *(time for span in spans for time in span)]))


@pytest.mark.parametrize("seed", range(3))
def test_whatever_is_done_beside_one_imitation_undoes_and_spares_the_others_work(workspace, tmp_path, seed):
    rng, cook = random.Random(seed), Cook(workspace, tmp_path, "abcd", "acbx")
    other = cook.beside("abd")
    for text in "ad":
        other.do("accept", other.step(text).id)
    accepted, states = [(each.kind, each.span) for each in other.segments() if each.accepted], []
    for _ in range(20):
        kind = rng.choice(
            ["move", "place", "split", "merge", "add", "delete", "kind", "text", "accept", "pin", "allow"]
        )
        fields = {"times": (rng.uniform(0, 12), rng.uniform(0, 12)), "side": rng.choice(segments.SIDES)}
        before, count = (cook.segments(), cook.procedure(), cook.shown()["pins"]), len(cook.shown()["history"])
        with suppress(UserError):
            cook.do(
                kind, rng.choice(before[0]).id, edge=rng.randrange(2), verdict=rng.choice(KINDS), text="é", **fields
            )
        states += [before] * (len(cook.shown()["history"]) - count)
        for each in (cook, other):
            require_sound(each)
        assert [(each.kind, each.span) for each in other.segments() if each.accepted] == accepted
    for state in reversed(states):
        cook.do("undo")
        assert (cook.segments(), cook.procedure(), cook.shown()["pins"]) == state
