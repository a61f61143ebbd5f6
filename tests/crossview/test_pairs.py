import numpy as np
import pytest
from torch.utils.data import DataLoader

from tests.crossview.labels import CUP, SHAPE, labelled_take
from tests.media_files import number_in


def test_val_and_test_takes_stay_out_of_training(project, tmp_path):
    for split in ("train", None, "val", "test"):
        labelled_take(project, tmp_path, str(split), split)
    assert {pair["take"] for pair in project.pairs()} == {"train", "None"}
    assert [{pair["take"] for pair in project.pairs(split)} for split in ("val", "test")] == [{"val"}, {"test"}]


def test_pairs_are_of_a_persons_labels_in_the_direction_asked_for(project, take):
    take.suggest_many([("cup", view, 5, CUP) for view in ("ego", "cam01")], model="mine")

    def listed(**options):
        return [(p["object"], p["direction"], p["target_frame"], p["visible"]) for p in project.pairs(**options)]

    cups = [("cup", "ego-exo", 0, True), ("cup", "ego-exo", 30, True)]
    assert listed(direction="ego-exo") == [*cups, ("lid", "ego-exo", 30, False)]
    assert listed(direction="ego-exo", not_visible=False) == cups
    assert listed(direction="exo-ego") == [("cup", "exo-ego", 0, True), ("cup", "exo-ego", 30, True)]
    cup, _, lid, *_ = project.pairs(size=None)
    assert cup["query"].shape == (*SHAPE, 3) and np.array_equal(cup["target_mask"], CUP) and cup["text"] == "cup"
    assert lid["query_mask"].any() and not lid["target_mask"].any()


@pytest.mark.parametrize(("start", "size"), [("fork", 192), ("spawn", 48)])
def test_workers_batch_pictures_of_unlike_sizes(project, take, tmp_path, start, size):
    labelled_take(project, tmp_path, "upright", exo=(128, 96))
    pairs = project.pairs(size=size)
    # The workers inherit open decoders.
    expected = list(pairs)
    project.close()
    batches = list(DataLoader(pairs, batch_size=4, num_workers=2, multiprocessing_context=start, timeout=120))
    assert batches[0]["query"].shape == (4, size, size, 3) and batches[0]["target_mask"].shape == (4, size, size)
    for key in expected[0]:
        loaded = [value for batch in batches for value in batch[key]]
        assert all(np.array_equal(value, pair[key]) for value, pair in zip(loaded, expected, strict=True))
    upright = expected[6]
    height, width = upright["target_size"]
    assert (height, width) == (size, size * 3 // 4) and not upright["target"][:, width:].any()
    assert number_in(upright["target"][:height, :width]) == upright["target_frame"] == 30
    assert np.argwhere(upright["target_mask"]).mean(0) == pytest.approx(np.array([45, 25]) * size / 128, abs=1.5)
