"""The zeroshot matcher beside the training-free baseline: accuracy, calibration, causes of misses and time."""

import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import torch
import torch.nn.functional as F
from transformers import Sam2Model

from benchmarks import matching_tables, matching_takes, more_pairs
from benchmarks.matching_tables import Outcome
from benchmarks.pair_sets import Row, Side, read_sets
from model_zoo import Candidate, Hints, Match, sam, zeroshot
from model_zoo.arrays import Image, Mask, iou
from model_zoo.runtime import pretrained
from model_zoo.runtime.cache import Cache, content_key
from model_zoo.sam.encoder import normalize, resize
from model_zoo.sam.grids import deepest, enlarge, shrink
from model_zoo.sam.proposer import CLICK
from model_zoo.zeroshot.backbone import Backbone


class Baseline:
    """Each query patch picks its nearest target patch; SAM's surest mask at the medoid of those is the answer.

    It runs on the matcher's own encoders, so the two differ in method alone.
    """

    def __init__(self, backbone: Backbone, segmenter: sam.Segmenter) -> None:
        self._backbone, self._segmenter = backbone, segmenter
        self._patches: Cache[torch.Tensor] = Cache(50 << 20)

    def match(self, query: Image, mask: Mask, target: Image) -> Match:
        here, there = self._backbone.embed(query), self._backbone.embed(target)
        cover = here.cover(mask.astype(np.float32))
        inside = self._features(query)[cover >= min(0.5, float(cover.max()))]
        points = there.centres((inside @ self._features(target).T).argmax(1))
        medoid = points[torch.cdist(points, points).sum(1).argmin()]
        proposals = self._segmenter.proposer(target).draw(medoid[None].numpy(), CLICK)[1:]
        proposals.sort(key=lambda proposal: -proposal.quality)
        return Match(True, [Candidate(enlarge(one.logits, target.shape), one.quality) for one in proposals])

    def _features(self, image: Image) -> torch.Tensor:
        embeddings = self._backbone.embed(image)
        pixels = resize(image, embeddings.columns * 14, embeddings.rows * 14)
        encode = self._backbone.encoder.patches
        return self._patches.get(content_key(image), lambda: F.normalize(torch.from_numpy(encode(pixels))))


def _outcome(group: str, row: Row, truth: Mask, match: Match) -> Outcome:
    ious = [iou(candidate.mask, truth) for candidate in match.candidates]
    return Outcome(group, row, float(truth.mean()), match.visible, ious, match.candidates[0].score)


def _cause(matcher: zeroshot.ZeroShot, question: tuple[Image, Mask, Image, Hints], truth: Mask, first: Mask) -> str:
    if (first & truth).sum() > min(first.sum(), truth.sum()) / 2:
        return "the right place, but a part or too much"
    found, _ = matcher.propose(*question)
    if any(iou(enlarge(proposal.logits, truth.shape), truth) >= 0.5 for proposal in found):
        return "proposed, but another object came first"
    return "never proposed"


def _hints(row: Row, number: int, scene: list[Side]) -> Hints | None:
    """As if the other objects had been accepted in the target, and this one in the scene's next other picture."""
    taken = [mask for mask in row.target.masks([other for other in row.objects if other != number]) if mask.any()]
    at = scene.index(row.target)
    for side in scene[at + 1 :] + scene[:at]:
        if side != row.query and (mask := side.masks([number])[0]).any():
            return Hints([(side.image(), mask)], taken)
    return None


def accuracy(rows: list[tuple[str, Row]], matcher: zeroshot.ZeroShot, baseline: Baseline) -> None:
    real = [row for group, row in rows if group not in (*more_pairs.MADE, matching_takes.WHOLE, matching_takes.CROPS)]
    results: dict[str, list[Outcome]] = {"zeroshot": [], "baseline": []}
    helped: dict[str, list[Outcome]] = {"alone": [], "with hints": []}
    for group, row in rows:
        query, target = row.query.image(), row.target.image()
        scene = sorted({other.target for other in real if other.scene == row.scene}, key=lambda side: side.picture)
        for number, mask, truth in row.cases():
            match = matcher.match(query, mask, target, hints=row.hints)
            ours = _outcome(group, row, truth, match)
            if ours.present and ours.ious[0] < 0.5:
                question = query, mask, target, row.hints
                ours = replace(ours, cause=_cause(matcher, question, truth, match.candidates[0].mask))
            results["zeroshot"].append(ours)
            results["baseline"].append(_outcome(group, row, truth, baseline.match(query, mask, target)))
            if row in real and group != more_pairs.UNSEEN and (hints := _hints(row, number, scene)):
                helped["alone"].append(ours)
                helped["with hints"].append(
                    _outcome(group, row, truth, matcher.match(query, mask, target, hints=hints))
                )
    matching_tables.table(results, _lines)
    matching_tables.by_group(helped)
    matching_tables.reliability(results["zeroshot"])
    matching_tables.causes(results["zeroshot"])


def _lines(outcome: Outcome) -> list[str]:
    name = outcome.group.partition(",")[0]
    is_altered = outcome.group in (*more_pairs.MADE, matching_takes.CROPS)
    return [outcome.group, name, f"{name}, {outcome.row.direction}", "all altered" if is_altered else "all unaltered"]


def _seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def speed(row: Row, matcher: zeroshot.ZeroShot, segmenter: sam.Segmenter) -> None:
    device = segmenter.model.device
    stock = pretrained.load(Sam2Model, segmenter.name, "SAM 2.1", device, torch.float32)
    pixels = normalize(resize(row.query.image(), 1024, 1024)[None], stock.no_memory_embedding).contiguous()
    unit = min(_seconds(lambda: stock.get_image_embeddings(pixels)[-1].cpu()) for _ in range(2))
    print(f"\nOne stock float32 SAM encoding: {unit:.2f} s. Ours run in {segmenter.model.dtype}.")
    for width, height in ((960, 540), (3840, 2160)):
        query, target = (resize(side.image(), width, height) for side in (row.query, row.target))
        points = [deepest(shrink(mask, 256) > 0.5)[0] * (width, height) for mask in row.query.masks(row.objects)]

        def click_and_match(point: list[float], query: Image = query, target: Image = target) -> None:
            matcher.match(query, segmenter.click(query, point)[0].mask, target)

        times = {"encode a picture for clicks": _seconds(partial(segmenter.prepare, query))}
        times["new pair, click to match"] = sum(times.values()) + _seconds(partial(click_and_match, points[0].tolist()))
        times["click"] = median(_seconds(partial(segmenter.click, query, point.tolist())) for point in points * 3)
        times["next object, click to match"] = median(_seconds(partial(click_and_match, p.tolist())) for p in points)
        masks = [segmenter.click(query, point.tolist())[0].mask for point in points]
        helped = (partial(matcher.match, query, mask, target, hints=Hints([(query, mask)] * 2)) for mask in masks)
        times["match with two examples"] = median(map(_seconds, helped))
        for label, seconds in times.items():
            print(f"{f'{width}x{height}':<11}{label:<29}{1000 * seconds:>7.0f} ms{seconds / unit:>7.3f} encodings")


def main(data: Path) -> None:
    segmenter = sam.load()
    matcher = zeroshot.load(segmenter=segmenter)
    print(matcher.name)
    with tempfile.TemporaryDirectory() as folder:
        rows = more_pairs.grouped(data, Path(folder), segmenter)
        accuracy(rows, matcher, Baseline(matcher.backbone, segmenter))
    speed(
        max((row for _, listed in read_sets(data) for row in listed), key=lambda row: len(row.objects)),
        matcher,
        segmenter,
    )
