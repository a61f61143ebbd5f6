"""Finds the part that a click or a stroke adds to, or removes from, a mask of any origin.

SAM redraws a whole object at each prompt. Here its drawings only outline the one piece under the stroke.
"""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from model_zoo.arrays import Mask, iou
from model_zoo.sam import strokes
from model_zoo.sam.decoder import INSIDE, OUTSIDE
from model_zoo.sam.grids import SURE, Grid, Points, deepest, grow, pieces_touching
from model_zoo.sam.proposer import Proposer

DAB_SCORE = 0.25
"""What a part must score to be preferred to a plain dab under the stroke."""
MOST_REMOVED = 0.85
"""More than this share of a mask is the object, not a part of it."""

Option = tuple[float, Mask, Grid]
"""A score, the part's cells, and the logits that outline it."""


def to_add(proposer: Proposer, cover: Grid, stroke: Points) -> Grid:
    """Return logits that are positive on the part to add to a mask that has `cover`."""
    mask, line = cover >= min(float(cover.max()), 0.5), strokes.trace(stroke, proposer.side)
    points, area = strokes.prompt_points(stroke, proposer.side), np.count_nonzero(mask)

    def options() -> Iterator[Option]:
        for prompt in (np.concatenate([_anchor(mask, line), points]), points):
            for proposal in proposer.draw(prompt, [INSIDE] * len(prompt)):
                part = _piece(proposal.mask & ~mask, line)
                explains = np.count_nonzero(proposal.mask & mask) / area
                bulk = math.log(max(np.count_nonzero(part) / area, 1))
                score = proposal.quality * _share(line & ~mask, part) * (0.8 + 0.2 * explains) - 0.17 * bulk
                yield score, part, proposal.logits

    _, part, logits = max([_dab(mask, line), *options()], key=lambda option: option[0])
    near = grow(part, 2)
    # The two outlines never meet exactly, so the seam between them is closed.
    seam = near & (cover > 0) & ~grow(~(grow(mask | part, 1)), 2)
    return np.where(seam, SURE, np.where(near, logits, -SURE)).astype(np.float32)


def to_remove(proposer: Proposer, cover: Grid, stroke: Points) -> Grid:
    """Return logits that are positive on the part to remove from a mask that has `cover`."""
    mask, line = cover > 0, strokes.trace(stroke, proposer.side)
    touched, area = pieces_touching(mask, grow(line, 1)), np.count_nonzero(mask)
    if np.count_nonzero(touched) <= area / 2:
        return _flat(grow(touched, 1) & ~(mask & ~touched))
    points, anchor = strokes.prompt_points(stroke, proposer.side), _anchor(mask, line)

    def options() -> Iterator[Option]:
        kept = proposer.draw(np.concatenate([anchor, points]), [INSIDE] + [OUTSIDE] * len(points))
        dropped = proposer.draw(points, [INSIDE] * len(points))
        for sign, proposal in [*((-1, proposal) for proposal in kept), *((1, proposal) for proposal in dropped)]:
            part = _piece((sign * proposal.logits > 0) & mask, line)
            if np.count_nonzero(part) <= MOST_REMOVED * area:
                yield proposal.quality * _share(line & mask, part), part, sign * proposal.logits

    _, part, logits = max([_dab(mask, line), *options()], key=lambda option: option[0])
    near, rest = grow(part, 2), mask & ~part
    # Where the mask overhangs SAM's outline of the part, a thin rind would stay behind.
    rind = near & ~grow(_opened(rest), 1)
    crumbs = rest & ~pieces_touching(rest, rest & ~grow(part, 4))
    return np.where(rind | grow(crumbs, 1), SURE, np.where(near, logits, -SURE)).astype(np.float32)


def _anchor(mask: Mask, line: Mask) -> Points:
    """Return a point deep in the half of the mask that is farther from the stroke."""
    distance = cv2.distanceTransform((~line).view(np.uint8), cv2.DIST_L2, 3)
    return deepest(mask & (distance >= np.median(distance[mask])))


def _piece(change: Mask, line: Mask) -> Mask:
    """Return what is joined to the stroke, without following the slivers along the rest of the outline."""
    body = pieces_touching(_opened(change), grow(line, 1))
    return grow(body, 1) & change if body.any() else pieces_touching(change, line)


def _dab(mask: Mask, line: Mask) -> Option:
    radius = max(0.12 * math.sqrt(np.count_nonzero(mask)), 1)
    logits = radius - cv2.distanceTransform((~line).view(np.uint8), cv2.DIST_L2, 5)
    return DAB_SCORE, logits > 0, logits


def _opened(mask: Mask) -> Mask:
    return grow(~grow(~mask, 1), 1)


def _share(line: Mask, part: Mask) -> float:
    return iou(line & grow(part, 1), line)


def _flat(part: Mask) -> Grid:
    return np.where(part, SURE, -SURE).astype(np.float32)
