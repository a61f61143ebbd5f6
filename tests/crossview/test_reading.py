import subprocess
import sys

import numpy as np
import pytest
from pycocotools import mask as coco

import crossview
from tests.crossview.labels import CUP, SHAPE, label, labelled_take
from tests.media_files import number_in, write_frames
from tests.scenes import square


def places(masks):
    return [(mask.object.name, mask.view, mask.frame) for mask in masks]


def test_takes_are_chosen_by_split_and_by_text(project, take, tmp_path):
    other = project.add_take(str(take.view("ego").path), name="Garage")
    assert project.takes() == [take, other]
    assert project.takes(split="train") == project.takes(text="KITCH") == [take]
    assert project.takes(split="none") == [other] == [project.take("Garage")] == [project.take(other.id)]
    assert project.takes(split="train", text="garage") == []


def test_a_take_has_views_objects_and_frames(take):
    assert [(v.name, v.role, v.width, len(v.frames)) for v in take.views()] == [
        ("ego", "ego", 96, 36),
        ("cam01", "exo", 96, 36),
    ]
    assert take.view("cam01").times[30] == pytest.approx(1)
    assert [thing.name for thing in take.objects()] == ["cup", "lid"]
    frame = take.frame("cam01", np.int64(30))
    assert (frame.shape, frame.dtype, number_in(frame)) == ((*SHAPE, 3), np.uint8, 30)


def test_masks_are_the_accepted_ones_unless_others_are_asked_for(take):
    take.suggest("lid", "ego", 3, CUP, model="mine", score=0.25)
    assert places(take.masks(view="ego")) == [("cup", "ego", 0), ("cup", "ego", 30), ("lid", "ego", 30)]
    assert places(take.masks(object="lid")) == places(take.masks(object=take.objects()[1])) == [("lid", "ego", 30)]
    assert len(take.masks(state="all")) == 7
    (mask, *_), (suggested,), (hidden,) = take.masks(), take.masks(state="suggested"), take.masks(state="not_visible")
    assert mask.array.dtype == bool and np.array_equal(mask.array, CUP) and np.array_equal(coco.decode(mask.rle), CUP)
    assert (mask.state, mask.author, mask.model, mask.visible) == ("accepted", "ana", None, True)
    assert (suggested.state, suggested.model, suggested.score) == ("suggested", "mine", 0.25)
    assert (hidden.visible, hidden.rle, hidden.array.shape, hidden.array.any()) == (False, None, SHAPE, False)


def test_a_mask_of_another_resolution_fits_the_frame_and_keeps_a_speck(project, take):
    label(project, take, {("crumb", "ego", 1): square((640, 960), 201, 101, 1)})
    (mask,) = take.masks(object="crumb")
    assert mask.rle["size"] == [640, 960]
    assert mask.array.shape == SHAPE and np.argwhere(mask.array).tolist() == [[10, 20]]


def test_a_range_that_was_accepted_has_its_pixels(project, take):
    take.suggest("pan", "ego", 5, CUP, model="mine")
    with project._workspace.project.write() as writer:
        writer.decide(writer.begin_step(take.id, "ana", "range"), [writer.last_revision()], "accept")
    (mask,) = take.masks(object="pan")
    assert np.array_equal(mask.array, CUP) and (mask.author, mask.model) == ("ana", "mine")


def test_writing_while_reading_changes_neither_the_list_nor_the_stored_mask(take):
    for mask in (masks := take.masks(state="all")):
        mask.array[:] = True
        take.suggest(mask.object, mask.view, mask.frame + 1, mask.array, model="copy")
    assert len(masks) == 6 and np.array_equal(masks[0].array, CUP)
    assert [mask.visible for mask in take.masks(state="suggested")] == [True] * 5 + [False]


@pytest.mark.parametrize(
    ("ask", "said"),
    [
        (lambda project, take: project.take("attic"), "no take attic"),
        (lambda project, take: project.takes(split="dev"), "must be train, val, test or none"),
        (lambda project, take: take.masks(state="done"), "no state 'done'"),
        (lambda project, take: take.masks(object="pan"), "no object 'pan'"),
        (lambda project, take: take.masks(object=""), "no object ''"),
        (lambda project, take: take.masks(view="cam9"), "It has ego, cam01"),
        (lambda project, take: take.frame("ego", 36), "no frame 36. It has 36, from 0 to 35"),
        (lambda project, take: project.pairs("all"), "must be train, val or test"),
        (lambda project, take: project.pairs(direction="up"), "direction is 'up'"),
        (lambda project, take: project.pairs(size=(64, 64)), "one whole number"),
    ],
)
def test_a_mistake_is_named(project, take, ask, said):
    with pytest.raises(crossview.UserError, match=said):
        ask(project, take)


def test_a_folder_has_only_its_own_frame_numbers(project, tmp_path):
    take = project.add_take(write_frames(tmp_path / "aria", [30, 60]))
    assert take.view("aria").frames.tolist() == [30, 60] and number_in(take.frame("aria", 60)) == 60
    with pytest.raises(crossview.UserError, match="no frame 45"):
        take.frame("aria", 45)


def test_reading_and_suggesting_import_no_heavy_library(project, tmp_path):
    labelled_take(project, tmp_path, "kitchen")
    script = """import sys, crossview
heavy = {"torch", "gradio", "transformers", "pandas", "scipy", "alembic"}
with crossview.open(sys.argv[1]) as project:
    (take,) = project.takes()
    take.frame("ego", 0), take.masks()[0].array
    print(heavy & sys.modules.keys())
    take.suggest("cup", "ego", 1, take.masks()[0].array, model="mine"), take._repr_png_(), project.pairs()[0]
    [getattr(crossview, name) for name in crossview.__all__]
    print({"torch", "gradio"} & sys.modules.keys())"""
    assert subprocess.check_output([sys.executable, "-c", script, project.folder], text=True).split() == ["set()"] * 2
