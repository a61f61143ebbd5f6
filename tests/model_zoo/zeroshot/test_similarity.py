import numpy as np
import pytest
import torch
import torch.nn.functional as F

from model_zoo.zeroshot.backbone import PatchEmbeddings
from model_zoo.zeroshot.correlation import Correlation
from model_zoo.zeroshot.similarity import Similarity

SIDE = 24
TWINS = np.s_[4:6, 4:6], np.s_[16:18, 14:16]


def hottest(query, target, mask):
    embeddings = [
        PatchEmbeddings(SIDE, SIDE, F.normalize(torch.tensor(features.copy()).flatten(0, 1)), colours.copy())
        for features, colours in (query, target)
    ]
    return int(Similarity.of(Correlation.of(*embeddings), mask).heat.argmax())


def scene(twin):
    features = np.random.default_rng(0).normal(size=(SIDE, SIDE, 32)).astype(np.float32)
    features[TWINS[1]] = features[TWINS[0]]
    mask = np.zeros((SIDE, SIDE), np.float32)
    mask[twin] = 1
    return features, np.full((SIDE, SIDE, 3), 120, np.uint8), mask


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize("twin", TWINS)
def test_identical_objects_are_told_apart_by_their_neighbours_however_the_camera_is_turned(twin, turns):
    *query, mask = scene(twin)
    assert np.rot90(mask, turns).flat[hottest(query, [np.rot90(part, turns) for part in query], mask)]


def test_colour_outweighs_the_neighbours_when_two_objects_have_changed_places():
    features, before, mask = scene(TWINS[0])
    after = before.copy()
    before[TWINS[0]] = after[TWINS[1]] = 200, 30, 30
    before[TWINS[1]] = after[TWINS[0]] = 30, 30, 200
    assert scene(TWINS[1])[2].flat[hottest((features, before), (features, after), mask)]
