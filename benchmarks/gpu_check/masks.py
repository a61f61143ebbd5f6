"""Trials of the models that draw masks."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import partial
from typing import Any
from unittest.mock import patch

import torch

import model_zoo
from benchmarks.gpu_check.bench import Bench, Outputs, shot
from benchmarks.gpu_check.networks import dino_weights, sam_weights, write_relator
from model_zoo import ModelError
from model_zoo.arrays import Mask, iou
from model_zoo.runtime.priority import Urgency, urgency
from model_zoo.tracking.looks import Look, Looker
from model_zoo.tracking.readings import Readings

_POINT = 320, 240
_MORE_THAN_ANY_GPU = 1 << 40


def sam(bench: Bench, size: str) -> Outputs:
    weights, device, outputs = sam_weights(bench, size), str(bench.device), Outputs()
    first, mask = shot(0)
    segmenter = bench.time("load", lambda: model_zoo.load_segmenter(weights, device))
    features = bench.time("first encoding", lambda: segmenter.encode(first))
    outputs |= {"fine features": bench.values(features.fine), "coarse features": bench.values(features.coarse)}
    bench.overhear(segmenter.model.mask_decoder.output_hypernetworks_mlps[1], "a click's kernel", outputs)
    bench.time("first click", lambda: segmenter.click(first, _POINT))
    tracker = model_zoo.load_tracker(weights, device)
    track = tracker.start(first, mask)
    with _first_look(outputs):
        bench.time("first tracked frame", lambda: track.step(tracker.encode(first)))
    bench.median("an encoding", lambda picture, _: segmenter.prepare(picture))
    bench.median("a click", lambda picture, _: segmenter.click(picture, _POINT))
    return outputs


def sharing(bench: Bench) -> Outputs:
    """Nothing is compared with the CPU: a click must give what it gave on this device with nothing else going on."""
    segmenter, picture = model_zoo.load_segmenter(sam_weights(bench, "small"), str(bench.device)), shot(0)[0]

    def click() -> Mask:
        with urgency(Urgency.CLICK):
            return segmenter.click(picture, _POINT)[0].mask

    def encode(number: int) -> None:
        with urgency(Urgency.BATCH):
            segmenter.prepare(shot(number)[0])

    def require_same(mask: Mask, when: str) -> None:
        if iou(mask, undisturbed) < 0.99:
            raise AssertionError(f"A click {when} gave another mask.")

    def crowd() -> None:
        with ThreadPoolExecutor(4) as threads:
            encodings = [threads.submit(encode, number) for number in (1, 2)]
            for clicked in [threads.submit(click) for _ in range(20)]:
                require_same(clicked.result(), "during encoding")
            for encoding in encodings:
                encoding.result()

    undisturbed = click()
    bench.time("20 clicks beside 2 encodings", crowd)
    if bench.device.type != "cpu":
        print(f"  {_overfill(segmenter, bench.device)}")
        require_same(bench.time("a click after that", click), "after running out of memory")
    return {}


def zeroshot(bench: Bench) -> Outputs:
    features = dino_weights(bench, "base")
    segmenter = model_zoo.load_segmenter(sam_weights(bench, "small"), str(bench.device))
    matcher: Any = bench.time(
        "load", lambda: model_zoo.load_matcher("zeroshot", features, str(bench.device), segmenter)
    )
    (query, mask), target = shot(0), shot(1)[0]
    embeddings = bench.time("first encoding", lambda: matcher.backbone.embed(query))
    bench.median("a match in a new picture", lambda picture, _: matcher.match(query, mask, picture))
    bench.median("a further match", lambda _, other: matcher.match(query, other, target))
    return {"patch features": embeddings.features.numpy()}


def objectrelator(bench: Bench) -> Outputs:
    weights, outputs = bench.checkpoint("objectrelator", partial(write_relator, small=bench.small)), Outputs()
    matcher: Any = bench.time("load", lambda: model_zoo.load_matcher("objectrelator", weights, str(bench.device)))
    network, (query, mask), target = matcher.network, shot(0), shot(1)[0]
    for name, layer in {
        "image tokens": network.projector,
        "pixel features": network.pixel_decoder.mask_projection,
        "Phi's mask queries": network.seg_query_projector,
        "MCFuse": network.mcfuse,
        "proposals": network.predictor.REGION_proj,
    }.items():
        bench.overhear(layer, name, outputs)
    bench.time("first match, in one picture", lambda: matcher.match(query, mask, query, "a red shape"))
    bench.median("a match in a new picture", lambda picture, _: matcher.match(query, mask, picture, "a red shape"))
    bench.median("a further match", lambda _, other: matcher.match(query, other, target, "a red shape"))
    bench.median("the same, of two objects", lambda _, other: matcher.match_many(query, [other, ~other], target))
    return outputs


def _first_look(outputs: Outputs) -> AbstractContextManager[object]:
    """Keep its logits. What the track makes of them, and where it looks next, depends on thresholds."""
    look = Looker.__call__

    def overheard(looker: Looker, looks: Sequence[Look]) -> list[Readings]:
        found = look(looker, looks)
        if "tracked logits" not in outputs:
            outputs["tracked logits"] = found[0].all_logits.copy()
        return found

    return patch.object(Looker, "__call__", overheard)


def _overfill(segmenter: Any, device: torch.device) -> str:
    """Have an encoding ask for too much memory, and return what the user is told."""

    def ask(*_: Any) -> None:
        torch.empty(_MORE_THAN_ANY_GPU, dtype=torch.uint8, device=device)

    with segmenter.model.vision_encoder.backbone.blocks[-1].mlp.register_forward_pre_hook(ask):
        try:
            segmenter.prepare(shot(3)[0])
        except ModelError as error:
            return f"Asked for a terabyte: {error}"
    raise AssertionError("The GPU gave a terabyte of memory.")
