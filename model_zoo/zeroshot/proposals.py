"""Asks SAM for masks at the places where the query may be."""

from dataclasses import replace

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from model_zoo.sam.grids import Grid, Points
from model_zoo.sam.proposer import BOX, CLICK, Proposal, Proposer
from model_zoo.zeroshot.similarity import Similarity

PEAKS = 14
BOXED_PEAKS = 3
"""Of the `PEAKS` of the heat that SAM is clicked on, how many also get a box."""
THOROUGH_PEAKS = 4
"""Only at the highest peaks are large masks worth their cost."""
PEAK_DEPTH, THOROUGH_DEPTH = 9, 5
"""A peak that is so far below the highest is not clicked on, or gets neither a box nor a large mask."""
BOX_DEPTHS = (4, 7)
"""How far the heat may fall from a peak within the region that is boxed."""
SUMMIT_SOFTNESS = 3
"""A patch beside a peak pulls the click with a weight that falls by a factor e for this much less heat."""
SAME_MASK_IOU = 0.85
LEAST_CELLS = 4
"""A smaller proposal is a speck."""


def search(proposer: Proposer, similarity: Similarity) -> list[Proposal]:
    """Click on the highest peaks of the heat, and draw boxes around the very highest."""
    target = similarity.correlation.target
    heat = similarity.heat.view(1, target.rows, target.columns)
    peaks = (F.max_pool2d(heat, 3, 1, 1) == heat).flatten().nonzero()[:, 0]
    peaks = peaks[similarity.heat[peaks].argsort(descending=True)[:PEAKS]]
    depths = similarity.heat.max() - similarity.heat[peaks]
    # A few are always tried, to have alternatives to offer.
    clicked = peaks[: max(int((depths < PEAK_DEPTH).sum()), THOROUGH_PEAKS)]
    high = peaks[depths < THOROUGH_DEPTH][:THOROUGH_PEAKS]
    proposals = proposer.draw_many(_summits(similarity, clicked)[:, None], CLICK, len(high))
    proposals += proposer.draw_many(_boxes(similarity, high[:BOXED_PEAKS].tolist()), BOX)
    return _merge([proposal for proposal in proposals if proposal.area >= LEAST_CELLS] or [proposals[0].cleaned()])


def around(proposer: Proposer, similarity: Similarity, point: Points) -> list[Proposal]:
    """Return the masks that hold one `point`: SAM's readings of a click there, and of the warm region around it."""
    target = similarity.correlation.target
    column, row = (point[0] * (target.columns, target.rows)).astype(int)
    patch = min(row, target.rows - 1) * target.columns + min(column, target.columns - 1)
    clicked = proposer.draw(point, CLICK)
    proposals = clicked + proposer.draw_many(_boxes(similarity, [patch]), BOX)
    return _merge([proposal for proposal in proposals if proposal.holds(point)] or clicked)


def pairwise_iou(proposals: list[Proposal]) -> Grid:
    """Return the IoU of each proposal with each."""
    bits = np.stack([np.packbits(proposal.mask) for proposal in proposals]).view(np.uint64)
    shared = np.stack([np.bitwise_count(bits & row).sum(1) for row in bits]).astype(np.float32)
    areas = shared.diagonal()
    return np.divide(shared, areas + areas[:, None] - shared, dtype=np.float32)


def _summits(similarity: Similarity, peaks: Tensor) -> Points:
    """Place each peak between the patches: a patch's own centre mostly misses an object that is smaller than it."""
    target = similarity.correlation.target
    beside = (target.places - target.places[peaks, None]).abs() < 1.5
    pulls = torch.where(beside, similarity.heat / SUMMIT_SOFTNESS, -torch.inf).softmax(1)
    return (pulls @ target.centres(torch.arange(len(target.places)))).numpy()


def _boxes(similarity: Similarity, patches: list[int]) -> Points:
    target = similarity.correlation.target
    heat = similarity.heat.view(target.rows, target.columns).numpy()
    boxes = set()
    for patch in patches:
        for depth in BOX_DEPTHS:
            _, labels, stats, _ = cv2.connectedComponentsWithStats((heat > heat.flat[patch] - depth).view(np.uint8))
            x, y, width, height, _ = stats[labels.flat[patch]]
            if width * height > 4:
                boxes.add((x, y, x + width, y + height))
    return (np.reshape(sorted(boxes), (-1, 2, 2)) / (target.columns, target.rows)).astype(np.float32)


def _merge(proposals: list[Proposal]) -> list[Proposal]:
    """Keep, of masks that are nearly the same, the one that SAM is surest of."""
    proposals = sorted(proposals, key=lambda proposal: -proposal.quality)
    ious = pairwise_iou(proposals)
    votes = {0: 1}
    for index in range(1, len(proposals)):
        nearest = max(votes, key=ious[index].__getitem__)
        winner = nearest if ious[index, nearest] > SAME_MASK_IOU else index
        votes[winner] = votes.get(winner, 0) + 1
    return [replace(proposals[index], votes=count) for index, count in votes.items()]
