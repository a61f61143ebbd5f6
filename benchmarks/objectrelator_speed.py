"""ObjectRelator at full size, with synthetic weights, against recomputing everything as its authors do.

Their code needs detectron2 and a compiled operator, so `recompute` takes their steps on transformers' own modules.
Needs 10 GB of memory and 3.2 GB of disk.
"""

import multiprocessing
import os
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn.functional import interpolate
from transformers.activations import ACT2FN
from transformers.models.mask2former.modeling_mask2former import (
    Mask2FormerPixelDecoderEncoderMultiscaleDeformableAttention,
    Mask2FormerTransformerModule,
)

from app.media import read_picture
from app.workflows.demo.samples import FOLDER
from benchmarks.objectrelator_weights import write_synthetic
from model_zoo import objectrelator
from model_zoo.arrays import Image, Mask, iou
from model_zoo.objectrelator.checkpoint import Checkpoint
from model_zoo.objectrelator.decoders import mask2former_config
from model_zoo.objectrelator.network import Network
from model_zoo.objectrelator.pictures import fit_mask, fit_picture, fitted_size
from model_zoo.objectrelator.prompt import Prompt
from model_zoo.objectrelator.settings import Settings
from model_zoo.objectrelator.vision import pool_regions
from model_zoo.runtime.devices import fast_dtype, pick_device

CASES = ("Cold pair", "Further click", "New target")
TEXT = "a red can"


@torch.no_grad()
def recompute(network: Network, prompt: Prompt, query: Image, mask: Mask, target: Image) -> Mask:
    settings, predictor, side = network.settings, network.predictor, network.settings.image_size
    query_tokens, target_tokens = (network.encode(fit_picture(each, side)[None]).tokens[0] for each in (query, target))
    question = prompt.question([TEXT])
    regions = pool_regions(query_tokens, fit_mask(mask, side)[None])
    ids = [*prompt.system, *prompt.picture, *question.ids]
    states = network.phi(inputs_embeds=network.embed(ids, target_tokens, regions, network.seg_query.weight)[None])
    conditions = network.conditions(states.last_hidden_state[0, -len(question.ids) :], question)
    pixels = network.decode_pixels(network.swin(fit_picture(target, side)[None].to(network.device)).feature_maps)

    with torch.device("meta"):
        stock = Mask2FormerTransformerModule(settings.width, mask2former_config(settings))
    stock.queries_features.weight = torch.nn.Parameter(conditions.queries)
    stock.queries_embedder, stock.level_embed = predictor.query_embed, predictor.level_embed
    stock.decoder.layers, stock.decoder.layernorm = predictor.layers, predictor.decoder_norm
    stock.decoder.mask_predictor.mask_embedder = predictor.mask_embed
    decoded = stock.eval()(pixels.levels, pixels.features)
    region_logits = predictor.REGION_proj(decoded.intermediate_hidden_states[-1][:, 0]) @ conditions.fused[0]

    height, width = fitted_size(target.shape, side)
    logits = interpolate(decoded.masks_queries_logits[-1], (side, side), mode="bilinear")[..., :height, :width]
    logits = interpolate(logits, target.shape[:2], mode="bilinear")[0]
    masks = logits > 0
    quality = (logits.sigmoid() * masks).sum((1, 2)) / (masks.sum((1, 2)) + 1e-6)
    return masks[(region_logits.sigmoid() * quality).argmax()].cpu().numpy()


def measure(folder: Path, environment: dict[str, str] | None) -> tuple[list[float], Mask, float, float]:
    """Return each case's seconds, the further click's mask, the seconds to load, and the peak GiB.

    No environment stands for the authors' way. It does the same work in every case, so it runs only one.
    """
    device, began = pick_device(), time.perf_counter()
    if environment is None:
        checkpoint = Checkpoint(folder)
        network = checkpoint.load(device)
        network.lm_head = torch.nn.Linear(network.settings.hidden_size, network.settings.vocabulary, device=device)
        for layer in network.phi.layers:
            layer.mlp.activation_fn = ACT2FN["gelu_new"]
        for layer in network.pixel_decoder.encoder.layers:
            layer.self_attn.__class__ = Mask2FormerPixelDecoderEncoderMultiscaleDeformableAttention
        run: Callable[[Image, Mask, Image], Mask] = partial(recompute, network, checkpoint.prompt)
    else:
        os.environ.update(environment)
        matcher = objectrelator.load(folder)

        def run(query: Image, mask: Mask, target: Image) -> Mask:
            return matcher.match(query, mask, target, TEXT).candidates[0].mask

    loading = time.perf_counter() - began
    names = ("tidy_table/wrist.jpg", "tidy_table/overhead.jpg", "shelf/front.jpg")
    query, target, other = (read_picture(FOLDER / name) for name in names)
    first, second = np.zeros((2, *query.shape[:2]), np.bool_)
    first[290:390, 315:385] = second[100:220, 80:240] = True
    if device.type != "cpu":
        run(other[::-1], np.ones(other.shape[:2], np.bool_), other[:, ::-1])

    seconds, masks = [], []
    for mask, picture in ((first, target), (second, target), (second, other)) if environment else [(second, target)]:
        began = time.perf_counter()
        masks.append(run(query, mask, picture))
        seconds.append(time.perf_counter() - began)
    if not environment:
        seconds, masks = seconds * 3, masks * 3
    resident = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return (
        seconds,
        masks[1],
        loading,
        (torch.cuda.max_memory_allocated() if device.type == "cuda" else resident) / 2**30,
    )


def apart(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call in a new process, which has a peak of memory of its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def main(data: Path) -> None:
    device = pick_device()
    ways = {"Authors' way, float32": None, "Crossview, float32": {"CROSSVIEW_FLOAT32": "1"}}
    if device.type != "cpu":
        ways["Crossview, float16"] = {"CROSSVIEW_FLOAT32": "0"}
    elif fast_dtype(device) == torch.bfloat16:
        ways["Crossview, bfloat16"] = {"CROSSVIEW_BFLOAT16": "1"}
    print(f"| On {device} | {' | '.join(CASES)} | Mask IoU with the first row | Loading | Peak |\n" + "|---" * 7 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        folder = apart(write_synthetic, Path(scratch), Settings())
        baseline = None
        for label, environment in ways.items():
            seconds, mask, loading, peak = apart(measure, folder, environment)
            baseline = baseline or (seconds, mask)
            times = [f"{own:.2f} s ({theirs / own:.1f}x)" for own, theirs in zip(seconds, baseline[0], strict=True)]
            same = iou(mask, baseline[1])
            print(f"| {label} | {' | '.join(times)} | {same:.3f} | {loading:.1f} s | {peak:.1f} GiB |", flush=True)
