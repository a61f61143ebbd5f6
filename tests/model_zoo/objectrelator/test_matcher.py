from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from benchmarks.objectrelator_speed import TEXT, recompute
from model_zoo import ModelError, load_matcher, objectrelator
from model_zoo.arrays import iou
from model_zoo.objectrelator import hardware
from model_zoo.objectrelator.findings import examine
from model_zoo.runtime.priority import Cancelled, Urgency, urgency


@pytest.fixture
def matcher(tiny):
    return load_matcher("objectrelator", tiny, "cpu")


def answer(match):
    return [(candidate.score, candidate.mask.tobytes()) for candidate in match.candidates]


def calls_of(module):
    calls = []
    module.register_forward_hook(lambda *_: calls.append(1))
    return calls


def test_results_name_their_weights(matcher):
    assert matcher.name == "objectrelator (tiny: untrained random weights)"


def test_after_prepare_a_click_in_either_direction_reads_only_the_question(matcher, scene):
    query, mask, target = scene
    cold = matcher.match(query, mask, target, "a cup")
    for cache in (matcher._encodings, matcher._queries, matcher._targets):
        cache.discard()
    swin = calls_of(matcher.network.swin)
    matcher.prepare(query)
    matcher.prepare(target)
    pixels, phi = calls_of(matcher.network.pixel_decoder), calls_of(matcher.network.phi)
    back = matcher.match(target.copy(), np.ones(target.shape[:2], bool), query.copy(), "a table")
    assert answer(matcher.match(query, mask, target, "a cup")) == answer(cold)
    assert back.candidates[0].mask.shape == mask.shape
    assert (len(swin), len(pixels), len(phi)) == (2, 0, 2)


def test_the_mask_is_that_of_recomputing_everything(matcher, scene):
    expected = recompute(matcher.network, matcher.prompt, *scene)
    assert iou(matcher.match(*scene, TEXT).candidates[0].mask, expected) > 0.995


def test_text_changes_the_answer_and_no_text_leaves_out_mcfuse(matcher, scene):
    fusions = calls_of(matcher.network.mcfuse)
    assert answer(matcher.match(*scene)) == answer(matcher.match(*scene, " "))
    assert not fusions
    assert answer(matcher.match(*scene, "a cup")) != answer(matcher.match(*scene, "a [SEG] {pan} 鍋"))
    assert len(fusions) == 2


def test_threads_share_a_matcher(matcher, scene):
    texts = ["a cup", "a pan", None, "a big red book"]
    with ThreadPoolExecutor(4) as threads:
        together = list(threads.map(lambda text: matcher.match(*scene, text), texts))
    for text, match in zip(texts, together, strict=True):
        assert match.candidates[0].score == pytest.approx(matcher.match(*scene, text).candidates[0].score, abs=1e-4)


@pytest.mark.parametrize("shape", [(1, 1), (2, 3000), (1500, 2000)])
def test_one_pixel_in_a_picture_of_any_shape_is_a_query(matcher, shape):
    picture, mask = np.full((*shape, 3), 90, np.uint8), np.zeros(shape, bool)
    mask[-1, -1] = True
    best = matcher.match(picture[::-1], mask, picture).candidates[0]
    assert best.mask.shape == shape
    assert 0 <= best.score <= 1


def test_bad_queries_are_refused(matcher, scene):
    query, mask, target = scene
    for masks, texts, message in [
        ([mask, mask & False], None, "mask is empty"),
        ([], None, "1 to 12 objects"),
        ([mask] * 13, None, "1 to 12 objects"),
        ([mask], ["a", "b"], "one text for each mask"),
        ([mask], ["word " * 3000], "text is too long"),
    ]:
        with pytest.raises(ModelError, match=message):
            matcher.match_many(query, masks, target, texts)


@pytest.mark.parametrize("error", [torch.OutOfMemoryError("CUDA"), RuntimeError("MPS backend out of memory")])
def test_running_out_of_gpu_memory_is_explained_and_passes(matcher, scene, error):
    def fail(*_):
        raise error

    expected = answer(matcher.match(*scene))
    hook = matcher.network.phi.layers[1].register_forward_pre_hook(fail)
    for attempt in (lambda: matcher.match(*scene), lambda: matcher.prepare(scene[0])):
        with pytest.raises(ModelError, match="ran out of GPU memory"):
            attempt()
    hook.remove()
    assert answer(matcher.match(*scene)) == expected


def test_an_overflow_is_not_shown_as_a_mask(matcher, scene):
    matcher.network.seg_query.weight.fill_(torch.inf)
    with pytest.raises(ModelError, match="not numbers"):
        matcher.match(*scene)


def test_unwanted_work_stops_between_layers(matcher, scene):
    with urgency(Urgency.PREFETCH, cancelled=lambda: True), pytest.raises(Cancelled):
        matcher.prepare(scene[0])


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_half_precision_stays_close(tiny, matcher, scene, monkeypatch, dtype):
    monkeypatch.setattr(hardware, "precision", lambda _: dtype)
    monkeypatch.setattr("model_zoo.objectrelator.matcher.pack_linears", lambda _: None)
    half = objectrelator.load(tiny, "cpu")
    assert half.network.phi.dtype == dtype
    assert iou(*(each.match(*scene, "a cup").candidates[0].mask for each in (half, matcher))) > 0.9


def test_the_check_fails_a_wrong_tokenizer(tiny):
    assert {finding.label: finding.passed for finding in objectrelator.check(tiny, "cpu")}["Tokenizer"] is False


def test_the_check_passes_the_real_tokenizer_and_fails_untrained_weights(small_matcher):
    verdicts = {}
    for finding in examine(small_matcher):
        verdicts[finding.label] = finding.passed
        if finding.passed is False:
            break
    assert verdicts == {"Tensors": True, "Sizes": None, "Tokenizer": True, "Finds objects in their own picture": False}


def test_the_heat_map_covers_the_target_and_is_warm_on_the_mask(matcher, scene):
    query, mask, _ = scene
    target = np.random.default_rng(1).integers(0, 256, (64, 128, 3), np.uint8)
    heat, found = matcher.heat_map(query, mask, target), matcher.match(query, mask, target).candidates[0].mask
    assert (heat.shape, heat.dtype) == (found.shape, np.float32)
    assert 0 <= heat.min() <= heat.mean() < heat[found].mean() <= heat.max() <= 1
