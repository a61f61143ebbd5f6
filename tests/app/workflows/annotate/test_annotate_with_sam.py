"""Clicks, boxes and scribbles on a real pair of photos, with the real SAM and matcher."""

import numpy as np
import pytest

from app.masks.rle import mask_to_rle, resize_mask
from app.project import Annotation, How, State
from model_zoo.arrays import iou
from tests.scenes import BASKET, CAN, HOLDER, Person, sample_take

EGO, EXO = 0, 1


@pytest.fixture
def person(workspace, namer):
    workspace.models.choose(matcher="zeroshot")
    return Person(workspace, sample_take(workspace))


def holds(mask, point):
    return mask[point[1], point[0]]


def test_clicks_start_select_and_repair_objects(person):
    can = person.do("click", points=[CAN[EGO]]).selected
    assert holds(person.mask(EXO), CAN[EXO])

    holder = person.do("click", points=[HOLDER[EGO]]).selected
    assert holder != can
    assert holds(person.mask(EXO), HOLDER[EXO])

    person.do("click", EXO, points=[BASKET[EXO]])
    assert person.selected == holder
    assert person.annotation(EXO).state == State.ACCEPTED
    assert holds(person.mask(EXO), BASKET[EXO])
    assert not holds(person.mask(EXO), HOLDER[EXO])

    assert person.do("click", points=[CAN[EGO]]).selected == can
    assert len(person.objects()) == 2


def test_a_box_and_a_scribble_find_what_a_click_does(person):
    person.do("click", points=[HOLDER[EGO]])
    clicked = person.mask(EGO)
    for kind, points in [("box", [(400, 165), (502, 45)]), ("scribble", [(425, 80), (470, 100), (440, 135)])]:
        person.do("undo")
        person.do(kind, points=points)
        assert iou(person.mask(EGO), clicked) > 0.85


@pytest.mark.parametrize("shape", [(480, 640), (1440, 1920)])
def test_a_negative_click_on_an_imported_mask_changes_only_that_part(person, shape):
    person.do("click", points=[CAN[EGO]])
    person.do("add", points=[HOLDER[EGO]])
    both = resize_mask(person.mask(EGO), shape).copy()
    both[-7, 5] = True
    with person.workspace.project.write() as writer:
        imported = Annotation(State.ACCEPTED, mask_to_rle(both), How.IMPORTED, "labels.json")
        writer.put(writer.begin_step(person.take_id, "labels.json", "import"), [(person.place(EGO), imported)])
    person.do("remove", points=[HOLDER[EGO]])
    after, above_the_can = person.mask(EGO), shape[0] * 200 // 480
    assert np.array_equal(after[above_the_can:], both[above_the_can:])
    assert after[:above_the_can].sum() < 0.1 * both[:above_the_can].sum()
