import json
import math
from dataclasses import asdict
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.errors import UserError
from app.formats.step_lists import MAX_BYTES, read_step_list, steps_to_cues, steps_to_lines, steps_to_table, to_list
from app.formats.timelines import steps_to_csv, steps_to_vtt
from model_zoo.imitation import DemoStep, Evidence, Step, Timeline

quick = settings(derandomize=True, deadline=None, max_examples=60, database=None)
TWO = [DemoStep(5, 12.5, "Whisk, then rest"), DemoStep(65, 90, "Sauté")]


def evenly(texts):
    return [DemoStep(100 * n / len(texts), 100 * (n + 1) / len(texts), text) for n, text in enumerate(texts)]


def placed(data, duration=100):
    return read_step_list(data).placed(duration, evenly)


@pytest.mark.parametrize(
    "data",
    [
        b'start,end,text\n5,12.5,"Whisk, then rest"\n65,90,Saut\xc3\xa9',
        "Start;End;Text\r\n5;12,5;Whisk, then rest\r\n;;\r\n65;90;Sauté\r\n".encode("utf-8-sig"),
        "text\tEND (s)\tstart_time\nSauté\t1:30\t01:05\n\nWhisk, then rest\t0:12.5\t0:00:05".encode("utf-16"),
        "sep=;\nMy recipe;;\nStep;Description;From;To;Who\n1;Whisk, then rest;5 s;12,5 s;Ana\n2; Sauté ;65;90;",
        "start, end, text\n5, 12.5, Whisk, then rest\n65, 90, Sauté",
        "5.000000\t12.500000\tWhisk, then rest\n65.000000\t90.000000\tSauté\n",
        "WEBVTT\n\nNOTE mine\n\na\n00:05.000 --> 00:12.500 align:start\n<v Ana>Whisk,\nthen rest\n\n"
        "00:01:05.000 --> 00:01:30.000\nSaut&eacute;",
        "1\n00:00:05,000 --> 00:00:12,500\nWhisk, then rest\n\n2\n00:01:05,000 --> 00:01:30,000\nSauté\n",
        "1. 0:05-0:12.5 Whisk, then rest\n\n2) [1:05 \u2013 1:30]: Sauté",
        "- 5 to 12,5 Whisk, then rest\n- 65-90 Sauté",
        "Whisk, then rest (0:05-0:12.5)\nSauté 1:05-1:30",
        json.dumps([asdict(step) for step in TWO]),
    ],
)
def test_a_list_reads_the_same_however_it_was_saved(data):
    assert placed(data) == (TWO, [])


def test_a_table_may_have_only_texts():
    assert placed('Text\n"Whisk, then\xa0rest"\nFry')[0] == evenly(["Whisk, then rest", "Fry"])


def test_a_step_with_no_end_lasts_until_the_next():
    assert placed("0:40 Fry\n0:00 Chop")[0] == [DemoStep(0, 40, "Chop"), DemoStep(40, 100, "Fry")]


def test_steps_with_no_times_are_found_in_the_video_and_keep_their_numbers():
    listed = read_step_list("2-3 eggs, beaten\nMicrowave for 1:30")
    steps, notes = listed.placed(100, evenly)
    assert not listed.is_timed
    assert steps == [DemoStep(0, 50, "2-3 eggs, beaten"), DemoStep(50, 100, "Microwave for 1:30")]
    assert notes == ["The detector placed 2 steps that had no time."]
    with pytest.raises(UserError, match="2 steps with no time"):
        listed.placed(100)


@pytest.mark.parametrize(
    ("typed", "spans"),
    [
        ("0:00-0:10 A\nB\nC\n0:30-0:40 D", [(0, 10), (10, 20), (20, 30), (30, 40)]),
        ("0:00 A\nB\n0:30-0:40 C", [(0, 15), (15, 30), (30, 40)]),
        ("A\n0:00-0:40 B", [(0, 20), (20, 40)]),
    ],
)
def test_a_step_with_no_time_stays_between_its_timed_neighbours(typed, spans):
    steps, _ = placed(typed)
    assert [(step.start, step.end) for step in steps] == spans
    assert [step.text for step in steps] == list("ABCD"[: len(spans)])


def test_the_allowed_orders_follow_their_steps_into_order_of_time():
    table = "start,end,text,after\n60,70,Serve,2-4\n0,10,Stir,\n20,30,Stir,none\n40,50,Salt,2.0"
    assert [(step.text, step.after) for step in placed(table)[0]] == [
        ("Stir", None),
        ("Stir", ()),
        ("Salt", (0,)),
        ("Serve", (0, 1, 2)),
    ]
    assert placed("10. Chop\n20. Salt (after none)\n30. Fry (After 10 and 20)")[0][2].after == (0, 1)


def test_a_step_that_the_video_leaves_out_is_named_and_hands_on_its_order():
    steps, notes = placed("start,end,text,after\n0,10,Chop,\n-1,-1,Rinse it well,1\n20,30,Fry,2")
    assert steps == [DemoStep(0, 10, "Chop"), DemoStep(20, 30, "Fry", (0,))]
    assert notes == ["Left out 1 step that the video does not show: 'Rinse it well'."]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("0,22,A\n20,40,B", [DemoStep(0, 20, "A"), DemoStep(20, 40, "B")]),
        ("0,60,A\n5,20,B", [DemoStep(5, 20, "B"), DemoStep(20, 60, "A", ())]),
        ("0,60,A\n40,50,B", [DemoStep(0, 40, "A"), DemoStep(40, 50, "B", ())]),
        ("0,60,A\n0,60,B", [DemoStep(0, 30, "A"), DemoStep(30, 60, "B", ())]),
    ],
)
def test_steps_that_overlap_are_shortened_and_may_come_in_either_order(rows, expected):
    steps, notes = placed(f"start,end,text\n{rows}")
    assert steps == expected
    assert "overlapped another: 'A' to" in notes[0]


@quick
@given(st.lists(st.tuples(st.integers(0, 12), st.integers(1, 12)), min_size=1, max_size=12))
def test_no_overlap_loses_a_step(spans):
    steps, _ = placed("\n".join(f"{start}-{start + length} step{n}" for n, (start, length) in enumerate(spans)))
    assert sorted(step.text for step in steps) == sorted(f"step{n}" for n in range(len(spans)))
    assert all(first.start < first.end <= second.start for first, second in pairwise(steps))


@quick
@given(
    st.lists(st.text("ab=+-@,;\"'<>&()é1: ", max_size=9) | st.just("Rest (after 1)"), min_size=1, max_size=5),
    st.data(),
    st.sampled_from([steps_to_table, steps_to_cues, steps_to_lines]),
)
def test_what_is_written_reads_back(texts, data, write):
    steps = []
    for n, text in enumerate(texts):
        after = data.draw(st.none() | st.sets(st.sampled_from(range(n)) if n else st.nothing()).map(sorted).map(tuple))
        steps.append(DemoStep(n * 61.25, n * 61.25 + 30, " ".join(text.split()).lstrip("' "), after))
    assert placed(write(steps), 400) == (steps, [])


TIMELINE = [
    Step("extra", 0, 4, None, None, 0.9, "Sneeze"),
    Step("out_of_order", 4, 9, 20, 30, 0.8, "=Fry", Evidence("It came first.", 5, 25)),
    Step("missed", None, None, 10, 20, 0.7, "Salt"),
    Step("ok", 9, 15, 0, 10, 0.1, "Chop: finely"),
]


@pytest.mark.parametrize(
    "data",
    [
        steps_to_csv(TIMELINE, [("accepted", "Ana")] * 4),
        json.dumps(asdict(Timeline("zeroshot", 0.9, TIMELINE, [], [], []))),
    ],
)
def test_an_exported_timeline_gives_the_demonstrations_steps(data):
    assert placed(data)[0] == [DemoStep(0, 10, "Chop: finely"), DemoStep(10, 20, "Salt"), DemoStep(20, 30, "=Fry")]
    assert [(step.kind, step.start) for step in read_step_list(data).timeline] == [(s.kind, s.start) for s in TIMELINE]


def test_exported_subtitles_give_the_imitations_steps_and_say_so():
    steps, notes = placed(steps_to_vtt(TIMELINE, ["accepted", "suggested"] * 2, 15))
    assert steps == [DemoStep(0, 4, "Sneeze"), DemoStep(4, 9, "=Fry"), DemoStep(9, 15, "Chop: finely")]
    assert "an imitation's times" in notes[0]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("", "has no steps"),
        ("start,end,text\n", "has no steps"),
        ("start,end,text\n0,soon,A", "Line 2: 'soon' is not a time"),
        ("start,end,text\n0,nan,A", "Line 2: 'nan' is not a time"),
        ("start,end,text\n\n9,3,A", "Line 3: the step from 9 s to 3 s must end later"),
        ("start,end,text\n,3,A", "an end, but no start"),
        ("start,end,text\n-2,3,A", "before the video does"),
        ("start,end,text\n1:05:00,1:10:00,A", "starts at 3900 s, but the video lasts 100 s"),
        ("start,end,text\n0,5,12,5,A", "Line 2 has more cells"),
        ('start,end,text\n0.5,"1,250",A', "Line 2: '1,250' is ambiguous"),
        ("start;end;text\n5;980;A\n1.100;1.250;B", "Line 3: '1.100' is ambiguous"),
        ('start,end,text\n0,5,"A\n5,9,B\n', "Line 3: unexpected end of data"),
        ("von;bis;was\n0;5;A", "no heading that is known"),
        ("start_frame,end_frame,text,id\n0,50,A,1", "no start in seconds"),
        ("start,end,text,after\n0,5,A,first", "Line 2: 'first' does not say which steps"),
        ("A (after 3)\nB", "step 3, but the list has no such step"),
        ("A (after 2)\nB (after 1)", "circle: 'A' after 'B' after 'A'\\.$"),
        ("A (after 1-9999)", "limit of 200 steps"),
        ("A (after 1)", "circle: 'A' after 'A'"),
        ("A (after 2)\nB", "circle.*write none to free it"),
        ('{"steps": [', "not valid JSON"),
        ('{"images": []}', 'no list of "steps"'),
        ("Sauté".encode("cp1252"), "not Unicode text"),
        (b"PK\x03\x04\x14\x00", "not text"),
        pytest.param("A\n" * 201, "limit of 200 steps", id="many"),
        pytest.param("A" * 2001, "limit of 2,000 characters", id="long"),
        pytest.param(b" " * (MAX_BYTES + 1), "limit of 4 MB", id="large"),
    ],
)
def test_a_faulty_list_gets_a_line_that_names_the_cause(data, message):
    with pytest.raises(UserError, match=message):
        placed(data)


@quick
@given(st.sampled_from([steps_to_table(TWO), steps_to_cues(TWO), steps_to_lines(TWO).encode()]), st.data())
def test_a_spoilt_list_is_read_or_refused(whole, data):
    cut = data.draw(st.integers(0, len(whole)))
    spoilt = whole[:cut] + data.draw(st.text('-:,;"\n09e', max_size=4)).encode() + whole[cut + 2 :]
    try:
        steps, _ = placed(spoilt)
    except UserError as error:
        assert "\n" not in str(error)
    else:
        assert all(0 <= step.start < step.end <= 100 for step in steps)


@pytest.mark.parametrize("step", [DemoStep(math.nan, 3), DemoStep(0, math.nan)])
def test_a_programs_step_at_no_time_is_refused(step):
    with pytest.raises(UserError, match="Step 0: a time is not a number"):
        to_list([step, DemoStep(4, 5)])
