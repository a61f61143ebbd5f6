"""DINOv2 gives transformers' numbers, or in int8 nearly."""

import numpy as np
import pytest
import torch
from transformers import Dinov2Model

from model_zoo import catalog
from model_zoo.dinov2 import Dinov2
from model_zoo.imitation.encoding.scenes import patch_grid
from model_zoo.runtime import int8, pretrained
from model_zoo.sam.encoder import normalize, resize
from tests.model_zoo.sam import table


@pytest.mark.skipif(not int8.is_supported(), reason="int8 needs VNNI")
@torch.no_grad()
def test_int8_is_for_patches_and_leaves_stored_tokens_exact():
    stock = pretrained.load(Dinov2Model, catalog.FRAME_ENCODER, "DINOv2", torch.device("cpu"), torch.float32)
    pictures = np.stack([resize(picture, 336, 252) for picture in (table.overhead, table.overhead[::-1])])
    theirs = stock(normalize(pictures, torch.zeros(1))).last_hidden_state
    ours = Dinov2(stock, quantized=True)
    torch.testing.assert_close(ours.tokens(pictures), theirs.numpy(), atol=5e-3, rtol=1e-3)
    assert 0.99 < torch.cosine_similarity(torch.from_numpy(ours.patches(pictures[0])), theirs[0, 1:]).mean() < 0.99999
    stored = (patch_grid(table.overhead, each, 64) for each in (ours, Dinov2(stock)))
    np.testing.assert_array_equal(*stored)
