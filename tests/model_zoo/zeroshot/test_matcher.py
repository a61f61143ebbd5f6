from dataclasses import replace
from itertools import combinations

import cv2
import numpy as np
import pytest
import torch
from transformers import Dinov2Model

from model_zoo import Hints, Match, ModelError, load_matcher
from model_zoo.arrays import iou
from model_zoo.dinov2 import Dinov2
from model_zoo.runtime import pretrained
from model_zoo.sam.encoder import normalize
from model_zoo.zeroshot.correlation import Correlation
from tests.model_zoo.sam import table
from tests.model_zoo.sam.table import IN_WRIST, block, overhead, overhead_mask, wrist, wrist_mask
from tests.model_zoo.tracking.tiny import write_tiny
from tests.model_zoo.zeroshot.tiny import write_tiny_dino


@pytest.fixture(scope="module")
def matcher():
    return load_matcher("zeroshot", segmenter=table.segmenter())


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny")
    return load_matcher("zeroshot", write_tiny_dino(folder / "dino"), segmenter=str(write_tiny(folder / "sam")))


@pytest.mark.parametrize("name", IN_WRIST)
def test_it_finds_the_object_in_both_directions(matcher, name):
    views = (wrist, wrist_mask(name)), (overhead, overhead_mask(name))
    for (query, mask), (target, truth) in (views, views[::-1]):
        match = matcher.match(query, mask, target)
        assert match.visible and match.candidates[0].score > 0.5
        assert iou(match.candidates[0].mask, truth) > 0.85
        for a, b in combinations(match.candidates, 2):
            assert iou(a.mask, b.mask) < 0.75 and 1 >= a.score >= b.score >= 0


def test_an_object_out_of_view_is_not_visible_and_scores_low(matcher):
    match = matcher.match(overhead, overhead_mask("tissue"), wrist)
    assert not match.visible and match.candidates[0].score < 0.5


def test_a_fair_match_that_is_called_not_visible_gets_a_closer_look(matcher, monkeypatch):
    look, margins = matcher._look, ((400, 400), (600, 600))
    target, truth = np.pad(overhead, (*margins, (0, 0))), np.pad(overhead_mask("can"), margins)

    def hesitant(query, mask, target, hints):
        match = look(query, mask, target, hints)
        return match if hints.side else Match(False, [replace(match.candidates[0], score=0.61)])

    monkeypatch.setattr(matcher, "_look", hesitant)
    match = matcher.match(wrist, wrist_mask("can"), target)
    assert match.visible and iou(match.candidates[0].mask, truth) > 0.85


def test_another_exposure_and_white_balance_are_undone(matcher):
    embeddings = matcher.backbone.embed(overhead)
    tinted = replace(embeddings, thumbnail=(embeddings.thumbnail * [0.9, 0.8, 0.65]).astype(np.uint8))
    assert (tinted.colours - embeddings.colours).norm(dim=1).mean() > 10
    assert (Correlation.of(tinted, embeddings).query.colours - embeddings.colours).norm(dim=1).mean() < 3


def test_the_query_decides_the_extent_at_a_point(matcher):
    lid = table.segmenter().box(wrist, (300, 235, 388, 308))[0].mask
    whole, part = (matcher.match_at(wrist, mask, overhead, (50, 236))[0].mask for mask in (wrist_mask("can"), lid))
    assert iou(whole, overhead_mask("can")) > 0.9
    assert part[236, 50] and part.sum() < whole.sum() / 2


def test_a_point_overrules_the_matcher(matcher):
    found = matcher.match_at(wrist, wrist_mask("can"), overhead, (325, 160))
    assert iou(found[0].mask, overhead_mask("holder")) > 0.9 and all(one.mask[160, 325] for one in found)


def test_a_correction_at_another_moment_is_not_needed_twice(matcher):
    lid = table.segmenter().box(wrist, (300, 235, 388, 308))[0].mask
    earlier = np.roll(overhead, 40, 1), np.roll(overhead_mask("can"), 40, 1)
    alone, helped = (matcher.match(wrist, lid, overhead, hints=hints) for hints in (None, Hints([earlier])))
    assert iou(alone.candidates[0].mask, overhead_mask("can")) < 0.5
    assert helped.visible and iou(helped.candidates[0].mask, overhead_mask("can")) > 0.85


def test_the_mask_of_another_object_is_not_offered(matcher):
    taken = overhead_mask("marker")
    match = matcher.match(wrist, wrist_mask("marker"), overhead, hints=Hints(taken=[taken]))
    assert all(iou(candidate.mask, taken) < 0.7 for candidate in match.candidates)


@pytest.mark.parametrize("half", [0, 1])
def test_where_decides_between_two_that_look_alike(matcher, half):
    can = overhead_mask("can")[100:340, :160]
    twins, where = np.tile(overhead[100:340, :160], (1, 2, 1)), np.zeros((1, 8), np.float32)
    where[:, 4 * half : 4 * half + 4] = 1
    match = matcher.match(wrist, wrist_mask("can"), twins, hints=Hints(where=where, side=384))
    assert match.visible and iou(np.hsplit(match.candidates[0].mask, 2)[half], can) > 0.8


@pytest.mark.parametrize("name", ["can", "marker"])
def test_a_tiny_object_in_4k_is_found_and_outlined_from_its_own_pixels(matcher, name):
    """On the whole picture, SAM's clicks miss the can, and the marker is a few cells."""
    target, truth = np.full((2160, 3840, 3), 128, np.uint8), np.zeros((2160, 3840), bool)
    target[700:940, 2500:2820], truth[700:940, 2500:2820] = overhead[::2, ::2], overhead_mask(name)[::2, ::2]
    found = matcher.match(wrist, wrist_mask(name), target).candidates
    assert truth.mean() < 0.0005 and iou(found[0].mask, truth) > 0.85
    assert all(a.score >= b.score and iou(a.mask, b.mask) < 0.75 for a, b in combinations(found, 2))


def test_an_object_with_something_across_it_comes_back_whole(matcher):
    target, bar = overhead.copy(), block(overhead.shape, (0, 270, 200, 290))
    target[bar] = 20, 60, 200
    found = matcher.match(wrist, wrist_mask("can"), target, hints=Hints(side=512)).candidates[0]
    assert iou(found.mask, overhead_mask("can") & ~bar) > 0.85


def test_the_heat_map_peaks_on_the_object(matcher):
    heat = cv2.resize(matcher.heat_map(wrist, wrist_mask("basket"), overhead), (640, 480))
    assert overhead_mask("basket").flat[heat.argmax()] and heat.min() >= 0 and heat.max() <= 1


def test_a_second_match_encodes_nothing(matcher, monkeypatch):
    first = matcher.match(wrist, wrist_mask("can"), overhead).candidates[0]
    monkeypatch.setattr(matcher.backbone.encoder, "tokens", None)
    monkeypatch.setattr(table.segmenter(), "encoder", None)
    assert np.array_equal(
        matcher.match(wrist.copy(), wrist_mask("can"), overhead.copy()).candidates[0].mask, first.mask
    )


@torch.no_grad()
def test_the_features_are_those_of_transformers(matcher):
    stock = pretrained.load(Dinov2Model, matcher.backbone.name, "DINOv2", torch.device("cpu"), torch.float32)
    picture = cv2.resize(wrist, (140, 98))
    theirs = stock(normalize(picture[None], torch.zeros(1))).last_hidden_state[0, 1:]
    torch.testing.assert_close(Dinov2(stock).patches(picture), theirs.numpy(), atol=2e-3, rtol=1e-3)
    assert torch.cosine_similarity(torch.from_numpy(matcher.backbone.encoder.patches(picture)), theirs).mean() > 0.99


@pytest.mark.parametrize(("shape", "other"), [((1, 1), (3, 5000)), ((4000, 2), (1, 1)), ((2160, 3840), (50, 40))])
@pytest.mark.parametrize("whole", [False, True])
def test_any_mask_on_any_picture_gets_an_answer(tiny, shape, other, whole):
    query, target = np.zeros((*shape, 3), np.uint8), np.full((*other, 3), 255, np.uint8)
    mask = block(shape, (0, 0, 1, 1)) | whole
    hints = Hints([(query, mask)], [np.ones(other, bool)])
    quick = Hints(where=np.zeros((1, 1), np.float32), side=128, query_side=128)
    matches = [tiny.match(query, mask, target, hints=given).candidates for given in (None, hints, quick)]
    for found in (*matches, tiny.match_at(query, mask, target, other[::-1])):
        assert found and all(one.mask.shape == other and one.mask.any() and 0 <= one.score <= 1 for one in found)


def test_bad_input_gets_one_message(tiny, tmp_path):
    picture, mask = np.zeros((6, 9, 3), np.uint8), np.ones((6, 9), bool)
    with pytest.raises(ModelError, match="mask is empty"):
        tiny.match_at(picture, ~mask, picture, (1, 1))
    with pytest.raises(ModelError, match="outside the picture"):
        tiny.match_at(picture, mask, picture, (10, 1))
    for hints in (Hints(examples=[(picture, mask.T)]), Hints(taken=[mask.T])):
        with pytest.raises(ModelError, match="mask is 6x9"):
            tiny.match(picture, mask, picture, hints=hints)
    for where in (np.ones(3), np.full((2, 2), np.nan), np.full((2, 2), 2), np.ones((0, 2))):
        with pytest.raises(ModelError, match="`where` must"):
            tiny.match(picture, mask, picture, hints=Hints(where=where))
    with pytest.raises(ModelError, match="multiple of 32"):
        tiny.match(picture, mask, picture, hints=Hints(side=300))
    with pytest.raises(ModelError, match="DINOv2"):
        load_matcher("zeroshot", write_tiny(tmp_path))


@pytest.mark.soak
def test_a_hundred_megapixels(matcher):
    query, target = (cv2.resize(picture, (11520, 8640)) for picture in (wrist, overhead))
    mask = wrist_mask("can").repeat(18, 0).repeat(18, 1)
    assert iou(matcher.match(query, mask, target).candidates[0].mask[9::18, 9::18], overhead_mask("can")) > 0.85
