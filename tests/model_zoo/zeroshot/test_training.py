from collections import Counter

import numpy as np
import pytest
import torch
import torch.nn.functional as F

from model_zoo import ModelError, load_matcher
from model_zoo.pairs import Pair, Shot
from model_zoo.zeroshot import head, training
from model_zoo.zeroshot.backbone import PatchEmbeddings
from tests.model_zoo.sam.table import block
from tests.model_zoo.tracking.tiny import write_tiny
from tests.model_zoo.zeroshot.tiny import write_tiny_dino

MASKS = [block((16, 16), (4 * n, 4, 4 * n + 4, 8)) for n in range(4)]


class SwappingCameras:
    """Half of each patch's features say what it shows. The other half, which is stronger, differs between views."""

    name, width = "swapping", 16

    def embed(self, image):
        take, view = image
        labels = torch.from_numpy(sum(mask * (n + 1) for n, mask in enumerate(MASKS))).flatten()
        what = torch.randn(5, 8, generator=torch.Generator().manual_seed(take))
        noise = 2 * torch.randn(5, 8, generator=torch.Generator().manual_seed(1000 + 2 * take + view))
        return PatchEmbeddings(16, 16, F.normalize(torch.cat([what, noise], 1)[labels]), None)


def pair(take):
    query, target = (Shot(lambda view=view: (take, view), lambda: MASKS) for view in (0, 1))
    return Pair(str(take), "ego2exo", query, target, ("",) * 4)


def test_a_head_learns_what_the_views_share_and_carries_it_to_unseen_objects():
    backbone = SwappingCameras()
    fitted = training.fit(backbone, [pair(take) for take in range(25)])

    def accuracy(adapt):
        hits = []
        for take in range(100, 150):
            embeddings = [adapt(backbone.embed((take, view))) for view in (0, 1)]
            here, there = (
                F.normalize(torch.tensor(np.stack(MASKS)).flatten(1).float() @ view.features) for view in embeddings
            )
            hits += ((here @ there.T).argmax(1) == torch.arange(4)).tolist()
        return np.mean(hits)

    assert accuracy(fitted.adapt) > accuracy(lambda embeddings: embeddings) + 0.2
    assert len(fitted.takes) == 25


def test_a_long_take_does_not_crowd_out_the_others():
    pairs = [pair(0)] * 500 + [pair(1)] * 2 + [pair(2)] * 9
    assert Counter(one.take for one in training.spread_over_takes(pairs, 10)) == {"0": 4, "1": 2, "2": 4}


def test_a_saved_head_loads_as_a_checkpoint_and_a_damaged_one_is_refused(tmp_path):
    dino, sam = str(write_tiny_dino(tmp_path / "dino")), str(write_tiny(tmp_path / "sam"))
    light = head.Head(dino, ("a",), torch.randn(16, 2), torch.randn(2, 16))
    light.save(tmp_path / "mine")
    plain, loaded = (load_matcher("auto", source, segmenter=sam) for source in (dino, tmp_path / "mine"))
    picture = np.random.default_rng(0).integers(0, 255, (16, 16, 3), np.uint8)
    heat = [one.heat_map(picture, MASKS[0], picture[::-1]) for one in (loaded, plain.with_head(light, ""), plain)]
    assert "with light head mine" in loaded.name and loaded.backbone is plain.backbone
    assert np.allclose(heat[0], heat[1]) and not np.allclose(heat[0], heat[2])

    write_tiny_dino(tmp_path / "wider", 32)
    head.Head(str(tmp_path / "wider"), (), light.down, light.up).save(tmp_path / "misfit")
    with pytest.raises(ModelError, match="does not fit"):
        load_matcher("zeroshot", tmp_path / "misfit", segmenter=sam)
    (tmp_path / "mine/model.safetensors").write_bytes(b"cut")
    with pytest.raises(ModelError, match="Cannot load"):
        load_matcher("zeroshot", tmp_path / "mine", segmenter=sam)
