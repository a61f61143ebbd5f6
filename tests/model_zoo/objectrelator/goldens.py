"""Compares each stage with what the authors' code computed from the same synthetic weights, in float32."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import PIL.Image
import torch

from benchmarks.objectrelator_weights import write_synthetic
from model_zoo.arrays import iou
from model_zoo.objectrelator.pictures import fit_mask, fit_picture, fitted_size
from model_zoo.objectrelator.prompt import SLOT
from model_zoo.objectrelator.ranking import Proposals
from model_zoo.objectrelator.settings import read_settings
from model_zoo.objectrelator.vision import pool_regions

GOLDEN = Path(__file__).parent / "golden"
CASES = json.loads((GOLDEN / "cases.json").read_bytes())
LISTS = {"small": "state_dict_small.tsv", "full": "state_dict.tsv"}


def tensor_list(size):
    with (GOLDEN / LISTS[size]).open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    for row in rows:
        row["shape"] = () if row["shape"] == "scalar" else tuple(map(int, row["shape"].split("x")))
    return {row["name"]: row for row in rows}


def golden_settings(size):
    config = json.loads((GOLDEN / f"config_{size}.json").read_bytes())
    return read_settings(config, {name: row["shape"] for name, row in tensor_list(size).items()})


def write_golden(folder, size):
    write_synthetic(folder, golden_settings(size))
    shutil.copyfile(GOLDEN / f"config_{size}.json", folder / "config.json")
    if size == "small":
        config = json.loads((folder / "config.json").read_bytes())
        (folder / "config.json").write_text(json.dumps(config | {"image_size": 320}))
    return folder


def picture(name):
    return np.array(PIL.Image.open(GOLDEN / name).convert("RGB"))


def mask(name):
    return np.array(PIL.Image.open(GOLDEN / name).convert("L")) > 0


def inputs(case):
    case = CASES[case]
    return picture(case["query"]), [mask(name) for name in case["masks"]], picture(case["target"]), case["phrases"]


def sub(maps, channels, cells):
    step = max(1, maps.shape[1] // cells)
    return maps[:: max(1, len(maps) // channels), step // 2 :: step, step // 2 :: step]


@torch.no_grad()
def assert_stages_agree(matcher, size, case):
    golden = np.load(GOLDEN / f"{size}_{case}.npz")
    network, prompt, side = matcher.network, matcher.prompt, matcher.network.settings.image_size
    query, masks, target, phrases = inputs(case)

    def agree(key, value, limit=1e-4):
        value = torch.as_tensor(value).cpu()
        np.testing.assert_allclose(value, golden[key][: len(value)], atol=limit, rtol=0, err_msg=key)

    encodings = {}
    for role, image in (("query", query), ("target", target)):
        pixels = fit_picture(image, side)
        encodings[role] = encoding = network.encode(pixels[None])
        agree(f"{role}_valid_hw", fitted_size(image.shape, side))
        agree(f"{role}_pixels_sub", sub(pixels, 3, 32))
        for level in range(4) if role == "target" else [3]:
            agree(f"{role}_swin{level}_sub", sub(encoding.levels[level][0], 16, 8))
        agree(f"{role}_tokens_sub", encoding.tokens[0, :, ::32])

    fitted = torch.stack([fit_mask(mask, side) for mask in masks])
    assert np.array_equal(np.packbits(fitted.bool(), -1), golden["query_masks_packed"])
    if "region_points_yx" in golden:
        fitted.zero_()
        for counts, points in zip(fitted.numpy(), golden["region_points_yx"], strict=True):
            np.add.at(counts, tuple(points.T), 1)
    regions = pool_regions(encodings["query"].tokens[0], fitted)
    agree("region_tokens", regions)

    question = prompt.question(phrases)
    ids = [*prompt.system, *prompt.picture, *question.ids]
    start = len(ids) - len(question.ids)
    widths = {-200: [SLOT] * (side // 64) ** 2, -203: [SLOT], -204: golden["text_ids"].tolist(), -201: [SLOT] * 100}
    expected = [each for word in golden["input_ids"].tolist() for each in widths.get(word, [word])]
    assert ids == expected[: golden["seg_positions"][-1] + 1]
    positions = list(range(start, len(ids)))
    assert positions[question.regions] == golden["region_positions"].tolist()
    assert positions[question.text] == golden["text_positions"].tolist()

    embeddings = network.embed(ids, encodings["target"].tokens[0], regions, network.seg_query.weight)
    states = network.phi(inputs_embeds=embeddings[None]).last_hidden_state[0]
    conditions = network.conditions(states[start:], question)
    agree("llm_in_sub", embeddings[:, ::64])
    agree("llm_out_sub", states[:, ::64])
    agree("text_embed", network.SEG_token_projector(states[start:][question.text].mean(0)))
    agree("region_embed", conditions.regions)
    agree("fused_embed", conditions.fused)
    agree("seg_embed", conditions.queries)

    pixels = network.decode_pixels(encodings["target"].levels)
    for level in range(3):
        agree(f"pixel_level{level}_sub", sub(pixels.levels[level][0], 16, 8))
    agree("mask_features_sub", sub(pixels.features[0], 16, 8))

    shapes, identities = (each[:, 0] for each in network.predictor(conditions.queries[None], pixels))
    region_logits = conditions.fused @ identities.mT
    logits = torch.einsum("qc,chw->qhw", shapes[-1], pixels.features[0])
    assert len(region_logits) == len(golden["region_logits_per_head"])
    agree("region_logits_per_head", region_logits, 0.03)
    agree("mask_logit_mean_per_head", shapes @ pixels.features[0].mean((1, 2)), 0.1)
    agree("all_mask_logits_sub", sub(logits, 100, 8), 0.1)
    agree("winner_mask_logits", logits[golden["winners"]], 0.1)

    proposals = Proposals(logits, target.shape)
    agree("scores", region_logits[-1].sigmoid().cpu() * torch.tensor([proposals.quality(q) for q in range(100)]), 5e-3)
    assert_answers_agree(proposals.rank(region_logits[-1]), size, case)


def assert_answers_agree(matches, size, case):
    golden = np.load(GOLDEN / f"{size}_{case}.npz")
    for match, winner, truth, scores in zip(
        matches, golden["winners"], golden["winner_masks"], golden["scores"], strict=True
    ):
        assert iou(match.candidates[0].mask, truth > 0) > 0.995
        assert abs(match.candidates[0].score - scores[winner]) < 5e-3
