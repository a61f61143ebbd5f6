"""Our encoder and decoder give transformers' numbers."""

from dataclasses import replace

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from transformers import Sam2Model

from model_zoo.errors import ModelError
from model_zoo.runtime import int8, pretrained
from model_zoo.runtime.priority import Cancelled, Urgency, urgency
from model_zoo.sam.attention import attend
from model_zoo.sam.decoder import Decoder
from model_zoo.sam.encoder import Encoder, normalize, resize
from model_zoo.sam.grids import enlarge
from model_zoo.sam.segmenter import Segmenter
from tests.model_zoo.sam import table


def load():
    return pretrained.load(Sam2Model, table.segmenter().name, "SAM 2.1", torch.device("cpu"), torch.float32)


@pytest.fixture(scope="module")
def stock():
    return load()


@pytest.fixture(scope="module")
def encoder():
    return Encoder(load())


@pytest.fixture(scope="module")
def embeddings(stock):
    pixels = normalize(resize(table.overhead, 1024, 1024)[None], stock.no_memory_embedding)
    return stock.get_image_embeddings(pixels.contiguous())


@pytest.fixture(scope="module")
def features(stock, encoder):
    found = encoder(table.overhead)
    return replace(found, coarse=found.coarse + stock.no_memory_embedding.detach()[0])


def test_the_encoder_agrees(features, embeddings):
    for ours, theirs in zip((features.fine, features.middle, features.coarse), embeddings, strict=True):
        torch.testing.assert_close(ours, theirs[0].permute(1, 2, 0), atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize(("size", "corner"), [((256, 256), (96, 96)), ((288, 96), (88, 112))])
@torch.no_grad()
def test_a_batch_agrees_at_other_sizes(monkeypatch, stock, encoder, size, corner):
    backbone, (left, top) = stock.vision_encoder.backbone, corner
    middle = backbone._get_pos_embed((256, 256))[:, top : top + size[1] // 4, left : left + size[0] // 4]
    monkeypatch.setattr(backbone, "_get_pos_embed", lambda _: middle)
    crops = [table.overhead[:200, :300], table.overhead[100:, 250:]]
    pixels = normalize(np.stack([resize(crop, *size) for crop in crops]), stock.no_memory_embedding)
    theirs = stock.vision_encoder(pixels).fpn_hidden_states[-1].permute(0, 2, 3, 1)
    ours = torch.stack([features.coarse for features in encoder.batch(crops, size)])
    torch.testing.assert_close(ours, theirs, atol=1e-3, rtol=1e-3)


def test_a_side_that_the_network_cannot_take_is_refused(encoder):
    with pytest.raises(ModelError, match="multiple of 32"):
        encoder(table.overhead, 300)


@pytest.mark.parametrize(("labels", "hinted"), [([1], False), ([2, 3], False), ([1, 0, 1], True)])
@torch.no_grad()
def test_the_decoder_agrees(stock, features, embeddings, labels, hinted):
    generator = torch.Generator().manual_seed(0)
    points, labels = torch.rand(2, len(labels), 2, generator=generator), torch.tensor([labels] * 2)
    hint = torch.randn(256, 256, generator=generator) if hinted else None
    decoder = Decoder(stock)
    ours = decoder(decoder.scene(features, hint), points, labels)
    theirs = stock(
        image_embeddings=embeddings,
        input_points=points[None] * 1024 - 0.5,
        input_labels=labels[None],
        input_masks=hint[None, None] if hinted else None,
    )
    torch.testing.assert_close(ours.logits[:, 1:], theirs.pred_masks[0], atol=0.01, rtol=1e-3)
    torch.testing.assert_close(ours.quality[:, 1:], theirs.iou_scores[0], atol=1e-3, rtol=1e-3)
    torch.testing.assert_close(ours.presence, theirs.object_score_logits.flatten(), atol=0.01, rtol=1e-3)


@pytest.mark.parametrize("name", ["can", "marker", "basket"])
@torch.no_grad()
def test_the_default_precision_draws_the_stock_mask(stock, embeddings, name):
    box = torch.tensor(table.IN_OVERHEAD[name]) / torch.tensor([640, 480] * 2) * 1024 - 0.5
    logits = stock(image_embeddings=embeddings, input_boxes=box[None, None], multimask_output=False).pred_masks
    assert table.iou(enlarge(logits[0, 0, 0].numpy(), (480, 640)), table.overhead_mask(name)) > 0.97


@pytest.mark.parametrize(("batch", "queries", "keys"), [(1, 1500, 1500), (300, 16, 64)])
def test_attention_in_pieces_is_attention(batch, queries, keys):
    generator = torch.Generator().manual_seed(0)
    parts = [torch.randn(batch, count, 16, generator=generator) for count in (queries, keys, keys)]
    found = attend(*(part.bfloat16() for part in parts), heads=2).float()
    assert F.cosine_similarity(found, attend(*parts, heads=2), dim=-1).min() > 0.995


def test_encoding_can_be_cancelled_and_leaves_nothing_behind():
    picture, checks = np.zeros((8, 8, 3), np.uint8), iter([False, True])
    segmenter = table.segmenter()
    with pytest.raises(Cancelled), urgency(Urgency.PREFETCH, lambda: next(checks)):
        segmenter.prepare(picture)
    assert not segmenter.is_prepared(picture)


@pytest.mark.skipif(not int8.is_supported(), reason="int8 needs VNNI")
def test_int8_draws_the_float32_masks(stock, encoder):
    exact, rounded = (Segmenter(stock, "SAM", each) for each in (encoder, Encoder(load(), quantized=True)))
    assert not torch.equal(exact.encode(table.overhead).coarse, rounded.encode(table.overhead).coarse)
    for name in ("can", "marker", "basket"):
        masks = (each.box(table.overhead, table.IN_OVERHEAD[name])[0].mask for each in (exact, rounded))
        assert table.iou(*masks) > 0.97
