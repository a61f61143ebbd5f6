"""Merging, splitting, swapping and cleaning objects, and drawing polygons."""

import random
from dataclasses import replace

import numpy as np
import pytest

from app.errors import UserError
from app.masks.cleaning import cleaned
from app.masks.rle import mask_to_rle, rle_to_mask
from app.project import How, Mark, State
from app.workflows import annotate
from app.workflows.annotate import identities
from tests import labels
from tests.labels import CUP, HELD, add_track, values
from tests.scenes import Person, square, suggest_everywhere, video_take

LETTERS = {Mark.ACCEPTED: "a", Mark.SUGGESTED: "s", Mark.NOT_VISIBLE: "n", Mark.SUGGESTED_NOT_VISIBLE: "h"}


@pytest.fixture
def person(workspace, tmp_path, squares):
    labels.define(workspace)
    person = Person(workspace, video_take(workspace, tmp_path, (8, 1), (8, 1)))
    person.selected = 1
    return person


def two(person, first, second):
    add_track(person.workspace, 1, "left", 10, first)
    add_track(person.workspace, 1, "right", 40, second)


def everything(person):
    with person.workspace.project.read() as reader:
        return dict(reader.annotations(1)), reader.objects(1), values(person.workspace)


def track(person, object_id, view=0):
    """Each label as its kind, and which of the squares it covers."""
    with person.workspace.project.read() as reader:
        found = {place.frame: each for place, each in reader.annotations(1, object_id, person.views[view].id)}

    def word(label):
        covered = rle_to_mask(label.rle)[35, [15, 45]] if label.rle else (False, False)
        return LETTERS[label.mark] + "L" * bool(covered[0]) + "R" * bool(covered[1])

    return " ".join(word(found[frame]) if frame in found else "." for frame in range(max(found, default=-1) + 1))


def at(person, frame):
    person.frames = dict.fromkeys(person.frames, frame)


def test_a_merge_keeps_decisions_over_suggestions_and_masks_over_absence(workspace, person):
    two(person, "a.snnh", "saasaa")
    person.do("value", object_id=2, attribute_id=HELD, value="left hand", span=(1, 2))
    person.do("class", class_id=CUP)
    notice = person.do("merge", object_id=1, other_id=2).notice
    assert track(person, 1) == "aL aR aR n aR aR" and "6 suggestions gave way" in notice
    assert [(each.id, each.class_id) for each in person.objects()] == [(1, CUP)]
    assert values(workspace) == [(1, "left hand", 1, 2)]


@pytest.mark.parametrize(("keep", "kept"), [("own", "L"), ("other", "R"), ("both", "LR")])
def test_where_both_have_a_mask_a_merge_needs_a_choice(workspace, person, keep, kept):
    two(person, ".as", "aas")
    before = everything(person)
    assert identities.overlap(workspace, 1, 2) == identities.Overlap(4, "ego, frame 1")
    with pytest.raises(UserError, match="Both objects have a mask in 4 frames, first in ego, frame 1"):
        person.do("merge", other_id=2)
    assert everything(person) == before
    person.do("merge", other_id=2, keep=keep)
    assert track(person, 1) == f"aR a{kept} s{kept}"


def test_a_split_takes_the_later_labels_and_their_part_of_each_span(workspace, person):
    two(person, "aisns", "")
    person.do("class", class_id=CUP)
    person.do("value", attribute_id=HELD, value="right hand")
    person.do("value", attribute_id=HELD, value="left hand", span=(1, 3))
    with pytest.raises(UserError, match="leave nothing"):
        person.do("split")
    at(person, 2)
    assert person.do("split").selected == 3
    assert (track(person, 1), track(person, 3, view=1)) == ("aL aL", ". . sL n sL")
    assert (person.objects()[2].name, person.objects()[2].class_id) == ("left_2", CUP)
    assert values(workspace) == [(1, "left hand", 1, 2), (1, "right hand"), (3, "left hand", 2, 3), (3, "right hand")]


def test_a_swap_can_be_of_one_view_and_one_span(person):
    two(person, "aaaia", "ss.nh")
    person.do("swap", view=1, other_id=2, only_here=True, span=(1, 3))
    assert (track(person, 1, view=1), track(person, 2, view=1)) == ("aL sR . n aL", "sR aL aL aL h")
    assert track(person, 1) == "aL aL aL aL aL"
    at(person, 3)
    assert person.annotation(1, 2).how == How.ACCEPTED


def test_a_repair_that_is_sent_twice_is_made_once(workspace, person):
    two(person, "aa", "ss")
    edit = person.edit("swap", other_id=2)
    for _ in range(2):
        annotate.apply(workspace, edit)
    assert track(person, 1) == "sR sR"


@pytest.mark.parametrize("seed", range(4))
def test_any_repairs_are_undone_and_redone_exactly(person, monkeypatch, seed):
    monkeypatch.setattr("app.project.undo.BATCH", 3)
    monkeypatch.setattr("app.workflows.annotate.mask_transfers._AT_ONCE", 3)
    dice = random.Random(seed)
    two(person, *("".join(dice.choices("aisnh.", k=8)) for _ in range(2)))
    person.do("value", attribute_id=HELD, value="left hand", span=(1, 6))
    states = [everything(person)]
    while len(states) < 6:
        at(person, dice.randrange(8))
        own, other = dice.choices([each.id for each in person.objects()], k=2)
        fields = {"object_id": own, "other_id": other, "keep": "both", "only_here": dice.random() < 0.3}
        try:
            person.do(dice.choice(["merge", "split", "swap"]), **fields)
        except UserError:
            assert everything(person) == states[-1]
        else:
            states.append(everything(person))
    for kind, expected in ("undo", states[-2::-1]), ("redo", states[1:]):
        for state in expected:
            person.do(kind)
            assert everything(person) == state


def flawed(shape):
    """A ring with a pinhole and a bay, beside a large piece and a speck."""
    mask = square(shape, 0, 0, 30) & ~square(shape, 5, 5, 16) | square(shape, 40, 0, 12) | square(shape, 60, 40, 2)
    mask[25, 25] = mask[0, 3] = False
    return mask


def test_cleaning_leaves_a_real_hole_and_a_real_piece():
    mask = flawed((64, 96))
    expected = mask & ~square(mask.shape, 60, 40, 2) | square(mask.shape, 25, 25, 1)
    assert np.array_equal(rle_to_mask(cleaned(mask_to_rle(mask), 0.2, 0.1)), expected)
    assert rle_to_mask(cleaned(mask_to_rle(mask), 100, 1)).sum() == 30 * 30 - 1
    assert cleaned(mask_to_rle(mask), 0, 0) == mask_to_rle(mask)


def test_a_frame_or_a_track_is_cleaned_in_one_step_and_nothing_is_accepted(workspace, person, monkeypatch):
    monkeypatch.setattr("app.workflows.annotate.cleaning.BATCH", 3)
    rle = mask_to_rle(flawed((person.views[0].height, person.views[0].width)))
    suggest_everywhere(workspace, 1, 1, range(8), rle)
    person.do("accept", only_here=True)
    before = everything(person)[0]
    assert person.do("clean").notice == "Cleaned 2 masks."
    once = everything(person)[0]
    person.do("clean", along_track=True)
    assert everything(person)[0] == {place: replace(each, rle=cleaned(rle, 0.2, 0.1)) for place, each in before.items()}
    assert person.do("clean").notice == "There was no such hole or speck."
    person.do("undo")
    assert everything(person)[0] == once


def box(left, top, right, bottom):
    return [(left, top), (right, top), (right, bottom), (left, bottom)]


def test_a_polygon_replaces_a_suggestion_joins_its_own_mask_and_else_starts_an_object(person):
    two(person, "s", "")
    person.do("polygon", points=box(2, 3, 12, 13))
    shape = person.mask(0).shape
    assert np.array_equal(person.mask(0), square(shape, 2, 3)) and person.annotation(0).state == State.ACCEPTED
    person.do("polygon", points=box(7, 3, 17, 13))
    person.do("polygon", points=box(-5, -5, 4, 20), mode="cut")
    person.do("polygon", points=box(50, 3, 52, 5), mode="add")
    assert (person.selected, person.mask(0).sum()) == (1, 13 * 10 + 4)
    assert person.do("polygon", points=box(70, 3, 80, 13)).selected == 3
    with pytest.raises(UserError, match="no pixel"):
        person.do("polygon", points=box(-1e6, -1e6, -5, 1e6))
