import numpy as np
import pytest
import torch

import crossview
from tests.crossview.labels import CUP, SHAPE, label
from tests.media_files import write_frames
from tests.scenes import square

OTHER = square(SHAPE, 5, 5)


def test_a_suggestion_makes_its_object_once_and_replaces_an_earlier_one(take):
    assert take.suggest("pan", "cam01", 3, CUP, model="first", score=0.8)
    assert take.suggest(" pan ", "cam01", 3, OTHER, model="second", score=torch.tensor(0.5))
    (mask,) = take.masks(state="suggested")
    assert (mask.object.name, mask.model, mask.score) == ("pan", "second", 0.5) and np.array_equal(mask.array, OTHER)
    assert [thing.name for thing in take.objects()] == ["cup", "lid", "pan"]


def test_a_persons_work_stays_and_the_caller_is_told(take, monkeypatch):
    monkeypatch.setattr("app.workflows.annotate.model_masks.BATCH", 25)
    assert not take.suggest("cup", "cam01", 30, OTHER, model="mine")
    masks = ((name, "cam01", frame, OTHER) for name in ("cup", "lid") for frame in range(36))
    outcome = take.suggest_many(masks, model="mine")
    assert outcome.refused == [("cup", "cam01", 0), ("cup", "cam01", 30), ("lid", "cam01", 30)]
    assert outcome.stored == len(take.masks(state="suggested")) == 69
    assert all(np.array_equal(mask.array, CUP) for mask in take.masks(object="cup"))
    assert len(take.masks(state="not_visible")) == 1


def test_undo_on_the_page_still_takes_back_the_persons_own_edit(project, take):
    workspace = project._workspace
    workspace.author = "ana"
    take.suggest("pan", "ego", 3, CUP, model="mine")
    with workspace.project.read() as reader:
        assert reader.step_to_undo(take.id, "ana").label == "brush"


@pytest.mark.parametrize(
    "array",
    [
        CUP.astype(np.uint8) * 255,
        np.asfortranarray(CUP, np.uint8),
        CUP.astype(np.float32),
        torch.from_numpy(CUP),
        CUP.repeat(2, 0).repeat(2, 1),
        CUP.repeat(2, 1)[:, ::2],
    ],
    ids=["0 and 255", "as pycocotools decodes", "float", "tensor", "larger", "strided"],
)
def test_masks_as_models_give_them(take, array):
    take.suggest("pan", "ego", 3, array, model="mine")
    assert np.array_equal(take.masks(state="suggested")[0].array, CUP)


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ({"array": CUP * 0.9}, "scores or ids"),
        ({"array": CUP + 2 * OTHER}, "scores or ids"),
        ({"array": np.full(SHAPE, np.nan)}, "scores or ids"),
        ({"array": CUP.T}, r"\(96, 64\), which does not fit"),
        ({"array": CUP[None]}, r"shape is \(1, 64, 96\)"),
        ({"array": np.zeros((0, 0), bool)}, "size is 0x0"),
        ({"array": None}, "not a NoneType"),
        ({"array": torch.ones(SHAPE, requires_grad=True)}, "NumPy cannot read it"),
        ({"frame": -1}, "no frame -1"),
        ({"frame": 10**30}, "no frame 1000"),
        ({"frame": 1.5}, "whole number"),
        ({"view": "cam9"}, "no view cam9"),
        ({"score": 80}, "from 0 to 1, not 80"),
        ({"score": float("nan")}, "from 0 to 1"),
        ({"score": "high"}, "from 0 to 1"),
        ({"object": " "}, "An object's name needs"),
        ({"object": None}, "not by a NoneType"),
        ({"object": 99}, "no object 99"),
    ],
)
def test_one_bad_mask_stores_nothing(project, tmp_path, fault, said):
    take = project.add_take(write_frames(tmp_path / "ego"))
    good = crossview.Suggestion("pan", "ego", 3, CUP, 0.5)
    with pytest.raises(crossview.UserError, match=said):
        take.suggest_many([good, good._replace(**fault)], model="mine")
    assert not take.masks(state="all") and not take.objects()


def test_a_model_needs_a_name(take):
    with pytest.raises(crossview.UserError, match="A model's name needs"):
        take.suggest("cup", "ego", 3, CUP, model="")


def test_of_two_objects_with_one_name_the_caller_chooses(project, take):
    label(project, take, {("cup", "ego", 9): OTHER})
    with pytest.raises(crossview.UserError, match="2 objects of this take are called cup"):
        take.suggest("cup", "ego", 3, CUP, model="mine")
    take.suggest(second := take.objects()[-1], "ego", 3, CUP, model="mine")
    assert [mask.object for mask in take.masks(state="suggested")] == [second]
